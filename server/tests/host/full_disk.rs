//! A disk that takes no more, made by a limit on the size of files.
//!
//! The limit is a whole process's, so each test runs itself again in a child.

use std::fs;
use std::sync::Arc;

use nix::sys::resource::{Resource::RLIMIT_FSIZE, getrlimit, setrlimit};
use phalanx_protocol::{Dismissal, MatchId};
use phalanx_server::{Command, ControlError, CreateError};

use crate::rig::{Rig, healthy, in_a_child, request};
use phalanx_testkit::wait_until;

/// The chatty bot fills it in two seconds, and a healthy match not in a minute.
const ROOM: u64 = 100_001;

fn limit_files(bytes: Option<u64>) {
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).unwrap();
    let (_, hard) = getrlimit(RLIMIT_FSIZE).unwrap();
    setrlimit(RLIMIT_FSIZE, bytes.unwrap_or(hard), hard).unwrap();
}

/// A match whose journal has met the limit, and one whose journal has not.
fn fill(rig: &Rig) -> (MatchId, MatchId) {
    limit_files(Some(ROOM));
    let other = rig.create(healthy());
    let full = rig.create(request(0, 5, Some("chatty")));
    wait_until("a failed write", || rig.show(full).storage_error.is_some());
    wait_until("a report of it", || !rig.host().health().ready);
    (full, other)
}

fn make_room(rig: &Rig) {
    limit_files(None);
    wait_until("readiness", || rig.host().health().ready);
}

#[test]
fn a_match_plays_on_and_its_replay_is_whole_once_there_is_room() {
    in_a_child(|| {
        let rig = Rig::new();
        let (full, other) = fill(&rig);
        assert!(rig.host().health().reason.unwrap().contains("disk"));
        assert!(matches!(
            rig.host().create(healthy()),
            Err(CreateError::Storage(_))
        ));
        rig.await_progress(full);
        assert_eq!(fs::metadata(rig.show(full).replay).unwrap().len(), ROOM);
        rig.await_progress(other);
        assert_eq!(rig.show(other).storage_error, None);
        rig.finish(other);

        make_room(&rig);
        assert_eq!(rig.show(full).storage_error, None);
        assert_eq!(rig.host().stats().storage_errors, 1);
        rig.create(healthy());
        rig.finish(full);
    });
}

#[test]
fn beyond_its_backlog_a_match_is_suspended_until_there_is_room() {
    in_a_child(|| {
        let rig = Rig::with(|settings| settings.backlog_bytes = 150_000);
        let other = rig.create(healthy());
        let full = rig.create(request(0, 5, Some("chatty")));
        let spectator = rig.host().invites(full).unwrap().spectator;
        limit_files(Some(ROOM));
        rig.await_state(full, "suspended");
        assert_eq!(rig.dismissal(&spectator), Some(Dismissal::Suspended));
        rig.await_progress(other);
        make_room(&rig);
        rig.await_state(full, "live");
        rig.await_progress(full);
        rig.finish(full);
    });
}

#[test]
fn a_match_that_ends_meanwhile_is_only_finished_when_its_replay_is_whole() {
    in_a_child(|| {
        let rig = Rig::with(|settings| settings.delivers_results = true);
        let (full, _) = fill(&rig);
        let ended = rig.host().command(full, Command::End);
        assert!(matches!(ended, Err(ControlError::Storage(_))));
        wait_until("its close", || rig.host().stats().storage_errors > 1);
        assert_eq!(rig.host().undelivered(), []);
        make_room(&rig);
        rig.await_state(full, "finished");
        rig.verify(full);
    });
}

#[test]
fn a_backlog_that_is_lost_at_a_stop_costs_only_its_turns() {
    in_a_child(|| {
        let mut rig = Rig::new();
        let (full, _) = fill(&rig);
        rig.stop();
        limit_files(None);
        rig.restart();
        rig.await_progress(full);
        rig.finish(full);
    });
}

#[test]
fn a_match_that_cannot_be_stored_is_refused_and_leaves_nothing() {
    in_a_child(|| {
        let rig = Rig::new();
        limit_files(Some(10));
        assert!(matches!(
            rig.host().create(healthy()),
            Err(CreateError::Storage(_))
        ));
        assert!(!rig.host().health().ready && rig.host().list().is_empty());
        assert_eq!(
            fs::read_dir(rig.settings.data.join("scratch"))
                .unwrap()
                .count(),
            0
        );
        make_room(&rig);
        rig.create(healthy());
    });
}
