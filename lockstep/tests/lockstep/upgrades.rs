//! A match that was stored under older rules goes on under the server's. No game here has a module.

use std::io::Cursor;
use std::iter;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use phalanx_game::orders::Stop;
use phalanx_lockstep::{Command, Event, MatchSettings, Output, ResumeError};
use phalanx_protocol::{Audience, Mode, Phase, Request, Rules, Start};
use phalanx_replay::{Playback, Reader, Record, Spacing};
use phalanx_sim::{Game, GameBuilder, Runtime, System, Tick, World};
use phalanx_testkit::patch::patch;
use phalanx_testkit::race::Point;

use crate::harness::{Harness, seconds, settings, setup};

fn first_version() -> GameBuilder {
    phalanx_game::builder("saga", 1)
}

/// Version 2 has the patch and counts its ticks, and version 3 takes both back.
pub fn saga(version: u32) -> Game {
    let game = phalanx_game::builder("saga", version);
    let chronicle = System::new("chronicle", phalanx_sim::Phase::Script, |context, _| {
        *context.resource_mut::<u64>() += 1;
    });
    let game = match version {
        2 => patch(game)
            .resource::<u64>("days")
            .system(chronicle.writes::<u64>()),
        _ => game,
    };
    game.build().unwrap()
}

/// Version 1 with one more system, which changes the hashes and not the schema.
pub fn retuned() -> Game {
    let subsidy = System::new("subsidy", phalanx_sim::Phase::Script, |context, _| {
        let mut accounts = context.resource_mut::<phalanx_game::Accounts>();
        accounts.of_mut(phalanx_sim::PlayerId(0)).unwrap().funds += 1;
    });
    let subsidy = subsidy.writes::<phalanx_game::Accounts>();
    first_version().system(subsidy).build().unwrap()
}

impl Harness {
    /// A lobby of version 1.
    pub fn of_saga(change: impl FnOnce(&mut MatchSettings)) -> Self {
        let mut settings = settings(None);
        change(&mut settings);
        Self::with(saga(1), setup(), settings)
    }

    /// Kills the server, and starts one of another build.
    pub fn restart_as(&mut self, game: Game) {
        self.game = game;
        self.restart(seconds(1));
    }

    /// Suspends the match, and starts a server of another build.
    pub fn upgrade_to(&mut self, game: Game) {
        self.command(Command::Suspend).unwrap();
        self.restart_as(game);
    }

    /// The tick and the game's version of each upgrade in the journal.
    fn upgrades(&self) -> Vec<(u32, u32)> {
        let of_upgrade = |record| match record {
            Record::Upgrade(it) => Some((it.keyframe.tick.0, it.era.rules.game_version)),
            _ => None,
        };
        let records = self.disk.records().into_iter();
        records.filter_map(of_upgrade).collect()
    }

    /// Ends the match, and asserts that its journal verifies from this tick on.
    fn stop_and_verify_from(&mut self, tick: u32) {
        self.command(Command::End).unwrap();
        let journal = Cursor::new(&self.disk.journal.bytes);
        let playback = Playback::open_near(journal, &self.game, &Runtime::default(), Tick(tick));
        let mut playback = playback.unwrap();
        assert_eq!(playback.tick(), Tick(tick));
        while playback.advance().unwrap() {}
        assert_eq!(playback.end(), self.hosted.end());
        assert!(self.desyncs().is_empty());
    }

    fn join_seat(&mut self, player: usize) -> usize {
        self.join_with(self.seat_token(player), |_| {})
    }

    /// Has seat 0 give an order whose receipt it never reads.
    fn give_unanswered_order(&mut self) {
        self.clients[0].frozen = true;
        let order = self.game.order(self.units(0), &Stop::default());
        self.order_by_replica(0, &order);
    }

