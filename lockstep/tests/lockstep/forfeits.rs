//! Why a player forfeited, and what one who is out can still do to the others.

use std::num::NonZero;

use phalanx_game::orders::Resign;
use phalanx_lockstep::Command;
use phalanx_protocol::ForfeitCause::{Absent, Kicked, Resigned};
use phalanx_protocol::{
    ClientMessage, Denial, Forfeit, ForfeitCause, Phase, Request, ServerMessage,
};
use phalanx_sim::{PlayerId, Tick};

use crate::table::{Table, seconds};

fn forfeit(player: u16, cause: ForfeitCause) -> Forfeit {
    let player = PlayerId(player);
    Forfeit { player, cause }
}

fn winners(table: &Table) -> Option<&[PlayerId]> {
    Some(&table.hosted.end()?.verdict()?.winners)
}

/// The game's own order puts a player out without the server's doing, as losing every unit does.
fn eliminate(table: &mut Table, client: usize) {
    table.give(client, &table.game.order([], &Resign::default()));
    table.advance(2);
    assert_eq!(table.units(client as u16), []);
}

#[test]
fn the_cause_of_each_forfeit_outlasts_a_restart_and_reaches_the_clients_with_the_end() {
    let mut table = Table::to_the_last(|settings| settings.grace = seconds(2)).started();
    table.command(Command::Kick(PlayerId(2))).unwrap();
    table.advance(2);
    table.restart(seconds(1));
    let stays = table.redial(0);
    let spectator = table.watch();
    table.wait(seconds(20));

    assert_eq!(winners(&table), Some(&[PlayerId(0)][..]));
    let expected = [forfeit(1, Absent), forfeit(2, Kicked)];
    assert_eq!(table.status().forfeits, expected);
    for client in [stays, spectator] {
        assert_eq!(table.peers[client].replica().forfeits(), expected);
    }
}

#[test]
fn a_player_who_returns_after_the_end_is_told_the_forfeits_before_it_finishes() {
    let mut table = Table::to_the_last(|_| {}).started();
    table.advance(2);
    table.disconnect(0);
    table.ask(1, Request::Resign);
    table.ask(2, Request::Resign);
    table.advance(2);
    let back = table.redial(0);
    let replica = table.peers[back].replica();
    assert!(replica.end().is_some());
    assert_eq!(
        replica.forfeits(),
        [forfeit(1, Resigned), forfeit(2, Resigned)]
    );
}

#[test]
fn a_client_that_has_not_subscribed_is_sent_no_message_that_it_may_not_know() {
    let mut table = Table::to_the_last(|_| {});
    let clients = [table.seat(), table.seat(), table.seat()];
    table.say(clients[1], ClientMessage::Subscribe);
    table.say(clients[1], ClientMessage::Subscribe);
    table.ask(clients[2], Request::Resign);
    table.command(Command::End).unwrap();
    let news = clients.map(|client| {
        let is_new =
            |it: &&_| matches!(it, ServerMessage::SeatToken(_) | ServerMessage::Forfeits(_));
        table.peers[client].received.iter().filter(is_new).count()
    });
    assert_eq!(news, [0, 2, 0]);
}

#[test]
fn a_forfeit_in_a_pause_gives_the_result_or_else_leaves_the_pause_on() {
    for by in [Some(PlayerId(0)), None] {
        let mut table = Table::to_the_last(|_| {}).started();
        table.advance(10);
        match by {
            Some(_) => table.ask(0, Request::Pause),
            None => table.command(Command::Pause).unwrap(),
        }
        table.ask(1, Request::Resign);
        table.wait(seconds(1));
        assert_eq!(
            (table.hosted.phase(), table.tick()),
            (Phase::Paused(by), 11)
        );

        table.ask(2, Request::Resign);
        table.wait(seconds(1));
        assert_eq!(winners(&table), Some(&[PlayerId(0)][..]));
        table.assert_all_agree(&[0, 1, 2]);
    }
}

#[test]
fn an_eliminated_player_cannot_pause_and_its_leaving_is_no_forfeit_of_the_result() {
    let mut table = Table::to_the_last(|settings| settings.grace = seconds(1)).started();
    eliminate(&mut table, 2);
    table.ask(2, Request::Pause);
    assert_eq!(table.peers[2].denials(), [Denial::NotAPlayer]);
    assert_eq!(table.hosted.phase(), Phase::Running);

    table.disconnect(2);
    table.wait(seconds(2));
    assert!(table.view(2).forfeited);
    assert_eq!(table.status().forfeits, []);
}

#[test]
fn a_stepped_match_does_not_wait_for_an_eliminated_player() {
    let mut table = Table::to_the_last(|settings| settings.step = NonZero::new(10));
    let clients = [table.seat(), table.seat(), table.seat()];
    table.order(clients[2], 0, &table.game.order([], &Resign::default()));
    for (tick, asking) in [(0, &clients[..]), (10, &clients[..2])] {
        for &client in asking {
            table.say(client, ClientMessage::Step(Tick(tick)));
        }
        table.wait(seconds(0));
    }
    assert_eq!(table.tick(), 20);
}
