//! Every hash of every replica is compared, and a wrong one is diagnosed and repaired.

use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_client::{ClientError, Event};
use phalanx_lockstep::limits::{
    REPAIRS, SPECTATOR_DIAGNOSES, SPECTATOR_REPAIRS, UPLOAD_BYTES, UPLOAD_STALL_TIME,
};
use phalanx_protocol::limits::CHUNK_BYTES;
use phalanx_protocol::{ClientMessage, Dismissal, End, EndReason, Report, ServerMessage, Turn};
use phalanx_sim::{Game, Phase, PlayerId, State, StateHash, System, Tick};

use crate::table::{Table, seconds};

/// The player and the tick of each desync.
fn desyncs(table: &Table) -> Vec<(Option<u16>, u32)> {
    let reports = table.desyncs().into_iter();
    reports
        .map(|report| (report.player.map(|player| player.0), report.tick.0))
        .collect()
}

/// Has a client without a replica report a wrong hash for the start of its round.
fn lie(table: &mut Table, client: usize) -> u32 {
    let transfer = *table.peers[client].transfers().last().unwrap();
    let report = Report {
        round: transfer.round,
        loaded: transfer.bytes(),
        first: transfer.tick,
        hashes: vec![StateHash(0)],
        ..Report::default()
    };
    table.say(client, ClientMessage::Report(report));
    transfer.round
}

#[test]
fn two_bots_the_server_and_the_journal_agree() {
    let mut table = Table::new(Some(600));
    let clients = [(); 2].map(|()| table.join(Some("wander"), None));
    table.advance(u32::MAX);
    table.assert_all_agree(&clients);
    let relayed = table.peers[0].relayed();
    assert!(
        relayed.contains(&(0, 0)) && relayed.contains(&(1, 0)),
        "{relayed:?}"
    );
}

#[test]
fn a_corruption_on_any_tick_is_traced_to_its_replica_unit_and_field_once_and_repaired() {
    for wrong in [0, 1, 12, 299, 300, 301, 700] {
        let mut table = Table::new(Some(700));
        let clients = [None, Some(wrong)].map(|corrupt| table.join(Some("wander"), corrupt));
        table.advance(u32::MAX);
        assert_eq!(desyncs(&table), [(Some(1), wrong)]);
        let report = table.desyncs()[0].to_json();
        assert_eq!(report["field"], "position.x", "{report}");
        assert_eq!(report["entity"], table.units(0)[0].id());
        let gap = report["server"].as_f64().unwrap() - report["client"].as_f64().unwrap();
        assert!((0.5e-5..3e-5).contains(&gap.abs()), "{report}");
        assert_eq!(report["differences"].as_array().unwrap().len(), 1);
        table.assert_all_agree(&clients);
        assert_eq!(
            clients.map(|client| table.peers[client].replica().desyncs()),
            [0, 1]
        );
        assert_eq!(table.peers[0].transfers().len(), 1);
    }
}

#[test]
fn a_lagging_replica_stops_at_its_first_wrong_tick_and_is_repaired_in_the_present() {
    let mut table = Table::new(None);
    let clients = [table.join(None, None), table.join(None, Some(12))];
    table.peers[1].frozen = true;
    table.advance(400);
    table.peers[1].frozen = false;
    table.settle();
    assert_eq!(desyncs(&table), [(Some(1), 12)]);
    assert_eq!(table.desyncs()[0].differences.len(), 1);
    let events = &table.peers[1].events;
    assert!(!events.contains(&Event::Tick(Tick(13))) && events.contains(&Event::Loaded(Tick(400))));
    table.stop_and_agree(&clients);
}

#[test]
fn a_client_that_keeps_diverging_is_dropped_with_the_reason_and_a_rare_one_is_not() {
    for (gap, is_dropped) in [(seconds(1), true), (REPAIRS.every, false)] {
        let mut table = Table::new(None);
        let honest = table.join(None, None);
        let liar = table.seat();
        for _ in 0..=REPAIRS.burst {
            table.now += gap;
            lie(&mut table, liar);
        }
        let diverges = matches!(table.peers[liar].dismissal(), Some(Dismissal::Diverges(_)));
        assert_eq!(
            (diverges, table.peers[liar].closed),
            (is_dropped, is_dropped)
        );
        let successor = table.greet(table.seat_token(1));
        assert_eq!(table.peers[successor].closed, is_dropped);
        table.stop_and_agree(&[honest]);
    }
}

#[test]
fn an_upload_that_is_missing_or_no_state_gives_a_report_that_says_so() {
    for (upload, why) in [
        (None, "took too long"),
        (Some(&[][..]), "too large"),
        (Some(&[1, 2, 3]), "no state"),
    ] {
        let mut table = Table::new(None);
        let _ = table.join(None, None);
        let liar = table.seat();
        let round = lie(&mut table, liar);
        let last = true;
        assert_eq!(desyncs(&table), []);
        match upload.map(<[u8]>::to_vec) {
            Some(bytes) => table.say(liar, ClientMessage::Upload { round, last, bytes }),
            None => table.wait(UPLOAD_STALL_TIME + seconds(1)),
        }
        let [report] = table.desyncs()[..] else {
            panic!("{:?}", table.desyncs());
        };
        assert!(
            report.undiagnosed.as_ref().unwrap().contains(why),
            "{report:?}"
        );
    }
}

