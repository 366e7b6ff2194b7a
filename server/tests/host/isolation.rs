//! A match that panics or hangs harms no other.

use phalanx_protocol::{Dismissal, MatchId};
use phalanx_server::MatchState;
use phalanx_sim::Tick;

use crate::rig::{Rig, healthy, play_until_dismissed, request, stepping};
use crate::traps::{self, Trap};
use phalanx_testkit::wait_until;

fn assert_failed_alone(rig: &Rig, failed: MatchId, other: MatchId) {
    let state = rig.await_state(failed, "failed");
    assert_eq!(state, MatchState::Failed("a trap".to_owned()));
    wait_until("its slot to be free", || rig.host().active() == 1);
    let journal = rig.show(failed).replay;
    assert!(journal.exists() && journal.with_file_name("notes").exists());
    rig.await_progress(other);
    assert!(rig.host().health().ready);
}

#[test]
fn a_panic_in_a_tick_fails_only_its_match_and_tells_its_clients() {
    let rig = Rig::new();
    let other = rig.create(healthy());
    let id = rig.create(request(1, 5, None));
    traps::set(1, Some(Trap::Panic("match-")));
    let invite = rig.seat(id);
    let client = rig.join(&invite, &stepping()).unwrap();
    assert_eq!(play_until_dismissed(client), Dismissal::Failed);
    assert_failed_alone(&rig, id, other);
    assert_eq!(rig.dismissal(&invite), Some(Dismissal::Failed));
    rig.finish(other);
}

#[test]
fn a_panic_in_a_bot_fails_its_match_for_good() {
    let mut rig = Rig::new();
    let other = rig.create(healthy());
    let id = rig.create(request(0, 5, Some("panics")));
    assert_failed_alone(&rig, id, other);
    rig.restart();
    assert_eq!(rig.show(id).state.name(), "failed");
}

#[test]
fn a_panic_in_a_job_fails_only_its_match() {
    let rig = Rig::new();
    let other = rig.create(healthy());
    let id = rig.create(request(2, 5, None));
    traps::set(2, Some(Trap::Panic("phalanx-job")));
    // To repair the desync, a job packs the state.
    let mut settings = stepping();
    settings.replica.corrupt = Some(Tick(40));
    let client = rig.join(&rig.seat(id), &settings).unwrap();
    assert_eq!(play_until_dismissed(client), Dismissal::Failed);
    assert_failed_alone(&rig, id, other);
}

#[test]
fn a_panic_while_resuming_fails_only_its_match() {
    let mut rig = Rig::new();
    let id = rig.create(request(3, 1, Some("steps")));
    let other = rig.create(healthy());
    rig.await_progress(id);
    rig.stop();
    traps::set(3, Some(Trap::Panic("match-")));
    rig.restart();
    assert_failed_alone(&rig, id, other);
}

#[test]
fn stuck_matches_hold_up_neither_other_matches_of_any_size_nor_the_operator() {
    let rig = Rig::new();
    // Two large ones are as many as a shared pool would have workers.
    let stuck = [(4, 5), (5, 10_000), (6, 10_000)].map(|(seed, units)| {
        traps::set(seed, Some(Trap::Hold));
        let id = rig.create(request(seed, units, Some("steps")));
        wait_until("a stuck tick", || traps::get(seed) == Some(Trap::Holding));
        (seed, id)
    });
    for units in [5, 10_000] {
        let id = rig.create(request(0, units, Some("steps")));
        rig.await_progress(id);
        rig.finish(id);
    }
    assert_eq!(rig.host().list().len(), 5);
    assert_eq!(rig.host().stats().matches["live"], 3);

    for (seed, id) in stuck {
        assert_eq!(traps::get(seed), Some(Trap::Holding));
        traps::set(seed, None);
        rig.await_progress(id);
        assert!(rig.show(id).status.unwrap().late_ticks > 0);
    }
    assert!(rig.host().stats().late_ticks >= 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_stepped_match_gives_way_to_those_with_a_clock() {
    let rig = Rig::new();
    let mut stepped = request(0, 5, None);
    stepped.settings.step = 5.try_into().ok();
    let ids = [rig.create(healthy()), rig.create(stepped)];
    let niceness = |id: MatchId| {
        // The kernel keeps 15 bytes of a thread's name, and niceness is the 17th field after it.
        let name = format!("({}) ", &format!("match-{id}")[..15]);
        let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let mut stats = threads.flat_map(|it| std::fs::read_to_string(it.path().join("stat")));
        stats.find_map(|stat| {
            stat.split_once(&name)?
                .1
                .split(' ')
                .nth(16)?
                .parse::<i32>()
                .ok()
        })
    };
    let paced = phalanx_testkit::wait_for("its thread", || niceness(ids[0]));
    wait_until("a lower priority", || {
        niceness(ids[1]) == Some((paced + 10).min(19))
    });
}
