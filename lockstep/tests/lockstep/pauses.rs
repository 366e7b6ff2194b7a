//! A pause stops the clock, keeps the orders and costs its player's budget.

use phalanx_game::orders::Stop;
use phalanx_lockstep::Command;
use phalanx_lockstep::limits::{RESUME_WAIT, SHORTEST_PAUSE};
use phalanx_protocol::{Denial, EndReason, Phase, Request};
use phalanx_sim::{PlayerId, Tick};

use crate::harness::{Harness, seconds};

#[test]
fn orders_given_in_a_pause_apply_after_it_and_only_the_pauser_resumes() {
    let mut harness = Harness::new(None).started();
    harness.advance(10);
    harness.request(0, Request::Pause);
    harness.order_by_replica(1, &harness.game.order(harness.units(1), &Stop::default()));
    harness.request(1, Request::Resume);
    harness.wait(seconds(40));
    assert_eq!(harness.clients[1].denials(), [Denial::NotYourPause]);
    assert_eq!(
        harness.clients[1].replica().phase(),
        Some(Phase::Paused(Some(PlayerId(0))))
    );

    harness.request(0, Request::Resume);
    harness.wait(seconds(1));
    assert_eq!((harness.tick(), harness.status().late_ticks), (40, 0));
    assert_eq!(
        harness.clients[1].replica_receipts()[0].outcome,
        Ok(Tick(11))
    );
    let left = harness
        .status()
        .seats
        .into_iter()
        .map(|seat| seat.pause_left);
    assert_eq!(Vec::from_iter(left), [seconds(20), seconds(60)]);
}

#[test]
fn a_pause_ends_with_its_budget_which_brevity_does_not_stretch() {
    let mut harness = Harness::custom(2, |settings| settings.pause_budget = seconds(12)).started();
    harness.request(0, Request::Pause);
    harness.request(0, Request::Resume);
    harness.request(0, Request::Pause);
    harness.wait(seconds(12) - SHORTEST_PAUSE);
    assert_eq!(
        (harness.hosted.phase(), harness.tick()),
        (Phase::Running, 0)
    );
    harness.request(0, Request::Pause);
    assert_eq!(harness.clients[0].denials(), [Denial::NoPauseLeft]);
}

#[test]
fn a_players_pause_goes_on_after_a_kill_or_a_suspension_for_the_rest_of_its_budget() {
    for is_suspended in [false, true] {
        let mut harness = Harness::new(None).started();
        harness.request(0, Request::Pause);
        harness.wait(seconds(20));
        if is_suspended {
            harness.command(Command::Suspend).unwrap();
        }
        harness.restart(seconds(1000));
        let clients = [harness.reconnect(0), harness.reconnect(1)];
        assert_eq!(harness.status().seats[0].pause_left, seconds(40));
        harness.wait(seconds(39));
        assert_eq!(harness.hosted.phase(), Phase::Paused(Some(PlayerId(0))));
        harness.wait(seconds(2));
        assert_eq!(harness.tick(), 30);
        assert_eq!(harness.status().seats[0].pause_left, seconds(0));
        harness.stop_and_agree(&clients);
    }
}

#[test]
fn a_pause_that_was_ended_does_not_come_back_with_a_restart() {
    let mut harness = Harness::new(None).started();
    harness.request(0, Request::Pause);
    harness.request(0, Request::Resume);
    harness.restart(seconds(1));
    assert_eq!(harness.hosted.phase(), Phase::Waiting);
}

#[test]
fn a_pause_that_ends_just_after_a_restart_leaves_the_players_their_time_to_return() {
    let mut harness = Harness::new(None).started();
    harness.request(0, Request::Pause);
    harness.wait(seconds(58));
    harness.restart(seconds(1));
    harness.wait(RESUME_WAIT - seconds(1));
    assert_eq!(
        (harness.hosted.phase(), harness.tick()),
        (Phase::Waiting, 0)
    );
}

#[test]
fn the_operators_pause_outlasts_players_and_restarts_but_not_the_longest_duration() {
    let mut harness = Harness::custom(2, |settings| settings.longest = seconds(300)).started();
    harness.request(0, Request::Pause);
    harness.command(Command::Pause).unwrap();
    harness.request(0, Request::Resume);
    harness.restart(seconds(1000));
    let clients = [harness.reconnect(0), harness.reconnect(1)];
    harness.wait(seconds(299));
    assert_eq!(
        (harness.hosted.phase(), harness.tick()),
        (Phase::Paused(None), 0)
    );
    harness.wait(seconds(1));
    assert_eq!(harness.hosted.end().unwrap().reason, EndReason::Expired);
    harness.assert_all_agree(&clients);
}

#[test]
fn a_forfeit_in_a_paused_stepped_match_takes_no_step_from_the_others() {
    let mut harness = Harness::custom(3, |settings| settings.step = 15.try_into().ok());
    let seats = [0, 1, 2].map(|player| harness.seat_thin(player));
    harness.command(Command::Pause).unwrap();
    harness.request(seats[2], Request::Resign);
    harness.wait(seconds(1));
    harness.command(Command::Resume).unwrap();
    harness.wait(seconds(1));
    assert_eq!(harness.tick(), 0);
}
