//! A pause stops the clock, keeps the orders and costs its player's budget.

use phalanx_game::orders::Stop;
use phalanx_lockstep::Command;
use phalanx_lockstep::limits::{RESUME_WAIT, SHORTEST_PAUSE};
use phalanx_protocol::{Denial, EndReason, Phase, Request};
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
fn a_pause_ends_with_its_budget_which_brevity_does_not_stretch() {
    let mut table = Table::custom(2, |settings| settings.pause_budget = seconds(12)).started();
    table.ask(0, Request::Pause);
    table.ask(0, Request::Resume);
    table.ask(0, Request::Pause);
    table.wait(seconds(12) - SHORTEST_PAUSE);
    assert_eq!((table.hosted.phase(), table.tick()), (Phase::Running, 0));
    table.ask(0, Request::Pause);
    assert_eq!(table.peers[0].denials(), [Denial::NoPauseLeft]);
}

#[test]
fn a_players_pause_goes_on_after_a_kill_or_a_suspension_for_the_rest_of_its_budget() {
    for is_suspended in [false, true] {
        let mut table = Table::new(None).started();
        table.ask(0, Request::Pause);
        table.wait(seconds(20));
        if is_suspended {
            table.command(Command::Suspend).unwrap();
        }
        table.restart(seconds(1000));
        let clients = [table.redial(0), table.redial(1)];
        assert_eq!(table.status().seats[0].pause_left, seconds(40));
        table.wait(seconds(39));
        assert_eq!(table.hosted.phase(), Phase::Paused(Some(PlayerId(0))));
        table.wait(seconds(2));
        assert_eq!(table.tick(), 30);
        assert_eq!(table.status().seats[0].pause_left, seconds(0));
        table.stop_and_agree(&clients);
    }
}

#[test]
fn a_pause_that_was_ended_does_not_come_back_with_a_restart() {
    let mut table = Table::new(None).started();
    table.ask(0, Request::Pause);
    table.ask(0, Request::Resume);
    table.restart(seconds(1));
    assert_eq!(table.hosted.phase(), Phase::Waiting);
}

#[test]
fn a_pause_that_ends_just_after_a_restart_leaves_the_players_their_time_to_return() {
    let mut table = Table::new(None).started();
    table.ask(0, Request::Pause);
    table.wait(seconds(58));
    table.restart(seconds(1));
    table.wait(RESUME_WAIT - seconds(1));
    assert_eq!((table.hosted.phase(), table.tick()), (Phase::Waiting, 0));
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

#[test]
fn a_forfeit_in_a_paused_stepped_match_takes_no_step_from_the_others() {
    let mut table = Table::custom(3, |settings| settings.step = 15.try_into().ok());
    let seats = [0, 1, 2].map(|player| table.seat_thin(player));
    table.command(Command::Pause).unwrap();
    table.ask(seats[2], Request::Resign);
    table.wait(seconds(1));
    table.command(Command::Resume).unwrap();
    table.wait(seconds(1));
    assert_eq!(table.tick(), 0);
}
