//! A match keeps keyframes in its journal, which cost its clients nothing and shorten its resuming.

use std::sync::Arc;

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::TURN_WINDOW_BYTES;
use phalanx_lockstep::{Command, Event, MatchSettings};
use phalanx_replay::{Checkpoint, Spacing};
use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, Runtime, Tick, World};

use crate::table::{Table, point, seconds, settings, setup};

fn every(ticks: u32, change: impl FnOnce(&mut MatchSettings)) -> Table {
    let mut table = Table::custom(2, |settings| {
        settings.keyframes = Spacing::of_ticks(Some(ticks));
        change(settings);
    });
    table.join(Some("wander"), None);
    table.join(None, None);
    table
}

fn ticks(table: &Table) -> Vec<u32> {
    let keyframes = table.disk.keyframes();
    keyframes.into_iter().map(|(tick, _)| tick).collect()
}

fn finish_jobs(table: &mut Table) -> usize {
    let jobs = table.held_jobs.take().unwrap();
    let count = jobs.len();
    for job in jobs {
        table.hosted.handle_done(table.now, job.run());
    }
    table.settle();
    count
}

fn restart(table: &mut Table) -> [usize; 2] {
    table.restart(seconds(1));
    let clients = table.peers.len();
    [table.redial(clients - 2), table.redial(clients - 1)]
}

#[test]
fn keyframes_come_as_the_setting_says_and_one_closes_the_journal() {
    let automatic = |table: &mut MatchSettings| table.keyframes = Spacing::Auto;
    for (mut table, expected) in [
        (every(250, |_| {}), &[250, 500, 650][..]),
        (every(325, |_| {}), &[325, 650]),
        (every(0, automatic), &[300, 600, 650]),
        (every(0, |_| {}), &[]),
    ] {
        table.advance(650);
        table.stop_and_agree(&[0, 1]);
        assert_eq!(ticks(&table), expected);
    }
}

#[test]
fn the_match_goes_on_while_one_keyframe_at_a_time_is_packed() {
    let mut table = every(10, |_| {});
    table.held_jobs = Some(Vec::new());
    table.advance(45);
    assert_eq!((table.peers[0].tick(), finish_jobs(&mut table)), (45, 1));
    table.advance(1);
    assert_eq!(table.disk.keyframes(), [(10, 45), (46, 46)]);

    // The end overtakes this one.
    table.held_jobs = Some(Vec::new());
    table.advance(14);
    table.command(Command::End).unwrap();
    assert_eq!(finish_jobs(&mut table), 1);
    assert_eq!(ticks(&table), [10, 46, 60]);
    table.assert_all_agree(&[0, 1]);
}

#[test]
fn a_keyframe_and_a_checkpoint_of_one_tick_are_packed_once() {
    let mut table = every(300, |settings| settings.checkpoint_work = 1);
    table.held_jobs = Some(Vec::new());
    table.advance(310);
    assert_eq!(finish_jobs(&mut table), 1);
    let checkpoint = Checkpoint::from_bytes(table.disk.checkpoint.as_ref().unwrap());
    assert_eq!(
        (ticks(&table), checkpoint.unwrap().tick),
        (vec![300], Tick(300))
    );
}

#[test]
fn a_burdened_disk_gets_its_keyframe_later() {
    let mut table = every(10, |_| {});
    table.hosted.postpone_keyframes(true);
    table.advance(25);
    table.hosted.postpone_keyframes(false);
    table.advance(11);
    assert_eq!(ticks(&table), [26, 36]);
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
    let mut table = Table::around(world, settings);
    // Neither reports anything, so all that they are sent lies in their windows.
    let silent = table.seat();
    let _ = table.seat();
    while (table.disk.journal.bytes.len() as u64) < 2 * TURN_WINDOW_BYTES {
        table.advance(1);
        assert!(
            table.tick() < 100,
            "the keyframes are too small for this test"
        );
    }
    assert_eq!(table.peers[silent].turns().len() as u32, table.tick());
    let is_snapshot = |event: &Event| matches!(event, Event::Snapshot { .. });
    assert!(!table.events.iter().any(is_snapshot));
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
        let mut table = every(20, |_| {});
        table.advance(39);
        table.held_jobs = Some(Vec::new());
        table.advance(3);
        let before = table.disk.journal.bytes.len();
        finish_jobs(&mut table);
        let whole = table.disk.journal.bytes.len();
        assert!(before + kept < whole);
        table.disk.journal.cut(before + kept);
        if ends_in_zeros {
            table.disk.journal.bytes.resize(whole, 0);
        }
        let clients = restart(&mut table);
        table.advance(28);
        table.stop_and_agree(&clients);
        assert_eq!(ticks(&table), [20, 42, 62, 70]);
    }
}

#[test]
fn without_a_checkpoint_a_match_resumes_from_the_last_keyframe_that_spectators_may_see() {
    for (delay, from) in [(0, 900), (10, 600), (30, 0)] {
        let mut table = every(300, |settings| settings.spectator_delay = seconds(delay));
        table.advance(1000);
        let hash = table.hosted.world().hash();
        let public = table.status().public_bytes;
        let clients = restart(&mut table);
        assert_eq!(table.disk.resumed_from, Some(Tick(from)));
        assert_eq!(
            (table.hosted.world().hash(), table.status().public_bytes),
            (hash, public)
        );
        let spectator = table.watch();
        assert_eq!(u64::from(table.peers[spectator].tick()), 1000 - 30 * delay);
        table.stop_and_agree(&clients);
    }
}

#[test]
fn a_receipt_that_was_never_delivered_keeps_resuming_before_its_turn() {
    let mut table = every(300, |_| {});
    table.advance(400);
    table.peers[1].frozen = true;
    table.give(1, &table.game.order(table.units(1), &Stop::default()));
    table.advance(300);
    let [_, back] = restart(&mut table);
    assert_eq!(table.disk.resumed_from, Some(Tick(300)));
    assert_eq!(table.peers[back].learnt()[0].outcome, Ok(Tick(401)));
}

#[test]
fn what_was_answered_in_turns_that_a_power_cut_took_says_nothing_of_those_that_replace_them() {
    let mut table = every(10, |_| {});
    table.advance(280);
    let synced = table.disk.journal.bytes.len();
    table.advance(40);
    table.disk.journal.cut(synced);
    let [_, player] = restart(&mut table);
    table.peers[player].frozen = true;
    table.give(player, &table.game.order(table.units(1), &Stop::default()));
    table.advance(40);
    let [_, back] = restart(&mut table);
    assert_eq!(table.disk.resumed_from, Some(Tick(280)));
    assert_eq!(table.peers[back].learnt()[0].outcome, Ok(Tick(281)));
}

#[test]
fn a_delayed_download_has_no_keyframe_before_its_time() {
    let mut table = every(10, |settings| settings.spectator_delay = seconds(2));
    table.advance(100);
    let mut download = table.disk.clone();
    download.journal.cut(table.status().public_bytes as usize);
    assert_eq!(download.keyframes(), [(10, 10), (20, 20), (30, 30)]);
    assert_eq!(download.turns().len(), 40);
}
