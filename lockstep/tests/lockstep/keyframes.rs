//! A match keeps keyframes in its journal, which cost its clients nothing and shorten its resuming.

use std::sync::Arc;

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::TURN_WINDOW_BYTES;
use phalanx_lockstep::{Command, Event, MatchSettings};
use phalanx_replay::{Checkpoint, Spacing};
use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, Runtime, Tick, World};

use crate::harness::{Harness, point, seconds, settings, setup};

fn every(ticks: u32, change: impl FnOnce(&mut MatchSettings)) -> Harness {
    let mut harness = Harness::custom(2, |settings| {
        settings.keyframes = Spacing::of_ticks(Some(ticks));
        change(settings);
    });
    harness.join(Some("wander"), None);
    harness.join(None, None);
    harness
}

fn ticks(harness: &Harness) -> Vec<u32> {
    let keyframes = harness.disk.keyframes();
    keyframes.into_iter().map(|(tick, _)| tick).collect()
}

fn finish_jobs(harness: &mut Harness) -> usize {
    let jobs = harness.held_jobs.take().unwrap();
    let count = jobs.len();
    for job in jobs {
        harness.hosted.handle_done(harness.now, job.run());
    }
    harness.run_until_idle();
    count
}

fn restart(harness: &mut Harness) -> [usize; 2] {
    harness.restart(seconds(1));
    let clients = harness.clients.len();
    [
        harness.reconnect(clients - 2),
        harness.reconnect(clients - 1),
    ]
}

#[test]
fn keyframes_come_as_the_setting_says_and_one_closes_the_journal() {
    let automatic = |harness: &mut MatchSettings| harness.keyframes = Spacing::Auto;
    for (mut harness, expected) in [
        (every(250, |_| {}), &[250, 500, 650][..]),
        (every(325, |_| {}), &[325, 650]),
        (every(0, automatic), &[300, 600, 650]),
        (every(0, |_| {}), &[]),
    ] {
        harness.advance(650);
        harness.stop_and_agree(&[0, 1]);
        assert_eq!(ticks(&harness), expected);
    }
}

#[test]
fn the_match_goes_on_while_one_keyframe_at_a_time_is_packed() {
    let mut harness = every(10, |_| {});
    harness.held_jobs = Some(Vec::new());
    harness.advance(45);
    assert_eq!(
        (harness.clients[0].tick(), finish_jobs(&mut harness)),
        (45, 1)
    );
    harness.advance(1);
    assert_eq!(harness.disk.keyframes(), [(10, 45), (46, 46)]);

    // The end overtakes this one.
    harness.held_jobs = Some(Vec::new());
    harness.advance(14);
    harness.command(Command::End).unwrap();
    assert_eq!(finish_jobs(&mut harness), 1);
    assert_eq!(ticks(&harness), [10, 46, 60]);
    harness.assert_all_agree(&[0, 1]);
}

#[test]
fn a_keyframe_and_a_checkpoint_of_one_tick_are_packed_once() {
    let mut harness = every(300, |settings| settings.checkpoint_work = 1);
    harness.held_jobs = Some(Vec::new());
    harness.advance(310);
    assert_eq!(finish_jobs(&mut harness), 1);
    let checkpoint = Checkpoint::from_bytes(harness.disk.checkpoint.as_ref().unwrap());
    assert_eq!(
        (ticks(&harness), checkpoint.unwrap().tick),
        (vec![300], Tick(300))
    );
}

#[test]
fn a_burdened_disk_gets_its_keyframe_later() {
    let mut harness = every(10, |_| {});
    harness.hosted.postpone_keyframes(true);
    harness.advance(25);
    harness.hosted.postpone_keyframes(false);
    harness.advance(11);
    assert_eq!(ticks(&harness), [26, 36]);
}

