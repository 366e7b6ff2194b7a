//! A match ends on the tick of its verdict, and a replica takes no other result.

use phalanx_client::ClientError;
use phalanx_lockstep::Command;
use phalanx_protocol::limits::REASON_BYTES;
use phalanx_protocol::{End, EndReason, ServerMessage, Turn};
use phalanx_sim::{Game, PlayerId, Tick, Verdict};

use crate::harness::Harness;
use phalanx_testkit::race;

fn decided_at_tick_31(tick_limit: Option<u32>) -> Harness {
    let mut harness = Harness::of(race::game(), tick_limit);
    harness.join(None, None);
    harness.join(Some("rush"), None);
    harness.advance(31);
    harness
}

fn verdict(winner: u16) -> Verdict {
    Verdict::new([PlayerId(winner)], race::REASON).with_scores([0, 3])
}

#[test]
fn a_verdict_ends_the_match_and_outranks_every_other_reason() {
    for (limit, stopped) in [
        (None, false),
        (Some(99), false),
        (Some(31), false),
        (None, true),
    ] {
        let mut harness = decided_at_tick_31(limit);
        if stopped {
            harness.command(Command::End).unwrap();
        }
        harness.advance(100);
        let end = harness.hosted.end().unwrap();
        assert_eq!((end.tick, end.verdict()), (Tick(31), Some(&verdict(1))));
        harness.assert_all_agree(&[0, 1]);
    }
}

#[test]
fn a_replica_refuses_another_result_and_a_turn_after_the_verdict() {
    for reason in [
        Some(EndReason::Verdict(verdict(0))),
        Some(EndReason::TickLimit),
        None,
    ] {
        let mut harness = decided_at_tick_31(None);
        let world = harness.hosted.world();
        let tick = world.tick();
        let hash = world.hash();
        let message = match reason {
            Some(reason) => ServerMessage::End(End { tick, hash, reason }),
            None => ServerMessage::Turn(Turn::after(world, Vec::new()).into()),
        };
        harness.clients[0].in_flight.push_back(message);
        harness.run_until_idle();
        let error = harness.clients[0].failure.as_ref().unwrap();
        assert!(matches!(error, ClientError::Verdict(_)), "{error}");
        assert_eq!(error.first_bad_tick(), Some(Tick(31)));
        assert_eq!(
            (
                harness.clients[0].tick(),
                harness.clients[0].replica().end()
            ),
            (31, None)
        );
    }
}

#[test]
fn a_verdict_beyond_the_limits_is_cut_alike_everywhere_even_at_tick_0() {
    let game = Game::builder("wordy", 1)
        .verdict(|_| Some(Verdict::new([], &"€".repeat(REASON_BYTES)).with_scores(0..999)));
    let mut harness = Harness::of(game.build().unwrap(), None);
    let clients = [harness.join(None, None), harness.join(None, None)];
    harness.advance(100);
    harness.assert_all_agree(&clients);
    let end = harness.hosted.end().unwrap();
    assert_eq!(
        (end.tick, &end.verdict().unwrap().reason),
        (Tick(0), &"€".repeat(REASON_BYTES / 3))
    );
}
