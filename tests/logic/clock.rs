//! The server's clock rules, and nobody is waited for.

use std::iter;
use std::time::Duration;

use phalanx_protocol::{Dismissal, ServerMessage};
use phalanx_server::limits::LAG_TICKS;
use phalanx_server::{Event, Output};
use phalanx_sim::Tick;

use crate::table::Table;

fn started(tick_limit: Option<u32>) -> Table {
    let mut table = Table::new(tick_limit);
    table.join(None, None);
    table.join(None, None);
    table
}

#[test]
fn three_hundred_ticks_take_exactly_ten_seconds() {
    let mut table = started(None);
    let began = table.now;
    table.advance(300);
    assert_eq!(
        (table.tick(), table.now - began),
        (300, Duration::from_secs(10))
    );
}

#[test]
fn a_turn_is_recorded_then_sent_then_simulated_and_never_early() {
    let mut table = started(None);
    let (hosted, due) = (&mut table.hosted, table.now + Duration::from_secs(1) / 30);
    hosted.handle_timeout(due - Duration::from_nanos(1));
    assert_eq!(hosted.poll_output(), None);

    hosted.handle_timeout(due);
    let outputs: Vec<Output> = iter::from_fn(|| hosted.poll_output()).collect();
    let [Output::RecordTurn(recorded), Output::Send { message, .. }] = &outputs[..] else {
        panic!("{outputs:?}");
    };
    assert_eq!(message, &ServerMessage::Turn(recorded.clone()));
    assert_eq!(
        (hosted.world().tick(), hosted.world().hash()),
        (Tick(0), recorded.previous_hash)
    );
    assert!(hosted.simulate());
    assert_eq!(
        hosted.poll_output(),
        Some(Output::Event(Event::Tick(Tick(1))))
    );
}

#[test]
fn after_a_stall_the_match_says_so_and_neither_skips_nor_bursts() {
    let mut table = started(None);
    let stall = Duration::from_secs(3);
    table.now = table.hosted.poll_timeout().unwrap() + stall;
    let resumed = table.now;
    table.advance(31);
    assert!(table.events.contains(&Event::Late {
        tick: Tick(1),
        by: stall
    }));
    assert_eq!(
        (table.tick(), table.now - resumed),
        (31, Duration::from_secs(1))
    );
}

#[test]
fn a_frozen_replica_catches_up_from_the_very_limit_of_lag() {
    let mut table = started(Some(LAG_TICKS + 5));
    table.peers[1].frozen = true;
    table.advance(LAG_TICKS);
    assert_eq!(table.tick(), LAG_TICKS);
    table.peers[1].frozen = false;
    table.settle();
    table.advance(u32::MAX);
    table.assert_all_agree(&[0, 1]);
}

#[test]
fn a_replica_that_lags_further_is_dropped_and_the_other_plays_on() {
    let mut table = started(Some(LAG_TICKS + 5));
    table.peers[1].frozen = true;
    table.advance(LAG_TICKS + 1);
    table.peers[1].frozen = false;
    table.settle();
    assert_eq!(table.peers[1].dismissal(), Some(&Dismissal::TooSlow));
    table.advance(u32::MAX);
    table.assert_all_agree(&[0]);
}

#[test]
fn a_match_closes_when_all_have_acknowledged_its_end_or_five_seconds_after_it() {
    for (frozen, wait) in [(false, 0), (true, 5)] {
        let mut table = started(Some(10));
        table.peers[1].frozen = frozen;
        table.advance(11);
        assert!(table.hosted.end().is_some());
        let ended = table.now;
        table.advance(u32::MAX);
        assert_eq!(table.now - ended, Duration::from_secs(wait));
        assert_eq!(table.events.last(), Some(&Event::Closed));
        assert!(table.peers.iter().all(|peer| peer.closed));
    }
}
