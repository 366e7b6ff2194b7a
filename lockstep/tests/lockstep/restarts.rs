//! A match goes on from what it stored.

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::RESUME_WAIT;
use phalanx_lockstep::{Command, Event, ResumeError};
use phalanx_protocol::{Dismissal, Phase, Refusal, Request, Start};
use phalanx_sim::Tick;

use crate::harness::{Harness, seconds};
use phalanx_testkit::race;

fn played(ticks: u32) -> Harness {
    let mut harness = Harness::custom(2, |settings| settings.checkpoint_work = 1);
    harness.join(Some("wander"), None);
    harness.join(Some("wander"), None);
    harness.advance(ticks);
    harness
}

#[test]
fn after_a_kill_the_match_waits_for_its_players_and_goes_on_from_its_last_turn() {
    let mut harness = played(400);
    let hash = harness.hosted.world().hash();
    let tokens = harness.hosted.tokens();
    harness.restart(seconds(5));
    assert_eq!(
        (harness.hosted.world().hash(), harness.hosted.tokens()),
        (hash, tokens)
    );
    let first = harness.reconnect(0);
    harness.wait(RESUME_WAIT / 2);
    assert_eq!(
        (harness.hosted.phase(), harness.tick()),
        (Phase::Waiting, 400)
    );
    let second = harness.reconnect(1);
    assert_eq!(harness.clients[second].transfers()[0].start, Start::Held);
    harness.wait(seconds(1));
    assert_eq!(harness.tick(), 430);
    harness.stop_and_agree(&[first, second]);
}

#[test]
fn the_counts_of_a_match_outlast_a_kill() {
    let mut harness = Harness::new(None);
    harness.join(None, None);
    harness.join(None, Some(5));
    harness.order(0, 0, b"no order");
    harness.now += seconds(1);
    harness.wait(seconds(3));
    let counts = |harness: &Harness| {
        let status = harness.status();
        let seat = &status.seats[1];
        let of_the_match = [status.desyncs, status.refused_orders, status.late_ticks];
        (of_the_match, seat.desyncs, seat.last_desync)
    };
    assert_eq!(counts(&harness), ([1, 1, 1], 1, Some(Tick(5))));
    harness.restart(seconds(1));
    assert_eq!(counts(&harness), ([1, 1, 1], 1, Some(Tick(5))));
}

#[test]
fn a_player_who_does_not_return_is_waited_for_only_so_long() {
    let mut harness = played(10);
    harness.restart(seconds(5));
    harness.reconnect(0);
    harness.wait(RESUME_WAIT + seconds(1));
    assert_eq!(harness.tick(), 40);
}

#[test]
fn after_a_power_cut_clients_that_are_ahead_go_back_unblamed_and_learn_what_was_undone() {
    let mut harness = Harness::new(None).started();
    harness.advance(20);
    let synced = harness.disk.journal.bytes.len();
    let order = phalanx_game::orders::Move::to(crate::harness::point(4, 4));
    harness.order_by_replica(0, &harness.game.order(harness.units(0), &order));
    harness.advance(10);
    harness.disk.journal.cut(synced + 3);
    harness.restart(seconds(5));
    let first = harness.reconnect(0);
    assert_eq!(harness.clients[first].tick(), 20);
    assert_eq!(
        harness.clients[first].replica_receipts()[0].outcome,
        Err(Refusal::Undone)
    );
    // The other returns when the server has passed its tick again, with another state.
    harness.wait(RESUME_WAIT + seconds(1));
    let second = harness.reconnect(1);
    harness.stop_and_agree(&[first, second]);
    assert!(harness.desyncs().is_empty());
}

#[test]
fn a_receipt_that_was_never_delivered_outlives_a_checkpoint_and_a_restart() {
    let mut harness = Harness::custom(2, |settings| settings.checkpoint_work = 1).started();
    harness.clients[0].frozen = true;
    harness.order_by_replica(0, &harness.game.order(harness.units(0), &Stop::default()));
    harness.advance(400);
    assert!(harness.disk.checkpoint.is_some());
    harness.restart(seconds(1));
    let back = harness.reconnect(0);
    assert_eq!(
        harness.clients[back].replica_receipts()[0].outcome,
        Ok(Tick(1))
    );
}

#[test]
fn a_checkpoint_spares_the_turns_before_it_and_a_useless_one_is_passed_over() {
    let harness = played(400);
    let resume = |checkpoint: Option<Vec<u8>>, game| {
        let mut disk = harness.disk.clone();
        disk.checkpoint = checkpoint;
        let mut hosted = disk.resume(harness.now, game, 1)?;
        hosted.simulate();
        Ok::<_, ResumeError>(hosted.world().hash())
    };
    let own = harness.disk.checkpoint.clone().unwrap();
    let hash = harness.hosted.world().hash();
    let mut other = Harness::custom(2, |settings| settings.checkpoint_work = 1).started();
    other.advance(400);
    for useless in [
        None,
        Some(own[..own.len() - 1].to_vec()),
        other.disk.checkpoint,
    ] {
        assert_eq!(resume(useless, &harness.game).unwrap(), hash);
    }

    let early = phalanx_sim::System::new("early", phalanx_sim::Phase::Script, |context, _| {
        assert!(
            context.tick() >= Tick(300),
            "a turn before the checkpoint was simulated"
        );
    });
    let picky = phalanx_game::builder("phalanx", 1)
        .system(early)
        .build()
        .unwrap();
    assert_eq!(resume(Some(own), &picky).unwrap(), hash);
}

#[test]
fn damage_before_the_tail_and_another_game_are_refused() {
    let harness = played(20);
    let now = harness.now;
    let game = &harness.game;
    let mut disk = harness.disk.clone();
    assert!(matches!(
        disk.resume(now, &race::game(), 1),
        Err(ResumeError::Journal(_))
    ));
    let middle = disk.journal.bytes.len() - 100;
    disk.journal.bytes[middle..middle + 50].fill(0);
    assert!(matches!(
        disk.resume(now, game, 1),
        Err(ResumeError::Journal(_))
    ));
    let mut disk = harness.disk.clone();
    disk.notes.bytes[0] = b'x';
    assert!(matches!(
        disk.resume(now, game, 1),
        Err(ResumeError::Notes(1))
    ));
}

#[test]
fn a_suspended_lobby_and_an_unacknowledged_end_are_resumed_too() {
    let mut harness = Harness::new(Some(10));
    let first = harness.join(None, None);
    harness.request(first, Request::Name("blue".parse().unwrap()));
    harness.command(Command::Suspend).unwrap();
    assert_eq!(
        harness.clients[first].dismissal(),
        Some(&Dismissal::Suspended)
    );
    assert_eq!(harness.events.last(), Some(&Event::Suspended));
    harness.restart(seconds(5));
    let second = harness.join(None, None);
    let first = harness.reconnect(first);
    assert_eq!(
        harness.clients[second].replica().seats()[0].name.as_str(),
        "blue"
    );

    harness.clients[first].frozen = true;
    harness.advance(11);
    harness.restart(seconds(5));
    assert_eq!(harness.hosted.phase(), Phase::Over);
    let first = harness.reconnect(first);
    harness.assert_all_agree(&[first]);
    assert_eq!(harness.events.last(), Some(&Event::Closed));
}
