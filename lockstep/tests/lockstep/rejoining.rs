//! Coming late, coming back, and falling behind.

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::{LAG_TIME, SNAPSHOTS, STALL_TIME, TURN_WINDOW_BYTES};
use phalanx_lockstep::{Cause, Event};
use phalanx_protocol::limits::{CHUNK_BYTES, CHUNK_WINDOW_BYTES};
use phalanx_protocol::{ClientMessage, Dismissal, Receipt, Report, ServerMessage, Start};
use phalanx_sim::{Entity, Tick};

use crate::harness::{Harness, seconds};

fn applied(sequence: u32, tick: u32) -> Receipt {
    let outcome = Ok(Tick(tick));
    Receipt { sequence, outcome }
}

#[test]
fn a_short_absence_is_made_up_by_turns_and_a_long_one_by_a_snapshot_of_the_present() {
    for (away, by_turns) in [(LAG_TIME, true), (LAG_TIME + seconds(1), false)] {
        let mut harness = Harness::new(None);
        let stays = harness.join(Some("wander"), None);
        let leaves = harness.join(None, None);
        harness.advance(100);
        harness.disconnect(leaves);
        harness.wait(away);
        let back = harness.reconnect(leaves);
        let [transfer] = harness.clients[back].transfers()[..] else {
            panic!("{:?}", harness.clients[back].transfers());
        };
        assert_eq!(
            (transfer.start == Start::Held, transfer.setup_bytes),
            (by_turns, 0)
        );
        assert_eq!(transfer.tick.0, if by_turns { 100 } else { harness.tick() });
        assert_eq!(harness.clients[back].tick(), harness.tick());
        harness.stop_and_agree(&[stays, back]);
    }
}

#[test]
fn across_a_reconnection_each_order_applies_once_whichever_message_was_lost() {
    let mut harness = Harness::new(Some(20)).started();
    let stop = harness.game.order(harness.units(0), &Stop::default());
    harness.clients[0].frozen = true;
    // Its receipt is lost; it waits for a turn; it is lost itself.
    harness.order_by_replica(0, &stop);
    harness.advance(1);
    harness.order_by_replica(0, &stop);
    harness.disconnect(0);
    harness.order_by_replica(0, &stop);
    let back = harness.reconnect(0);
    harness.advance(u32::MAX);
    assert_eq!(harness.clients[1].relayed(), [(0, 0), (0, 1), (0, 2)]);
    assert_eq!(
        harness.clients[back].replica_receipts(),
        [applied(0, 1), applied(1, 2), applied(2, 2)]
    );
}

#[test]
fn a_player_who_returns_after_the_end_learns_it_and_the_truth_about_its_orders() {
    let mut harness = Harness::new(Some(20)).started();
    harness.clients[0].frozen = true;
    harness.order_by_replica(0, &harness.game.order(harness.units(0), &Stop::default()));
    harness.disconnect(0);
    harness.wait(seconds(10));
    let back = harness.reconnect(0);
    assert_eq!(harness.clients[back].replica_receipts(), [applied(0, 1)]);
    harness.assert_all_agree(&[back, 1]);
    assert_eq!(harness.events.last(), Some(&Event::Closed));
}

#[test]
fn a_frozen_replica_catches_up_or_gets_a_snapshot_or_is_dropped_and_returns() {
    for (time, rounds) in [
        (LAG_TIME / 2, 1),
        (LAG_TIME * 3 / 2, 2),
        (STALL_TIME * 2, 1),
    ] {
        let mut harness = Harness::new(None).started();
        harness.advance(10);
        harness.clients[1].frozen = true;
        harness.wait(time);
        assert_eq!(harness.clients[0].tick(), harness.tick());
        // It has simulated nothing when it first reports again.
        let report = Report {
            round: 1,
            ..Report::default()
        };
        harness.send(1, ClientMessage::Report(report));
        harness.clients[1].frozen = false;
        harness.run_until_idle();
        assert_eq!(harness.clients[1].transfers().len(), rounds);
        let is_dropped = harness.clients[1].dismissal() == Some(&Dismissal::Stalled);
        assert_eq!(is_dropped, time > STALL_TIME);
        let client = if is_dropped { harness.reconnect(1) } else { 1 };
        harness.stop_and_agree(&[0, client]);
    }
}

#[test]
fn a_joiner_that_advances_however_slowly_stays_and_one_that_only_talks_is_dropped() {
    for advances in [true, false] {
        let mut harness = Harness::new(None).started();
        harness.advance(10);
        let joiner = harness.send_hello(harness.hosted.tokens().spectator);
        for step in 1..=5 {
            harness.wait(STALL_TIME / 2);
            let report = Report {
                round: 1,
                loaded: if advances { step } else { 1 },
                ..Report::default()
            };
            harness.send(joiner, ClientMessage::Report(report));
        }
        assert_eq!(
            harness.clients[joiner].dismissal(),
            (!advances).then_some(&Dismissal::Stalled)
        );
        assert_eq!(harness.clients[joiner].transfers().len(), 1);
    }
}