    /// The tick of each receipt that a new client of seat 0 is sent.
    fn kept_receipts(&mut self) -> Vec<Option<Tick>> {
        let client = self.enter(Mode::Thin, self.seat_token(0));
        let receipts = self.clients[client].receipts();
        receipts.iter().map(|receipt| receipt.tick()).collect()
    }

    fn refusal_by(&self, game: &Game) -> ResumeError {
        self.disk.clone().resume(self.now, game, 1).err().unwrap()
    }
}

/// Version 1 at this tick, with a replica in seat 0 and the server's bot in seat 1.
fn played(ticks: u32, change: impl FnOnce(&mut MatchSettings)) -> Harness {
    let mut harness = Harness::of_saga(|settings| {
        settings.bots.insert(1, "wander".to_owned());
        change(settings);
    });
    harness.join(None, None);
    harness.advance(ticks);
    harness
}

#[test]
fn a_suspended_match_goes_on_under_the_new_rules_with_its_invites_its_pause_and_its_bot() {
    let mut harness = played(100, |settings| settings.keyframes = Spacing::Never);
    harness.command(Command::Pause).unwrap();
    let tokens = harness.hosted.tokens();
    let units = harness.units(1);
    harness.upgrade_to(saga(2));
    assert_eq!(harness.upgrades(), [(100, 2)]);
    assert_eq!(harness.hosted.phase(), Phase::Paused(None));
    assert_eq!(harness.hosted.tokens(), tokens);
    assert_eq!(harness.units(1), units);

    let player = harness.join_seat(0);
    let transfer = harness.clients[player].transfers()[0];
    assert!(transfer.tick == Tick(100) && matches!(transfer.start, Start::Snapshot(_)));
    harness.command(Command::Resume).unwrap();
    harness.advance(100);
    assert_eq!(*harness.hosted.world().view().resource::<u64>(), 100);
    assert!(!harness.clients[player].relayed().is_empty());
    harness.stop_and_verify_from(100);
    assert_eq!(harness.clients[player].tick(), 200);
}

#[test]
fn a_receipt_that_was_never_delivered_outlives_two_upgrades_and_a_kill_after_each() {
    let mut harness = played(10, |_| {});
    harness.give_unanswered_order();
    harness.advance(20);
    harness.upgrade_to(saga(2));
    harness.restart(seconds(1));
    harness.restart_as(saga(3));
    harness.command(Command::Resume).unwrap();
    harness.advance(20);
    harness.restart(seconds(1));
    assert_eq!(harness.upgrades(), [(30, 2), (30, 3)]);
    assert_eq!(harness.kept_receipts(), [Some(Tick(11))]);
    harness.stop_and_verify_from(30);
}

#[test]
fn a_checkpoint_from_before_an_upgrade_is_passed_over() {
    let mut harness = played(300, |settings| settings.checkpoint_work = 1);
    assert!(harness.disk.checkpoint.is_some());
    harness.advance(20);
    harness.upgrade_to(saga(2));
    harness.command(Command::Resume).unwrap();
    harness.advance(20);
    let hash = harness.hosted.world().hash();
    harness.restart(seconds(1));
    assert_eq!(harness.disk.resumed_from, Some(Tick(320)));
    assert_eq!(harness.hosted.world().hash(), hash);
}

#[test]
fn a_crash_after_any_write_of_an_upgrade_leaves_a_match_that_resumes_alike() {
    for mut harness in [Harness::of_saga(|_| {}), played(50, |_| {})] {
        harness.command(Command::Suspend).unwrap();
        let mut upgraded = harness
            .disk
            .clone()
            .resume(harness.now, &saga(2), 1)
            .unwrap();
        let outputs = iter::from_fn(|| upgraded.poll_output());
        let writes = Vec::from_iter(outputs.filter_map(|output| match output {
            Output::Store(write) => Some(write),
            _ => None,
        }));
        assert!(writes.len() >= 3);
        for write in writes {
            harness.disk.store(write);
            let again = harness.disk.clone().resume(harness.now, &saga(2), 2);
            assert_eq!(again.unwrap().world().hash(), upgraded.world().hash());
        }
    }
}

