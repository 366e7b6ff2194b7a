//! Every hash of every replica is compared, and a wrong one is diagnosed and repaired.

use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_client::{ClientError, Event};
use phalanx_lockstep::limits::{
    REPAIRS, SPECTATOR_DIAGNOSES, SPECTATOR_REPAIRS, UPLOAD_BYTES, UPLOAD_STALL_TIME,
};
use phalanx_protocol::limits::CHUNK_BYTES;
use phalanx_protocol::{ClientMessage, Dismissal, End, EndReason, Report, ServerMessage, Turn};
use phalanx_sim::{Game, Phase, PlayerId, State, StateHash, System, Tick};

use crate::harness::{Harness, seconds};

/// The player and the tick of each desync.
fn desyncs(harness: &Harness) -> Vec<(Option<u16>, u32)> {
    let reports = harness.desyncs().into_iter();
    reports
        .map(|report| (report.player.map(|player| player.0), report.tick.0))
        .collect()
}

/// Has a client without a replica report a wrong hash for the start of its round.
fn lie(harness: &mut Harness, client: usize) -> u32 {
    let transfer = *harness.clients[client].transfers().last().unwrap();
    let report = Report {
        round: transfer.round,
        loaded: transfer.bytes(),
        first: transfer.tick,
        hashes: vec![StateHash(0)],
        ..Report::default()
    };
    harness.send(client, ClientMessage::Report(report));
    transfer.round
}

#[test]
fn two_bots_the_server_and_the_journal_agree() {
    let mut harness = Harness::new(Some(600));
    let clients = [(); 2].map(|()| harness.join(Some("wander"), None));
    harness.advance(u32::MAX);
    harness.assert_all_agree(&clients);
    let relayed = harness.clients[0].relayed();
    assert!(
        relayed.contains(&(0, 0)) && relayed.contains(&(1, 0)),
        "{relayed:?}"
    );
}

#[test]
fn a_corruption_on_any_tick_is_traced_to_its_replica_unit_and_field_once_and_repaired() {
    for wrong in [0, 1, 12, 299, 300, 301, 700] {
        let mut harness = Harness::new(Some(700));
        let clients = [None, Some(wrong)].map(|corrupt| harness.join(Some("wander"), corrupt));
        harness.advance(u32::MAX);
        assert_eq!(desyncs(&harness), [(Some(1), wrong)]);
        let report = harness.desyncs()[0].to_json();
        assert_eq!(report["field"], "position.x", "{report}");
        assert_eq!(report["entity"], harness.units(0)[0].id());
        let gap = report["server"].as_f64().unwrap() - report["client"].as_f64().unwrap();
        assert!((0.5e-5..3e-5).contains(&gap.abs()), "{report}");
        assert_eq!(report["differences"].as_array().unwrap().len(), 1);
        harness.assert_all_agree(&clients);
        assert_eq!(
            clients.map(|client| harness.clients[client].replica().desyncs()),
            [0, 1]
        );
        assert_eq!(harness.clients[0].transfers().len(), 1);
    }
}

#[test]
fn a_lagging_replica_stops_at_its_first_wrong_tick_and_is_repaired_in_the_present() {
    let mut harness = Harness::new(None);
    let clients = [harness.join(None, None), harness.join(None, Some(12))];
    harness.clients[1].frozen = true;
    harness.advance(400);
    harness.clients[1].frozen = false;
    harness.run_until_idle();
    assert_eq!(desyncs(&harness), [(Some(1), 12)]);
    assert_eq!(harness.desyncs()[0].differences.len(), 1);
    let events = &harness.clients[1].events;
    assert!(!events.contains(&Event::Tick(Tick(13))) && events.contains(&Event::Loaded(Tick(400))));
    harness.stop_and_agree(&clients);
}

#[test]
fn a_client_that_keeps_diverging_is_dropped_with_the_reason_and_a_rare_one_is_not() {
    for (gap, is_dropped) in [(seconds(1), true), (REPAIRS.every, false)] {
        let mut harness = Harness::new(None);
        let honest = harness.join(None, None);
        let liar = harness.seat();
        for _ in 0..=REPAIRS.burst {
            harness.now += gap;
            lie(&mut harness, liar);
        }
        let diverges = matches!(
            harness.clients[liar].dismissal(),
            Some(Dismissal::Diverges(_))
        );
        assert_eq!(
            (diverges, harness.clients[liar].closed),
            (is_dropped, is_dropped)
        );
        let successor = harness.send_hello(harness.seat_token(1));
        assert_eq!(harness.clients[successor].closed, is_dropped);
        harness.stop_and_agree(&[honest]);
    }
}

