//! A match ends on the tick of its verdict, and a replica takes no other result.

use phalanx_client::ClientError;
use phalanx_lockstep::Command;
use phalanx_protocol::limits::REASON_BYTES;
use phalanx_protocol::{End, EndReason, ServerMessage, Turn};
use phalanx_sim::{Game, PlayerId, Tick, Verdict};

use crate::table::Table;
use phalanx_testkit::race;

fn decided_at_tick_31(tick_limit: Option<u32>) -> Table {
    let mut table = Table::of(race::game(), tick_limit);
    table.join(None, None);
    table.join(Some("rush"), None);
    table.advance(31);
    table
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
        let mut table = decided_at_tick_31(limit);
        if stopped {
            table.command(Command::End).unwrap();
        }
        table.advance(100);
        let end = table.hosted.end().unwrap();
        assert_eq!((end.tick, end.verdict()), (Tick(31), Some(&verdict(1))));
        table.assert_all_agree(&[0, 1]);
    }
}

#[test]
fn a_replica_refuses_another_result_and_a_turn_after_the_verdict() {
    for reason in [
        Some(EndReason::Verdict(verdict(0))),
        Some(EndReason::TickLimit),
        None,
    ] {
        let mut table = decided_at_tick_31(None);
        let world = table.hosted.world();
        let tick = world.tick();
        let hash = world.hash();
        let message = match reason {
            Some(reason) => ServerMessage::End(End { tick, hash, reason }),
            None => ServerMessage::Turn(Turn::after(world, Vec::new()).into()),
        };
        table.peers[0].on_the_way.push_back(message);
        table.settle();
        let error = table.peers[0].failure.as_ref().unwrap();
        assert!(matches!(error, ClientError::Verdict(_)), "{error}");
        assert_eq!(error.first_bad_tick(), Some(Tick(31)));
        assert_eq!(
            (table.peers[0].tick(), table.peers[0].replica().end()),
            (31, None)
        );
    }
}

#[test]
fn a_verdict_beyond_the_limits_is_cut_alike_everywhere_even_at_tick_0() {
    let game = Game::builder("wordy", 1)
        .verdict(|_| Some(Verdict::new([], &"€".repeat(REASON_BYTES)).with_scores(0..999)));
    let mut table = Table::of(game.build().unwrap(), None);
    let clients = [table.join(None, None), table.join(None, None)];
    table.advance(100);
    table.assert_all_agree(&clients);
    let end = table.hosted.end().unwrap();
    assert_eq!(
        (end.tick, &end.verdict().unwrap().reason),
        (Tick(0), &"€".repeat(REASON_BYTES / 3))
    );
}