#[test]
fn keyframes_take_nothing_from_a_clients_window_of_turns() {
    let mut setup = setup();
    let mut settings = settings(None);
    setup.map = Map::open(512, 512, Fx::ONE).unwrap();
    for army in &mut setup.spawns {
        army.count = 5000;
        army.at = point(256, 256);
        army.spread = Some(Fx::int(250));
    }
    settings.keyframes = Spacing::of_ticks(Some(1));
    let game = phalanx_game::standard();
    let world = World::new(&game, Arc::new(setup), &Runtime::default()).unwrap();
    let mut harness = Harness::around(world, settings);
    // Neither reports anything, so all that they are sent lies in their windows.
    let silent = harness.seat();
    let _ = harness.seat();
    while (harness.disk.journal.bytes.len() as u64) < 2 * TURN_WINDOW_BYTES {
        harness.advance(1);
        assert!(
            harness.tick() < 100,
            "the keyframes are too small for this test"
        );
    }
    assert_eq!(harness.clients[silent].turns().len() as u32, harness.tick());
    let is_snapshot = |event: &Event| matches!(event, Event::Snapshot { .. });
    assert!(!harness.events.iter().any(is_snapshot));
}

#[test]
fn the_chain_of_keyframes_goes_on_after_one_that_is_torn_anywhere_or_ends_in_zeros() {
    for (kept, ends_in_zeros) in [
        (1, false),
        (30, false),
        (200, false),
        (5, true),
        (200, true),
    ] {
        let mut harness = every(20, |_| {});
        harness.advance(39);
        harness.held_jobs = Some(Vec::new());
        harness.advance(3);
        let before = harness.disk.journal.bytes.len();
        finish_jobs(&mut harness);
        let whole = harness.disk.journal.bytes.len();
        assert!(before + kept < whole);
        harness.disk.journal.cut(before + kept);
        if ends_in_zeros {
            harness.disk.journal.bytes.resize(whole, 0);
        }
        let clients = restart(&mut harness);
        harness.advance(28);
        harness.stop_and_agree(&clients);
        assert_eq!(ticks(&harness), [20, 42, 62, 70]);
    }
}

#[test]
fn without_a_checkpoint_a_match_resumes_from_the_last_keyframe_that_spectators_may_see() {
    for (delay, from) in [(0, 900), (10, 600), (30, 0)] {
        let mut harness = every(300, |settings| settings.spectator_delay = seconds(delay));
        harness.advance(1000);
        let hash = harness.hosted.world().hash();
        let public = harness.status().public_bytes;
        let clients = restart(&mut harness);
        assert_eq!(harness.disk.resumed_from, Some(Tick(from)));
        assert_eq!(
            (harness.hosted.world().hash(), harness.status().public_bytes),
            (hash, public)
        );
        let spectator = harness.watch();
        assert_eq!(
            u64::from(harness.clients[spectator].tick()),
            1000 - 30 * delay
        );
        harness.stop_and_agree(&clients);
    }
}

#[test]
fn a_receipt_that_was_never_delivered_keeps_resuming_before_its_turn() {
    let mut harness = every(300, |_| {});
    harness.advance(400);
    harness.clients[1].frozen = true;
    harness.order_by_replica(1, &harness.game.order(harness.units(1), &Stop::default()));
    harness.advance(300);
    let [_, back] = restart(&mut harness);
    assert_eq!(harness.disk.resumed_from, Some(Tick(300)));
    assert_eq!(
        harness.clients[back].replica_receipts()[0].outcome,
        Ok(Tick(401))
    );
}

#[test]
fn what_was_answered_in_turns_that_a_power_cut_took_says_nothing_of_those_that_replace_them() {
    let mut harness = every(10, |_| {});
    harness.advance(280);
    let synced = harness.disk.journal.bytes.len();
    harness.advance(40);
    harness.disk.journal.cut(synced);
    let [_, player] = restart(&mut harness);
    harness.clients[player].frozen = true;
    harness.order_by_replica(
        player,
        &harness.game.order(harness.units(1), &Stop::default()),
    );
    harness.advance(40);
    let [_, back] = restart(&mut harness);
    assert_eq!(harness.disk.resumed_from, Some(Tick(280)));
    assert_eq!(
        harness.clients[back].replica_receipts()[0].outcome,
        Ok(Tick(281))
    );
}

#[test]
fn a_delayed_download_has_no_keyframe_before_its_time() {
    let mut harness = every(10, |settings| settings.spectator_delay = seconds(2));
    harness.advance(100);
    let mut download = harness.disk.clone();
    download.journal.cut(harness.status().public_bytes as usize);
    assert_eq!(download.keyframes(), [(10, 10), (20, 20), (30, 30)]);
    assert_eq!(download.turns().len(), 40);
}