#[test]
fn an_upload_that_is_missing_or_no_state_gives_a_report_that_says_so() {
    for (upload, why) in [
        (None, "took too long"),
        (Some(&[][..]), "too large"),
        (Some(&[1, 2, 3]), "no state"),
    ] {
        let mut harness = Harness::new(None);
        let _ = harness.join(None, None);
        let liar = harness.seat();
        let round = lie(&mut harness, liar);
        let last = true;
        assert_eq!(desyncs(&harness), []);
        match upload.map(<[u8]>::to_vec) {
            Some(bytes) => harness.send(liar, ClientMessage::Upload { round, last, bytes }),
            None => harness.wait(UPLOAD_STALL_TIME + seconds(1)),
        }
        let [report] = harness.desyncs()[..] else {
            panic!("{:?}", harness.desyncs());
        };
        assert!(
            report.undiagnosed.as_ref().unwrap().contains(why),
            "{report:?}"
        );
    }
}

#[test]
fn an_upload_beyond_its_limit_is_a_violation() {
    let mut harness = Harness::new(None);
    let liar = harness.seat();
    let round = lie(&mut harness, liar);
    let last = false;
    for _ in 0..=UPLOAD_BYTES as usize / CHUNK_BYTES {
        assert!(!harness.clients[liar].closed);
        let bytes = vec![0; CHUNK_BYTES];
        harness.send(liar, ClientMessage::Upload { round, last, bytes });
    }
    assert!(harness.clients[liar].has_violated());
}

#[test]
fn lying_spectators_cannot_keep_a_player_from_its_diagnosis() {
    let mut harness = Harness::new(None);
    harness.join(None, None);
    harness.join(None, Some(5));
    for _ in 0..40 {
        let liar = harness.send_hello(harness.hosted.tokens().spectator);
        lie(&mut harness, liar);
    }
    let reported = SPECTATOR_REPAIRS.burst as usize - SPECTATOR_DIAGNOSES;
    assert_eq!(harness.desyncs().len(), reported);
    harness.advance(10);
    let report = harness.desyncs().pop().unwrap();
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
    let mut harness = Harness::of(game, None).started();
    harness.advance(2);
    let why = harness.desyncs()[0].undiagnosed.as_ref().unwrap();
    assert!(why.contains("not deterministic"), "{why}");
}

#[test]
fn a_report_that_skips_repeats_or_runs_ahead_is_a_violation_and_no_desync() {
    for (turns, reports) in [(5, &[(1, 5)][..]), (5, &[(0, 5), (0, 5)]), (0, &[(0, 1)])] {
        let mut harness = Harness::new(None);
        let client = harness.seat();
        let _ = harness.seat();
        let hash = harness.hosted.world().hash();
        let loaded = harness.clients[0].transfers()[0].bytes();
        harness.advance(turns);
        for &(first, received) in reports {
            let report = Report {
                round: 1,
                loaded,
                received: Tick(received),
                first: Tick(first),
                hashes: vec![hash],
                answered: 0,
            };
            harness.send(client, ClientMessage::Report(report));
        }
        assert!(harness.clients[client].has_violated(), "{reports:?}");
        assert_eq!(desyncs(&harness), []);
    }
}

#[test]
fn a_replica_does_not_move_on_a_message_that_is_out_of_place() {
    let mut harness = Harness::new(None);
    let client = harness.join(None, None);
    let now = harness.now;
    let hash = harness.hosted.world().hash();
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
    let peer = &mut harness.clients[client];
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
    harness.run_until_idle();
    assert_eq!(
        (
            harness.clients[client].tick(),
            harness.clients[client].replica().end()
        ),
        (0, None)
    );
}

#[test]
fn nobody_gets_in_while_a_match_waits_only_for_its_last_diagnosis() {
    let mut harness = Harness::new(None);
    let _ = harness.join(None, None);
    let liar = harness.seat();
    harness.command(phalanx_lockstep::Command::End).unwrap();
    let round = lie(&mut harness, liar);
    let last = true;
    let bytes = vec![1];
    harness.held_jobs = Some(Vec::new());
    harness.send(liar, ClientMessage::Upload { round, last, bytes });
    harness.wait(seconds(60));
    let late = harness.send_hello(harness.seat_token(1));
    assert_eq!(harness.clients[late].dismissal(), Some(&Dismissal::NoMatch));
    assert_ne!(
        harness.events.last(),
        Some(&phalanx_lockstep::Event::Closed)
    );
    for job in harness.held_jobs.take().unwrap() {
        harness.hosted.handle_done(harness.now, job.run());
    }
    harness.run_until_idle();
    assert_eq!(
        harness.events.last(),
        Some(&phalanx_lockstep::Event::Closed)
    );
}