#[test]
fn an_upgrade_that_a_power_cut_has_torn_is_made_again() {
    let mut harness = played(50, |_| {});
    harness.upgrade_to(saga(2));
    harness
        .disk
        .journal
        .cut(harness.disk.journal.bytes.len() - 9);
    harness.restart(seconds(1));
    assert_eq!(harness.upgrades(), [(50, 2)]);
    harness.stop_and_verify_from(50);
}

#[test]
fn a_lobby_gets_a_journal_of_the_new_rules_alone() {
    let mut harness = Harness::of_saga(|_| {});
    let first = harness.join(None, None);
    harness.request(first, Request::Name("blue".parse().unwrap()));
    harness.restart_as(saga(2));
    let reader = Reader::open(&harness.disk.journal.bytes[..]).unwrap();
    assert_eq!(reader.header().rules, Rules::of(&harness.game));
    assert_eq!(harness.hosted.phase(), Phase::Lobby);
    assert_eq!(harness.view(0).name.as_str(), "blue");

    let clients = [0, 1].map(|player| harness.join_seat(player));
    harness.advance(40);
    harness.stop_and_agree(&clients);
}

#[test]
fn a_match_that_has_started_and_has_no_turn_keeps_its_seats_and_chat_in_the_new_journal() {
    let mut harness = Harness::of_saga(|_| {}).started();
    harness.request(0, Request::Chat(Audience::All, "hello".parse().unwrap()));
    let before = harness.disk.records();
    assert!(matches!(before[1..], [Record::Seats(_), Record::Chat(_)]));
    harness.upgrade_to(saga(2));
    let after = harness.disk.records();
    assert_eq!(after[0], Record::Schema(harness.game.schema().clone()));
    assert_eq!(after[1..], before[1..]);
    assert_eq!(harness.hosted.phase(), Phase::Waiting);
}

#[test]
fn a_lobby_that_plays_on_from_another_match_has_its_first_state_migrated() {
    let earlier = played(60, |_| {});
    let world = earlier.hosted.world();
    let state = world.snapshot().encode();
    let copy = World::restore(&saga(1), world.setup().clone(), &Runtime::default(), &state);
    let mut harness = Harness::around(copy.unwrap(), settings(None));
    harness.restart_as(saga(2));
    let clients = [0, 1].map(|player| harness.join_seat(player));
    harness.advance(40);
    assert_eq!((harness.tick(), harness.upgrades()), (100, vec![]));
    harness.stop_and_agree(&clients);
}

#[test]
fn delayed_spectators_see_nothing_until_the_upgrade_is_as_old_as_their_delay() {
    let mut harness = played(100, |settings| settings.spectator_delay = seconds(2));
    let public = harness.status().public_bytes;
    harness.upgrade_to(saga(2));
    assert_eq!(harness.status().public_bytes, public);
    harness.join_seat(0);
    let replica = harness.watch();
    let thin = harness.enter(Mode::Thin, harness.hosted.tokens().spectator);
    harness.advance(59);
    assert_eq!(harness.clients[replica].transfers(), []);
    assert!(harness.views(thin).is_empty());
    assert_eq!(harness.status().public_bytes, public);

    harness.play(11, &[thin]);
    assert_eq!(harness.clients[replica].tick(), 110);
    assert!((100..=110).contains(&harness.last_view(thin).tick.0));
    let told = harness.disk.told_by(harness.status().public_bytes);
    assert_eq!(told, Tick(110));
}

#[test]
fn data_that_the_new_rules_lack_is_reported() {
    let mut harness = Harness::of(saga(2), None).started();
    harness.advance(5);
    harness.upgrade_to(saga(3));
    let upgraded = harness.disk.upgraded.unwrap();
    assert_eq!(upgraded.from, Rules::of(&saga(2)));
    assert!(upgraded.dropped.iter().any(|it| it.name == "days"));
}

