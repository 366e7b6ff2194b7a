//! Coming late, coming back, and falling behind.

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::{LAG_TIME, SNAPSHOTS, STALL_TIME, TURN_WINDOW_BYTES};
use phalanx_lockstep::{Cause, Event};
use phalanx_protocol::limits::{CHUNK_BYTES, CHUNK_WINDOW_BYTES};
use phalanx_protocol::{ClientMessage, Dismissal, Receipt, Report, ServerMessage, Start};
use phalanx_sim::{Entity, Tick};

use crate::table::{Table, seconds};

fn applied(sequence: u32, tick: u32) -> Receipt {
    let outcome = Ok(Tick(tick));
    Receipt { sequence, outcome }
}

#[test]
fn a_short_absence_is_made_up_by_turns_and_a_long_one_by_a_snapshot_of_the_present() {
    for (away, by_turns) in [(LAG_TIME, true), (LAG_TIME + seconds(1), false)] {
        let mut table = Table::new(None);
        let stays = table.join(Some("wander"), None);
        let leaves = table.join(None, None);
        table.advance(100);
        table.disconnect(leaves);
        table.wait(away);
        let back = table.redial(leaves);
        let [transfer] = table.peers[back].transfers()[..] else {
            panic!("{:?}", table.peers[back].transfers());
        };
        assert_eq!(
            (transfer.start == Start::Held, transfer.setup_bytes),
            (by_turns, 0)
        );
        assert_eq!(transfer.tick.0, if by_turns { 100 } else { table.tick() });
        assert_eq!(table.peers[back].tick(), table.tick());
        table.stop_and_agree(&[stays, back]);
    }
}

#[test]
fn across_a_reconnection_each_order_applies_once_whichever_message_was_lost() {
    let mut table = Table::new(Some(20)).started();
    let stop = table.game.order(table.units(0), &Stop::default());
    table.peers[0].frozen = true;
    // Its receipt is lost; it waits for a turn; it is lost itself.
    table.give(0, &stop);
    table.advance(1);
    table.give(0, &stop);
    table.disconnect(0);
    table.give(0, &stop);
    let back = table.redial(0);
    table.advance(u32::MAX);
    assert_eq!(table.peers[1].relayed(), [(0, 0), (0, 1), (0, 2)]);
    assert_eq!(
        table.peers[back].learnt(),
        [applied(0, 1), applied(1, 2), applied(2, 2)]
    );
}

#[test]
fn a_player_who_returns_after_the_end_learns_it_and_the_truth_about_its_orders() {
    let mut table = Table::new(Some(20)).started();
    table.peers[0].frozen = true;
    table.give(0, &table.game.order(table.units(0), &Stop::default()));
    table.disconnect(0);
    table.wait(seconds(10));
    let back = table.redial(0);
    assert_eq!(table.peers[back].learnt(), [applied(0, 1)]);
    table.assert_all_agree(&[back, 1]);
    assert_eq!(table.events.last(), Some(&Event::Closed));
}

#[test]
fn a_frozen_replica_catches_up_or_gets_a_snapshot_or_is_dropped_and_returns() {
    for (time, rounds) in [
        (LAG_TIME / 2, 1),
        (LAG_TIME * 3 / 2, 2),
        (STALL_TIME * 2, 1),
    ] {
        let mut table = Table::new(None).started();
        table.advance(10);
        table.peers[1].frozen = true;
        table.wait(time);
        assert_eq!(table.peers[0].tick(), table.tick());
        // It has simulated nothing when it first reports again.
        let report = Report {
            round: 1,
            ..Report::default()
        };
        table.say(1, ClientMessage::Report(report));
        table.peers[1].frozen = false;
        table.settle();
        assert_eq!(table.peers[1].transfers().len(), rounds);
        let is_dropped = table.peers[1].dismissal() == Some(&Dismissal::Stalled);
        assert_eq!(is_dropped, time > STALL_TIME);
        let client = if is_dropped { table.redial(1) } else { 1 };
        table.stop_and_agree(&[0, client]);
    }
}

#[test]
fn a_joiner_that_advances_however_slowly_stays_and_one_that_only_talks_is_dropped() {
    for advances in [true, false] {
        let mut table = Table::new(None).started();
        table.advance(10);
        let joiner = table.greet(table.hosted.tokens().spectator);
        for step in 1..=5 {
            table.wait(STALL_TIME / 2);
            let report = Report {
                round: 1,
                loaded: if advances { step } else { 1 },
                ..Report::default()
            };
            table.say(joiner, ClientMessage::Report(report));
        }
        assert_eq!(
            table.peers[joiner].dismissal(),
            (!advances).then_some(&Dismissal::Stalled)
        );
        assert_eq!(table.peers[joiner].transfers().len(), 1);
    }
}

