//! Matches keep within the server's memory, and one that does not is ended alone.

use std::thread;

use phalanx_protocol::{EndReason, MatchId};
use phalanx_server::{Command, CreateError, MatchState};
use phalanx_sim::Fx;
use phalanx_sim::setup::{Kind, Map};

use crate::rig::{Rig, healthy, request};
use crate::traps::{BREEDS, FLOODS};
use phalanx_testkit::wait_until;

const MB: u64 = 1_000_000;

fn with_budget(bytes: u64) -> Rig {
    Rig::with(|settings| settings.memory = Some(bytes))
}

/// Gives the match's last tick.
fn assert_ended_alone(rig: &Rig, id: MatchId, other: MatchId) -> u32 {
    rig.await_state(id, "finished");
    let info = rig.show(id);
    assert!(
        info.fault().unwrap().contains("outgrew its share"),
        "{info:?}"
    );
    rig.verify(id);
    rig.await_progress(other);
    rig.finish(other);
    wait_until("its memory", || rig.host().stats().memory_bytes == 0);
    let end = info.status.unwrap().end.unwrap();
    assert_eq!(end.reason, EndReason::Stopped);
    end.tick.0
}

#[test]
fn a_scenario_beyond_the_budget_is_refused_unbuilt_and_one_beyond_the_rest_has_to_wait() {
    let rig = with_budget(20 * MB);
    let refusal = |units| rig.host().create(request(0, units, None)).unwrap_err();
    // The map has no room for so many, which only building it would show.
    assert!(matches!(
        refusal(30_000_000),
        CreateError::TooMuchMemory { .. }
    ));
    let first = rig.create(request(0, 15_000, None));
    assert!(matches!(refusal(15_000), CreateError::MemoryFull { .. }));
    rig.host().command(first, Command::End).unwrap();
    wait_until("room", || {
        rig.host().create(request(0, 15_000, None)).is_ok()
    });
}

#[test]
fn the_paths_of_a_large_map_count_for_each_size_of_unit() {
    let rig = with_budget(50 * MB);
    let mut wide = request(0, 1, None);
    wide.setup.map = Map::open(16_384, 16_384, Fx::ONE).unwrap();
    wide.setup.map.block(0, 0);
    let kinds = (1..16).map(|radius| Kind::new(&radius.to_string(), Fx::int(radius), Fx::ONE));
    wide.setup.kinds.extend(kinds);
    let refusal = rig.host().create(wide).unwrap_err();
    assert!(matches!(refusal, CreateError::TooMuchMemory { .. }));
}

#[test]
fn a_match_that_grows_from_tick_to_tick_is_ended_at_its_share() {
    let rig = with_budget(16 * MB);
    let other = rig.create(healthy());
    let id = rig.create(request(BREEDS, 1, Some("steps")));
    assert!(assert_ended_alone(&rig, id, other) > 10);
}

#[test]
fn a_match_that_outgrows_its_share_within_one_tick_ends_before_that_tick() {
    let rig = with_budget(200 * MB);
    let other = rig.create(healthy());
    let id = rig.create(request(FLOODS, 1, Some("steps")));
    assert_eq!(assert_ended_alone(&rig, id, other), 9);
}

#[test]
fn a_match_that_has_grown_beyond_a_lowered_budget_is_kept_for_a_higher_one() {
    let mut rig = with_budget(1000 * MB);
    let id = rig.create(request(BREEDS, 1, Some("steps")));
    wait_until("growth", || rig.host().stats().memory_bytes > 5 * MB);
    rig.settings.memory = Some(4 * MB);
    rig.restart();
    assert!(
        rig.await_state(id, "unreadable")
            .cause()
            .unwrap()
            .contains("memory")
    );
    rig.settings.memory = Some(1000 * MB);
    rig.restart();
    rig.await_progress(id);
    assert_eq!(rig.show(id).state, MatchState::Live);
}

#[test]
fn a_creation_that_is_cancelled_stops_and_leaves_nothing_and_a_later_cancel_does_nothing() {
    let rig = with_budget(100_000 * MB);
    // Building it would take minutes.
    let mut huge = request(0, 30_000_000, None);
    huge.setup.map = Map::open(16_384, 16_384, Fx::ONE).unwrap();
    huge.setup.spawns[0].spread = Some(Fx::int(16_000));
    let cancellation = huge.cancellation.clone();
    let refusal = thread::scope(|scope| {
        let creating = scope.spawn(|| rig.host().create(huge));
        wait_until("its start", || rig.host().stats().memory_bytes > 0);
        cancellation.cancel();
        creating.join().unwrap()
    });
    assert!(matches!(refusal, Err(CreateError::Cancelled)));
    assert!(rig.host().list().is_empty() && rig.host().stats().memory_bytes == 0);

    let small = healthy();
    let cancellation = small.cancellation.clone();
    let id = rig.create(small);
    cancellation.cancel();
    rig.await_progress(id);
}
