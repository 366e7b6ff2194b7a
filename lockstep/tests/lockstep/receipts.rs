//! The sender of an order, and nobody else, learns once what became of it.

use phalanx_protocol::limits::{REASON_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_protocol::{Receipt, Refusal};
use phalanx_sim::Tick;

use crate::table::Table;
use phalanx_testkit::race::{self, Foul, Point};

fn started(ticks: u32) -> Table {
    let mut table = Table::of(race::game(), Some(ticks));
    table.join(None, None);
    table.join(None, None);
    table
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
    let mut table = started(9);
    let point = table.game.order([], &Point);
    let foul = |text: &str| race::game().order([], &Foul(text.to_owned()));
    table.give(0, &point);
    table.give(0, &foul("offside"));
    table.give(1, &foul(&"a".repeat(2 * REASON_BYTES)));
    table.advance(4);
    table.give(1, &point);
    table.advance(u32::MAX);

    let expected = [
        [applied(0, 1), rejected(1, 1, "offside")],
        [rejected(0, 1, &"a".repeat(REASON_BYTES)), applied(1, 5)],
    ];
    for (peer, expected) in table.peers.iter().zip(expected) {
        assert_eq!(peer.receipts(), expected, "on the wire");
        assert_eq!(peer.learnt(), expected, "from the replica");
    }
}

#[test]
fn a_full_queue_and_the_end_leave_no_order_without_a_receipt_and_none_with_two() {
    let mut table = started(150);
    let foul = table.game.order([], &Foul(String::new()));
    let queue = SEAT_QUEUE_ORDERS as u32;
    (0..=queue).for_each(|_| table.give(0, &foul));
    table.advance(150);
    // One waits at the server when the match ends, and one crosses the end on the wire.
    table.give(0, &foul);
    table.peers[0].frozen = true;
    table.advance(1);
    table.give(0, &foul);
    table.peers[0].frozen = false;
    table.settle();

    let mut expected = vec![Receipt::refused(queue, Refusal::QueueFull)];
    for turn in table.peers[1].turns() {
        let first = expected.len() as u32 - 1;
        let sequences = (first..).take(turn.entries.len());
        expected.extend(sequences.map(|sequence| rejected(sequence, turn.tick.0, "")));
    }
    expected.extend([1, 2].map(|late| Receipt::refused(queue + late, Refusal::MatchOver)));
    assert_eq!(expected.len() as u32, queue + 3);
    assert_eq!(table.peers[0].receipts(), expected, "on the wire");
    assert_eq!(table.peers[0].learnt(), expected, "from the replica");
    assert!(
        table.peers[0]
            .replica
            .as_mut()
            .unwrap()
            .order(foul)
            .is_err()
    );
}

#[test]
fn a_replica_answers_an_order_that_the_server_never_saw_when_the_match_ends() {
    let mut table = started(1);
    table.advance(1);
    let point = table.game.order([], &Point);
    let replica = table.peers[0].replica.as_mut().unwrap();
    replica.order(point).unwrap();
    assert!(replica.poll_transmit().is_some());
    table.advance(u32::MAX);
    assert_eq!(
        table.peers[0].learnt(),
        [Receipt::refused(0, Refusal::MatchOver)]
    );
}