#[test]
fn a_match_that_ended_under_the_old_rules_closes_with_its_own_result() {
    let mut harness = played(20, |_| {});
    harness.clients[0].frozen = true;
    harness.command(Command::End).unwrap();
    let before = harness.status();
    let journal = harness.disk.journal.bytes.clone();
    harness.restart_as(saga(2));
    let after = harness.status();
    assert_eq!((after.end, after.hash), (before.end, before.hash));
    assert_eq!(harness.events.last(), Some(&Event::Closed));
    assert!(harness.disk.journal.bytes == journal);
}

#[test]
fn a_killed_match_whose_module_is_missing_is_refused_with_how_to_supply_it() {
    let cause = played(20, |_| {}).refusal_by(&saga(2)).to_string();
    assert!(cause.contains("\"saga\" version 1"), "{cause}");
    assert!(cause.contains("--module"), "{cause}");
}

#[test]
fn a_match_of_a_later_version_is_refused() {
    let mut harness = played(20, |_| {});
    harness.upgrade_to(saga(2));
    let cause = harness.refusal_by(&saga(1)).to_string();
    assert!(cause.contains("newer than this build"), "{cause}");
}

#[test]
fn a_suspended_match_is_upgraded_if_the_schema_has_changed_under_the_same_version() {
    let mut harness = played(40, |_| {});
    harness.upgrade_to(patch(first_version()).build().unwrap());
    assert_eq!(harness.upgrades(), [(40, 1)]);
    harness.join_seat(0);
    harness.advance(40);
    harness.stop_and_verify_from(40);
}

#[test]
fn a_killed_match_is_upgraded_with_its_receipts_if_the_changed_game_still_gives_its_hashes() {
    let mut harness = played(400, |_| {});
    harness.give_unanswered_order();
    harness.advance(300);
    harness.restart_as(first_version().order::<Point>().build().unwrap());
    assert_eq!(harness.upgrades(), [(700, 1)]);
    assert_eq!(harness.kept_receipts(), [Some(Tick(401))]);
    harness.advance(10);
    harness.stop_and_agree(&[]);
}

#[test]
fn a_killed_match_is_played_by_the_old_rules_only_from_its_checkpoint() {
    let mut harness = played(10, |settings| {
        settings.keyframes = Spacing::Never;
        settings.checkpoint_work = 1;
    });
    harness.give_unanswered_order();
    harness.advance(310);
    let steps = Arc::new(AtomicU32::new(0));
    let counted = steps.clone();
    let count = System::new("count", phalanx_sim::Phase::Script, move |_, _| {
        counted.fetch_add(1, Relaxed);
    });
    let changed = first_version().order::<Point>().system(count);
    harness.restart_as(changed.build().unwrap());
    assert_eq!(harness.upgrades(), [(320, 1)]);
    assert_eq!(steps.load(Relaxed), 20);
    assert_eq!(harness.kept_receipts(), [Some(Tick(11))]);
}

#[test]
fn a_game_that_plays_otherwise_under_the_same_version_goes_on_only_from_a_suspension() {
    let mut harness = played(40, |_| {});
    for changed in [retuned(), patch(first_version()).build().unwrap()] {
        let cause = harness.refusal_by(&changed).to_string();
        assert!(cause.contains("raise its version"), "{cause}");
    }
    let hash = harness.hosted.world().hash();
    harness.upgrade_to(retuned());
    assert_eq!(harness.hosted.world().hash(), hash);
    assert!(
        harness.disk.upgraded.is_some(),
        "its files are to be copied"
    );
    harness.join_seat(0);
    harness.advance(20);
    harness.restart(seconds(1));
    assert_eq!(harness.tick(), 60);
    harness.stop_and_verify_from(40);
}
