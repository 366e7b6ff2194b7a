//! What a host makes of the matches that it finds in its folder.

use std::fs;

use phalanx_protocol::Dismissal;
use phalanx_server::{Command, MatchState};
use phalanx_sim::PlayerId;

use crate::rig::{Rig, healthy, request};
use crate::traps::{self, Trap};
use phalanx_testkit::wait_until;

#[test]
fn every_unfinished_match_goes_on_and_a_finished_one_keeps_its_result() {
    let mut rig = Rig::new();
    let [finished, ids @ ..] = [(); 12].map(|()| rig.create(healthy()));
    rig.await_progress(finished);
    rig.finish(finished);
    let before = rig.show(finished);
    rig.restart();

    let after = rig.show(finished);
    assert_eq!(after.state, MatchState::Finished);
    assert_eq!((after.status, after.closed), (before.status, before.closed));
    assert_eq!((after.created, after.label), (before.created, before.label));
    for id in ids {
        rig.await_progress(id);
        rig.finish(id);
    }
}

#[test]
fn a_kick_outlives_a_restart() {
    let mut rig = Rig::new();
    let id = rig.create(request(0, 5, None));
    let revoked = rig.seat(id);
    rig.host().command(id, Command::Kick(PlayerId(0))).unwrap();
    let renewed = rig.seat(id);
    rig.restart();
    rig.await_state(id, "live");
    assert_eq!(rig.dismissal(&revoked), Some(Dismissal::WrongToken));
    assert_eq!(rig.dismissal(&renewed), None);
}

#[test]
fn matches_are_resumed_one_at_a_time_and_their_clients_are_told_to_wait() {
    let mut rig = Rig::new();
    let slow = rig.create(request(10, 1, Some("steps")));
    let waiting = rig.create(request(0, 5, None));
    let invite = rig.seat(waiting);
    rig.await_progress(slow);
    rig.stop();
    traps::set(10, Some(Trap::Hold));
    rig.restart();

    wait_until("a stuck match", || traps::get(10) == Some(Trap::Holding));
    assert!(matches!(rig.dismissal(&invite), Some(Dismissal::Busy(_))));
    assert_eq!(rig.show(waiting).state, MatchState::Resuming);
    assert!(!rig.host().health().ready);
    traps::set(10, None);
    wait_until("readiness", || rig.host().health().ready);
    assert_eq!(rig.dismissal(&invite), None);
    assert!(!rig.show(slow).replay.with_file_name("strikes").exists());
}

#[test]
fn an_older_build_leaves_a_match_untouched_for_the_right_one() {
    let mut rig = Rig::new();
    let id = rig.create(healthy());
    rig.await_progress(id);
    let journal = rig.show(id).replay;
    let invites = rig.host().invites(id).unwrap();
    rig.stop();
    let torn = [fs::read(&journal).unwrap(), vec![9]].concat();
    fs::write(&journal, &torn).unwrap();

    rig.game = traps::game(0);
    rig.restart();
    let state = rig.await_state(id, "unreadable");
    assert!(state.cause().unwrap().contains("version 1"), "{state:?}");
    assert_eq!(fs::read(&journal).unwrap(), torn);
    assert_eq!(
        rig.dismissal(&invites.spectator),
        Some(Dismissal::Suspended)
    );

    rig.game = traps::game(1);
    rig.restart();
    rig.await_progress(id);
    rig.finish(id);
}

#[test]
fn a_match_with_a_damaged_record_is_listed_and_stops_no_other() {
    let mut rig = Rig::new();
    let damaged = rig.create(healthy());
    let other = rig.create(healthy());
    let record = rig.show(damaged).replay.with_file_name("match.json");
    rig.stop();
    fs::write(record, "{").unwrap();
    rig.restart();
    assert!(
        rig.show(damaged)
            .state
            .cause()
            .unwrap()
            .contains("match.json")
    );
    rig.await_progress(other);
}

#[test]
fn a_large_match_resumes_with_its_checkpoint_and_also_with_a_damaged_one() {
    let mut rig = Rig::new();
    let mut large = request(0, 20_000, Some("steps"));
    large.setup.tick_rate = 240;
    let id = rig.create(large);
    let checkpoint = rig.show(id).replay.with_file_name("checkpoint");
    wait_until("a checkpoint", || checkpoint.exists());
    rig.restart();
    rig.await_progress(id);
    rig.stop();
    fs::write(&checkpoint, "damaged").unwrap();
    rig.restart();
    rig.await_progress(id);
    rig.finish(id);
    assert!(!checkpoint.exists());
}