#[test]
fn the_status_tells_a_bad_network_from_a_slow_processor() {
    for (received, cause) in [(3, Cause::Network), (58, Cause::Processor)] {
        let mut harness = Harness::new(None);
        let client = harness.seat();
        let _ = harness.join(None, None);
        harness.advance(60);
        let report = Report {
            round: 1,
            loaded: harness.clients[client].transfers()[0].bytes(),
            received: Tick(received),
            ..Report::default()
        };
        harness.send(client, ClientMessage::Report(report));
        let [slow, healthy] = &harness.status().clients[..] else {
            panic!("{:?}", harness.status());
        };
        assert_eq!(
            (slow.behind, slow.cause, healthy.cause),
            (60, Some(cause), None)
        );
    }
}

#[test]
fn a_client_that_reports_nothing_is_sent_only_a_window_of_turns() {
    let mut harness = Harness::custom(8, |_| {});
    let clients = [(); 8].map(|()| harness.seat());
    let scattered = (0..150_000).filter_map(|index| Entity::from_id(index * 200));
    let large = harness.game.order(scattered, &Stop::default());
    for client in clients {
        harness.order(client, 0, &large);
        harness.advance(1);
    }
    let orders = harness.clients[0].relayed().len() as u64;
    assert_eq!(orders, TURN_WINDOW_BYTES.div_ceil(large.len() as u64));
    assert!(orders < 8);
}

#[test]
fn a_seat_gets_only_so_many_snapshots_and_a_refused_login_displaces_nobody() {
    let mut harness = Harness::new(None).started();
    harness.advance(10);
    let token = harness.seat_token(0);
    let logins: Vec<_> = (0..SNAPSHOTS.burst + 1)
        .map(|_| harness.send_hello(token))
        .collect();
    let is_busy = |client: usize| {
        matches!(
            harness.clients[client].dismissal(),
            Some(Dismissal::Busy(_))
        )
    };
    assert!(!is_busy(logins[0]) && is_busy(logins[SNAPSHOTS.burst as usize]));
    assert!(harness.view(0).connected);
    harness.wait(SNAPSHOTS.every);
    let later = harness.send_hello(token);
    assert!(matches!(
        harness.clients[later].received[0],
        ServerMessage::Welcome(_)
    ));
}

#[test]
fn a_crowd_of_joiners_shares_one_snapshot_a_second() {
    let mut harness = Harness::new(None).started();
    harness.advance(100);
    let mut ticks = Vec::new();
    for _ in 0..60 {
        let joiner = harness.send_hello(harness.hosted.tokens().spectator);
        ticks.push(harness.clients[joiner].transfers()[0].tick.0);
        harness.advance(1);
    }
    ticks.dedup();
    assert_eq!(ticks, [100, 131]);
}

#[test]
fn snapshots_come_in_windows_and_at_their_limit_spectators_give_way_and_players_share() {
    let mut setup = crate::harness::setup();
    let mut settings = crate::harness::settings(None);
    setup.map = phalanx_sim::setup::Map::open(1024, 1024, phalanx_sim::Fx::ONE).unwrap();
    setup.players = 4;
    setup.tick_rate = 1;
    settings.snapshot_bytes = 1;
    setup.kinds[0].speed = phalanx_sim::Fx::ONE;
    let army = &mut setup.spawns[0];
    army.count = 120_000;
    army.spread = Some(phalanx_sim::Fx::int(2000));
    let mut harness = Harness::with(phalanx_game::standard(), setup, settings);
    harness.command(phalanx_lockstep::Command::Start).unwrap();
    let spectator = harness.hosted.tokens().spectator;
    let open = harness.open_token();
    let loaders = [open, spectator, open, open, open].map(|token| {
        harness.advance(2);
        harness.send_hello(token)
    });

    let ticks = loaders.map(|client| harness.clients[client].transfers()[0].tick.0);
    assert_eq!(ticks, [2, 4, 6, 8, 8]);
    let closed = loaders.map(|client| harness.clients[client].closed);
    assert_eq!(closed, [false, true, false, false, false]);
    let chunks = harness.clients[0]
        .received
        .iter()
        .map(|message| match message {
            ServerMessage::Chunk { bytes, .. } => bytes.len(),
            _ => 0,
        });
    let window = CHUNK_WINDOW_BYTES..CHUNK_WINDOW_BYTES + CHUNK_BYTES;
    assert!(window.contains(&chunks.sum::<usize>()));
}