#[test]
fn an_upload_beyond_its_limit_is_a_violation() {
    let mut table = Table::new(None);
    let liar = table.seat();
    let round = lie(&mut table, liar);
    let last = false;
    for _ in 0..=UPLOAD_BYTES as usize / CHUNK_BYTES {
        assert!(!table.peers[liar].closed);
        let bytes = vec![0; CHUNK_BYTES];
        table.say(liar, ClientMessage::Upload { round, last, bytes });
    }
    assert!(table.peers[liar].has_violated());
}

#[test]
fn lying_spectators_cannot_keep_a_player_from_its_diagnosis() {
    let mut table = Table::new(None);
    table.join(None, None);
    table.join(None, Some(5));
    for _ in 0..40 {
        let liar = table.greet(table.hosted.tokens().spectator);
        lie(&mut table, liar);
    }
    let reported = SPECTATOR_REPAIRS.burst as usize - SPECTATOR_DIAGNOSES;
    assert_eq!(table.desyncs().len(), reported);
    table.advance(10);
    let report = table.desyncs().pop().unwrap();
    assert_eq!(
        (report.player, report.differences.len()),
        (Some(PlayerId(1)), 1)
    );
}

#[test]
fn a_game_that_is_not_deterministic_is_named_as_the_cause() {
    #[derive(Clone, Default, State)]
    struct Calls(u32);
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let count = System::new("count", Phase::Script, |context, _| {
        context.resource_mut::<Calls>().0 = CALLS.fetch_add(1, Ordering::Relaxed);
    });
    let game = Game::builder("leaky", 1).resource::<Calls>("calls");
    let game = game.system(count.writes::<Calls>()).build().unwrap();
    let mut table = Table::of(game, None).started();
    table.advance(2);
    let why = table.desyncs()[0].undiagnosed.as_ref().unwrap();
    assert!(why.contains("not deterministic"), "{why}");
}

#[test]
fn a_report_that_skips_repeats_or_runs_ahead_is_a_violation_and_no_desync() {
    for (turns, reports) in [(5, &[(1, 5)][..]), (5, &[(0, 5), (0, 5)]), (0, &[(0, 1)])] {
        let mut table = Table::new(None);
        let client = table.seat();
        let _ = table.seat();
        let hash = table.hosted.world().hash();
        let loaded = table.peers[0].transfers()[0].bytes();
        table.advance(turns);
        for &(first, received) in reports {
            let report = Report {
                round: 1,
                loaded,
                received: Tick(received),
                first: Tick(first),
                hashes: vec![hash],
                answered: 0,
            };
            table.say(client, ClientMessage::Report(report));
        }
        assert!(table.peers[client].has_violated(), "{reports:?}");
        assert_eq!(desyncs(&table), []);
    }
}

#[test]
fn a_replica_does_not_move_on_a_message_that_is_out_of_place() {
    let mut table = Table::new(None);
    let client = table.join(None, None);
    let now = table.now;
    let hash = table.hosted.world().hash();
    let turn = Turn {
        tick: Tick(2),
        previous_hash: hash,
        entries: Vec::new(),
    };
    let end = End {
        tick: Tick(1),
        hash,
        reason: EndReason::Stopped,
    };
    let peer = &mut table.peers[client];
    let chunk = ServerMessage::Chunk {
        round: 1,
        bytes: vec![0; CHUNK_BYTES],
    };
    for message in [
        ServerMessage::Turn(turn.into()),
        ServerMessage::End(end),
        ServerMessage::Transfer(peer.transfers()[0]),
        peer.received[0].clone(),
        chunk,
    ] {
        let refused = peer.replica().handle_message(now, message);
        assert!(
            matches!(refused, Err(ClientError::Violation(_))),
            "{refused:?}"
        );
    }
    table.settle();
    assert_eq!(
        (
            table.peers[client].tick(),
            table.peers[client].replica().end()
        ),
        (0, None)
    );
}

#[test]
fn nobody_gets_in_while_a_match_waits_only_for_its_last_diagnosis() {
    let mut table = Table::new(None);
    let _ = table.join(None, None);
    let liar = table.seat();
    table.command(phalanx_lockstep::Command::End).unwrap();
    let round = lie(&mut table, liar);
    let last = true;
    let bytes = vec![1];
    table.held_jobs = Some(Vec::new());
    table.say(liar, ClientMessage::Upload { round, last, bytes });
    table.wait(seconds(60));
    let late = table.greet(table.seat_token(1));
    assert_eq!(table.peers[late].dismissal(), Some(&Dismissal::NoMatch));
    assert_ne!(table.events.last(), Some(&phalanx_lockstep::Event::Closed));
    for job in table.held_jobs.take().unwrap() {
        table.hosted.handle_done(table.now, job.run());
    }
    table.settle();
    assert_eq!(table.events.last(), Some(&phalanx_lockstep::Event::Closed));
}