#[test]
fn the_status_tells_a_bad_network_from_a_slow_processor() {
    for (received, cause) in [(3, Cause::Network), (58, Cause::Processor)] {
        let mut table = Table::new(None);
        let client = table.seat();
        let _ = table.join(None, None);
        table.advance(60);
        let report = Report {
            round: 1,
            loaded: table.peers[client].transfers()[0].bytes(),
            received: Tick(received),
            ..Report::default()
        };
        table.say(client, ClientMessage::Report(report));
        let [slow, healthy] = &table.status().clients[..] else {
            panic!("{:?}", table.status());
        };
        assert_eq!(
            (slow.behind, slow.cause, healthy.cause),
            (60, Some(cause), None)
        );
    }
}

#[test]
fn a_client_that_reports_nothing_is_sent_only_a_window_of_turns() {
    let mut table = Table::custom(8, |_| {});
    let clients = [(); 8].map(|()| table.seat());
    let scattered = (0..150_000).filter_map(|index| Entity::from_id(index * 200));
    let large = table.game.order(scattered, &Stop::default());
    for client in clients {
        table.order(client, 0, &large);
        table.advance(1);
    }
    let orders = table.peers[0].relayed().len() as u64;
    assert_eq!(orders, TURN_WINDOW_BYTES.div_ceil(large.len() as u64));
    assert!(orders < 8);
}

#[test]
fn a_seat_gets_only_so_many_snapshots_and_a_refused_login_displaces_nobody() {
    let mut table = Table::new(None).started();
    table.advance(10);
    let token = table.seat_token(0);
    let logins: Vec<_> = (0..SNAPSHOTS.burst + 1)
        .map(|_| table.greet(token))
        .collect();
    let is_busy =
        |client: usize| matches!(table.peers[client].dismissal(), Some(Dismissal::Busy(_)));
    assert!(!is_busy(logins[0]) && is_busy(logins[SNAPSHOTS.burst as usize]));
    assert!(table.view(0).connected);
    table.wait(SNAPSHOTS.every);
    let later = table.greet(token);
    assert!(matches!(
        table.peers[later].received[0],
        ServerMessage::Welcome(_)
    ));
}

#[test]
fn a_crowd_of_joiners_shares_one_snapshot_a_second() {
    let mut table = Table::new(None).started();
    table.advance(100);
    let mut ticks = Vec::new();
    for _ in 0..60 {
        let joiner = table.greet(table.hosted.tokens().spectator);
        ticks.push(table.peers[joiner].transfers()[0].tick.0);
        table.advance(1);
    }
    ticks.dedup();
    assert_eq!(ticks, [100, 131]);
}

#[test]
fn snapshots_come_in_windows_and_at_their_limit_spectators_give_way_and_players_share() {
    let mut setup = crate::table::setup();
    let mut settings = crate::table::settings(None);
    setup.map = phalanx_sim::setup::Map::open(1024, 1024, phalanx_sim::Fx::ONE).unwrap();
    setup.players = 4;
    setup.tick_rate = 1;
    settings.snapshot_bytes = 1;
    setup.kinds[0].speed = phalanx_sim::Fx::ONE;
    let army = &mut setup.spawns[0];
    army.count = 120_000;
    army.spread = Some(phalanx_sim::Fx::int(2000));
    let mut table = Table::with(phalanx_game::standard(), setup, settings);
    table.command(phalanx_lockstep::Command::Start).unwrap();
    let spectator = table.hosted.tokens().spectator;
    let open = table.open_token();
    let loaders = [open, spectator, open, open, open].map(|token| {
        table.advance(2);
        table.greet(token)
    });

    let ticks = loaders.map(|client| table.peers[client].transfers()[0].tick.0);
    assert_eq!(ticks, [2, 4, 6, 8, 8]);
    let closed = loaders.map(|client| table.peers[client].closed);
    assert_eq!(closed, [false, true, false, false, false]);
    let chunks = table.peers[0].received.iter().map(|message| match message {
        ServerMessage::Chunk { bytes, .. } => bytes.len(),
        _ => 0,
    });
    let window = CHUNK_WINDOW_BYTES..CHUNK_WINDOW_BYTES + CHUNK_BYTES;
    assert!(window.contains(&chunks.sum::<usize>()));
}
