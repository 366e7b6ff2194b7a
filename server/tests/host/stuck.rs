//! A match that is stuck in a tick shows, can be ended, and holds up neither a stop nor readiness.

use std::fs;
use std::time::Duration;

use phalanx_protocol::{Dismissal, EndReason, MatchId};
use phalanx_server::{Command, MatchState};
use phalanx_sim::setup::ScriptedOrder;
use phalanx_sim::{Fx, Tick, Vec2};

use crate::rig::{Rig, healthy, play_until_dismissed, request, stepping};
use crate::traps::{self, Trap};
use phalanx_testkit::wait_until;

fn impatient() -> Rig {
    Rig::with(|settings| settings.stuck_time = Duration::from_millis(200))
}

/// The game's own code holds the tick, so no halt reaches it.
fn hold(rig: &Rig, seed: u64, id: MatchId) {
    traps::set(seed, Some(Trap::Hold));
    wait_until("a stuck tick", || {
        traps::get(seed) == Some(Trap::Holding) && rig.show(id).is_stuck
    });
}

fn assert_cut_short(rig: &Rig, id: MatchId, words: &str) {
    let info = rig.show(id);
    assert_eq!(info.state, MatchState::Finished);
    assert!(info.fault().unwrap().contains(words), "{info:?}");
    assert_eq!(info.status.unwrap().end.unwrap().reason, EndReason::Stopped);
    rig.verify(id);
}

#[test]
fn a_stuck_match_is_counted_and_ends_with_a_whole_replay_that_its_thread_never_touches_again() {
    let mut rig = impatient();
    let id = rig.create(request(20, 5, None));
    let client = rig.join(&rig.seat(id), &stepping()).unwrap();
    let dismissal = std::thread::spawn(|| play_until_dismissed(client));
    rig.await_progress(id);
    traps::set(20, Some(Trap::HoldOn("match-")));
    wait_until("a stuck tick", || traps::get(20) == Some(Trap::Holding));
    wait_until("its count", || rig.host().stats().stuck_matches == 1);

    rig.host().command(id, Command::End).unwrap();
    assert_eq!(dismissal.join().unwrap(), Dismissal::Failed);
    let journal = fs::read(rig.show(id).replay).unwrap();
    let stats = rig.host().stats();
    assert_eq!([stats.stuck_matches, stats.cut_short_matches], [0, 1]);
    assert!(stats.memory_bytes > 0);

    traps::set(20, None);
    wait_until("its memory", || rig.host().stats().memory_bytes == 0);
    assert_eq!(fs::read(rig.show(id).replay).unwrap(), journal);
    rig.restart();
    assert_cut_short(&rig, id, "the operator ended the match");
}

#[test]
fn a_stuck_match_holds_up_neither_a_stop_nor_the_next_start_and_can_be_ended_there() {
    let mut rig = impatient();
    let id = rig.create(request(21, 1, Some("steps")));
    let other = rig.create(healthy());
    rig.await_progress(id);
    hold(&rig, 21, id);
    rig.host().suspend();
    assert_eq!(rig.show(id).state, MatchState::Suspended);

    traps::set(21, Some(Trap::Hold));
    rig.restart();
    wait_until("readiness", || rig.host().health().ready);
    wait_until("a stuck tick", || traps::get(21) == Some(Trap::Holding));
    assert_eq!(rig.show(id).state, MatchState::Resuming);
    rig.await_progress(other);
    rig.host().command(id, Command::End).unwrap();
    traps::set(21, None);
    assert_cut_short(&rig, id, "the operator ended the match");
    assert!(!rig.show(id).replay.with_file_name("strikes").exists());
}

#[test]
fn a_suspended_tick_is_tried_again_and_loses_nothing() {
    let mut rig = impatient();
    let id = rig.create(request(22, 5, Some("steps")));
    hold(&rig, 22, id);
    rig.stop();
    traps::set(22, None);
    rig.settings.stuck_time = phalanx_testkit::PATIENCE;
    rig.restart();
    rig.await_progress(id);
    rig.finish(id);
    assert_eq!(rig.show(id).fault(), None);
}

#[test]
fn a_tick_of_the_engine_that_takes_too_long_is_halted_and_gives_back_its_memory() {
    let rig = Rig::with(|settings| settings.longest_tick = Duration::from_millis(500));
    // Each unit flocks with all the others, which would take a quarter of an hour.
    let mut herd = request(0, 0, Some("steps"));
    let setup = &mut herd.setup;
    setup.kinds[0].radius = Fx::ratio(1, 10);
    setup.kinds[0].flock.radius = Fx::int(128);
    setup.spawns[0].count = 400_000;
    let march = rig.game.action(&traps::March(Vec2::int(9, 9)));
    setup
        .orders
        .push(ScriptedOrder::new(Tick(0), vec![0], march));
    let id = rig.create(herd);

    rig.await_state(id, "finished");
    wait_until("its memory", || rig.host().stats().memory_bytes == 0);
    assert_cut_short(&rig, id, "a tick took longer than 500ms");
}
