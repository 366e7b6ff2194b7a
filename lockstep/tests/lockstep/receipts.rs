//! The sender of an order, and nobody else, learns once what became of it.

use phalanx_protocol::limits::{REASON_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_protocol::{Receipt, Refusal};
use phalanx_sim::Tick;

use crate::harness::Harness;
use phalanx_testkit::race::{self, Foul, Point};

fn started(ticks: u32) -> Harness {
    let mut harness = Harness::of(race::game(), Some(ticks));
    harness.join(None, None);
    harness.join(None, None);
    harness
}

fn applied(sequence: u32, tick: u32) -> Receipt {
    Receipt {
        sequence,
        outcome: Ok(Tick(tick)),
    }
}

fn rejected(sequence: u32, tick: u32, cause: &str) -> Receipt {
    let tick = Tick(tick);
    let cause = cause.to_owned();
    Receipt::refused(sequence, Refusal::Rejected { tick, cause })
}

#[test]
fn each_seat_learns_of_its_own_orders_at_which_tick_they_applied_or_why_not() {
    let mut harness = started(9);
    let point = harness.game.order([], &Point);
    let foul = |text: &str| race::game().order([], &Foul(text.to_owned()));
    harness.order_by_replica(0, &point);
    harness.order_by_replica(0, &foul("offside"));
    harness.order_by_replica(1, &foul(&"a".repeat(2 * REASON_BYTES)));
    harness.advance(4);
    harness.order_by_replica(1, &point);
    harness.advance(u32::MAX);

    let expected = [
        [applied(0, 1), rejected(1, 1, "offside")],
        [rejected(0, 1, &"a".repeat(REASON_BYTES)), applied(1, 5)],
    ];
    for (peer, expected) in harness.clients.iter().zip(expected) {
        assert_eq!(peer.receipts(), expected, "on the wire");
        assert_eq!(peer.replica_receipts(), expected, "from the replica");
    }
}

#[test]
fn a_full_queue_and_the_end_leave_no_order_without_a_receipt_and_none_with_two() {
    let mut harness = started(150);
    let foul = harness.game.order([], &Foul(String::new()));
    let queue = SEAT_QUEUE_ORDERS as u32;
    (0..=queue).for_each(|_| harness.order_by_replica(0, &foul));
    harness.advance(150);
    // One waits at the server when the match ends, and one crosses the end on the wire.
    harness.order_by_replica(0, &foul);
    harness.clients[0].frozen = true;
    harness.advance(1);
    harness.order_by_replica(0, &foul);
    harness.clients[0].frozen = false;
    harness.run_until_idle();

    let mut expected = vec![Receipt::refused(queue, Refusal::QueueFull)];
    for turn in harness.clients[1].turns() {
        let first = expected.len() as u32 - 1;
        let sequences = (first..).take(turn.entries.len());
        expected.extend(sequences.map(|sequence| rejected(sequence, turn.tick.0, "")));
    }
    expected.extend([1, 2].map(|late| Receipt::refused(queue + late, Refusal::MatchOver)));
    assert_eq!(expected.len() as u32, queue + 3);
    assert_eq!(harness.clients[0].receipts(), expected, "on the wire");
    assert_eq!(
        harness.clients[0].replica_receipts(),
        expected,
        "from the replica"
    );
    assert!(
        harness.clients[0]
            .replica
            .as_mut()
            .unwrap()
            .order(foul)
            .is_err()
    );
}

#[test]
fn a_replica_answers_an_order_that_the_server_never_saw_when_the_match_ends() {
    let mut harness = started(1);
    harness.advance(1);
    let point = harness.game.order([], &Point);
    let replica = harness.clients[0].replica.as_mut().unwrap();
    replica.order(point).unwrap();
    assert!(replica.poll_transmit().is_some());
    harness.advance(u32::MAX);
    assert_eq!(
        harness.clients[0].replica_receipts(),
        [Receipt::refused(0, Refusal::MatchOver)]
    );
}
