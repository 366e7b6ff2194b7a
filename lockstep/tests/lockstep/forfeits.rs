//! Why a player forfeited, and what one who is out can still do to the others.

use std::num::NonZero;

use phalanx_game::orders::Resign;
use phalanx_lockstep::Command;
use phalanx_protocol::ForfeitCause::{Absent, Kicked, Resigned};
use phalanx_protocol::{
    ClientMessage, Denial, Forfeit, ForfeitCause, Phase, Request, ServerMessage,
};
use phalanx_sim::{PlayerId, Tick};

use crate::harness::{Harness, seconds};

fn forfeit(player: u16, cause: ForfeitCause) -> Forfeit {
    let player = PlayerId(player);
    Forfeit { player, cause }
}

fn winners(harness: &Harness) -> Option<&[PlayerId]> {
    Some(&harness.hosted.end()?.verdict()?.winners)
}

/// The game's own order puts a player out without the server's doing, as losing every unit does.
fn eliminate(harness: &mut Harness, client: usize) {
    harness.order_by_replica(client, &harness.game.order([], &Resign::default()));
    harness.advance(2);
    assert_eq!(harness.units(client as u16), []);
}

#[test]
fn the_cause_of_each_forfeit_outlasts_a_restart_and_reaches_the_clients_with_the_end() {
    let mut harness = Harness::to_the_last(|settings| settings.grace = seconds(2)).started();
    harness.command(Command::Kick(PlayerId(2))).unwrap();
    harness.advance(2);
    harness.restart(seconds(1));
    let stays = harness.reconnect(0);
    let spectator = harness.watch();
    harness.wait(seconds(20));

    assert_eq!(winners(&harness), Some(&[PlayerId(0)][..]));
    let expected = [forfeit(1, Absent), forfeit(2, Kicked)];
    assert_eq!(harness.status().forfeits, expected);
    for client in [stays, spectator] {
        assert_eq!(harness.clients[client].replica().forfeits(), expected);
    }
}

#[test]
fn a_player_who_returns_after_the_end_is_told_the_forfeits_before_it_finishes() {
    let mut harness = Harness::to_the_last(|_| {}).started();
    harness.advance(2);
    harness.disconnect(0);
    harness.request(1, Request::Resign);
    harness.request(2, Request::Resign);
    harness.advance(2);
    let back = harness.reconnect(0);
    let replica = harness.clients[back].replica();
    assert!(replica.end().is_some());
    assert_eq!(
        replica.forfeits(),
        [forfeit(1, Resigned), forfeit(2, Resigned)]
    );
}

#[test]
fn a_client_that_has_not_subscribed_is_sent_no_message_that_it_may_not_know() {
    let mut harness = Harness::to_the_last(|_| {});
    let clients = [harness.seat(), harness.seat(), harness.seat()];
    harness.send(clients[1], ClientMessage::Subscribe);
    harness.send(clients[1], ClientMessage::Subscribe);
    harness.request(clients[2], Request::Resign);
    harness.command(Command::End).unwrap();
    let news = clients.map(|client| {
        let is_new = |message: &&_| {
            matches!(
                message,
                ServerMessage::SeatToken(_) | ServerMessage::Forfeits(_)
            )
        };
        harness.clients[client]
            .received
            .iter()
            .filter(is_new)
            .count()
    });
    assert_eq!(news, [0, 2, 0]);
}

#[test]
fn a_forfeit_in_a_pause_gives_the_result_or_else_leaves_the_pause_on() {
    for by in [Some(PlayerId(0)), None] {
        let mut harness = Harness::to_the_last(|_| {}).started();
        harness.advance(10);
        match by {
            Some(_) => harness.request(0, Request::Pause),
            None => harness.command(Command::Pause).unwrap(),
        }
        harness.request(1, Request::Resign);
        harness.wait(seconds(1));
        assert_eq!(
            (harness.hosted.phase(), harness.tick()),
            (Phase::Paused(by), 11)
        );

        harness.request(2, Request::Resign);
        harness.wait(seconds(1));
        assert_eq!(winners(&harness), Some(&[PlayerId(0)][..]));
        harness.assert_all_agree(&[0, 1, 2]);
    }
}

#[test]
fn an_eliminated_player_cannot_pause_and_its_leaving_is_no_forfeit_of_the_result() {
    let mut harness = Harness::to_the_last(|settings| settings.grace = seconds(1)).started();
    eliminate(&mut harness, 2);
    harness.request(2, Request::Pause);
    assert_eq!(harness.clients[2].denials(), [Denial::NotAPlayer]);
    assert_eq!(harness.hosted.phase(), Phase::Running);

    harness.disconnect(2);
    harness.wait(seconds(2));
    assert!(harness.view(2).forfeited);
    assert_eq!(harness.status().forfeits, []);
}

#[test]
fn a_stepped_match_does_not_wait_for_an_eliminated_player() {
    let mut harness = Harness::to_the_last(|settings| settings.step = NonZero::new(10));
    let clients = [harness.seat(), harness.seat(), harness.seat()];
    harness.order(clients[2], 0, &harness.game.order([], &Resign::default()));
    for (tick, asking) in [(0, &clients[..]), (10, &clients[..2])] {
        for &client in asking {
            harness.send(client, ClientMessage::Step(Tick(tick)));
        }
        harness.wait(seconds(0));
    }
    assert_eq!(harness.tick(), 20);
}
