//! A pause stops the clock, keeps the orders and costs its player's budget.

use phalanx_game::orders::Stop;
use phalanx_protocol::{Denial, EndReason, Phase, Request};
use phalanx_server::Command;
use phalanx_server::limits::SHORTEST_PAUSE;
use phalanx_sim::{PlayerId, Tick};

use crate::table::{Table, seconds};

#[test]
fn orders_given_in_a_pause_apply_after_it_and_only_the_pauser_resumes() {
    let mut table = Table::new(None).started();
    table.advance(10);
    table.ask(0, Request::Pause);
    table.give(1, &table.game.order(table.units(1), &Stop::default()));
    table.ask(1, Request::Resume);
    table.wait(seconds(40));
    assert_eq!(table.peers[1].denials(), [Denial::NotYourPause]);
    assert_eq!(
        table.peers[1].replica().phase(),
        Some(Phase::Paused(Some(PlayerId(0))))
    );

    table.ask(0, Request::Resume);
    table.wait(seconds(1));
    assert_eq!((table.tick(), table.status().late_ticks), (40, 0));
    assert_eq!(table.peers[1].learnt()[0].outcome, Ok(Tick(11)));
    let left = table.status().seats.into_iter().map(|seat| seat.pause_left);
    assert_eq!(Vec::from_iter(left), [seconds(20), seconds(60)]);
}

#[test]
fn a_pause_ends_with_its_budget_which_neither_brevity_nor_a_restart_stretches() {
    let mut table = Table::custom(2, |settings| settings.pause_budget = seconds(12)).started();
    table.ask(0, Request::Pause);
    table.restart(seconds(1));
    let (pauser, _) = (table.redial(0), table.redial(1));
    table.ask(pauser, Request::Pause);
    table.wait(seconds(12) - SHORTEST_PAUSE);
    assert_eq!((table.hosted.phase(), table.tick()), (Phase::Running, 0));
    table.ask(pauser, Request::Pause);
    assert_eq!(table.peers[pauser].denials(), [Denial::NoPauseLeft]);
}

#[test]
fn the_operators_pause_outlasts_players_and_restarts_but_not_the_longest_duration() {
    let mut table = Table::custom(2, |settings| settings.longest = seconds(300)).started();
    table.ask(0, Request::Pause);
    table.command(Command::Pause).unwrap();
    table.ask(0, Request::Resume);
    table.restart(seconds(1000));
    let clients = [table.redial(0), table.redial(1)];
    table.wait(seconds(299));
    assert_eq!(
        (table.hosted.phase(), table.tick()),
        (Phase::Paused(None), 0)
    );
    table.wait(seconds(1));
    assert_eq!(table.hosted.end().unwrap().reason, EndReason::Expired);
    table.assert_all_agree(&clients);
}
