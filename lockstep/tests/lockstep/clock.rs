//! The server's clock rules, and nobody is waited for.

use std::iter;
use std::time::Duration;

use phalanx_lockstep::{Cause, Event, Output, Store};
use phalanx_protocol::ServerMessage;
use phalanx_sim::Tick;

use crate::table::{Table, seconds};

fn started(tick_limit: Option<u32>) -> Table {
    Table::new(tick_limit).started()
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
fn a_turn_is_stored_then_sent_both_ways_then_simulated_and_never_early() {
    let mut table = started(None);
    let hosted = &mut table.hosted;
    let due = table.now + Duration::from_secs(1) / 30;
    hosted.handle_timeout(due - Duration::from_nanos(1));
    assert!(hosted.poll_output().is_none());

    hosted.handle_timeout(due);
    let outputs: Vec<Output> = iter::from_fn(|| hosted.poll_output()).collect();
    let [
        Output::Store(Store::Journal(_)),
        Output::Send {
            message: ServerMessage::Recent(recent),
            ..
        },
        Output::Send {
            message: ServerMessage::Turn(turn),
            to,
        },
    ] = &outputs[..]
    else {
        panic!("{outputs:?}");
    };
    assert_eq!((&recent[..], to.len()), (std::slice::from_ref(turn), 2));
    assert_eq!(
        (hosted.world().tick(), hosted.world().hash()),
        (Tick(0), turn.previous_hash)
    );
    assert!(hosted.simulate());
    assert!(matches!(
        hosted.poll_output(),
        Some(Output::Event(Event::Tick(Tick(1))))
    ));
}

#[test]
fn datagrams_alone_carry_a_replica_through_three_losses_in_a_row() {
    let mut table = started(None);
    for turn in 1..=40 {
        table.peers[1].frozen = true;
        table.advance(1);
        let arrives = |message: &_| turn % 4 == 0 && matches!(message, ServerMessage::Recent(_));
        table.peers[1].on_the_way.retain(arrives);
        table.peers[1].frozen = false;
        table.settle();
    }
    assert_eq!(
        (table.peers[1].tick(), table.peers[1].turns().len()),
        (40, 0)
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
fn a_stall_of_the_server_is_blamed_on_it_and_drops_nobody() {
    let mut table = started(None);
    table.advance(5);
    table.now += seconds(600);
    table.advance(1);
    let causes: Vec<_> = table
        .status()
        .clients
        .iter()
        .map(|client| client.cause)
        .collect();
    assert_eq!(causes, [Some(Cause::Server); 2]);
    table.wait(seconds(3));
    assert!(
        table
            .status()
            .clients
            .iter()
            .all(|client| client.cause.is_none())
    );
    table.stop_and_agree(&[0, 1]);
}

#[test]
fn a_match_closes_when_all_have_acknowledged_its_end_or_the_time_for_that_is_up() {
    for (frozen, wait) in [(false, 0), (true, 5)] {
        let mut table = Table::custom(2, |settings| {
            settings.tick_limit = Some(Tick(10));
            settings.end_grace = seconds(5);
        })
        .started();
        table.peers[1].frozen = frozen;
        table.advance(11);
        assert!(table.hosted.end().is_some());
        let ended = table.now;
        table.advance(u32::MAX);
        assert_eq!(table.now - ended, seconds(wait));
        assert_eq!(table.events.last(), Some(&Event::Closed));
        assert!(table.peers.iter().all(|peer| peer.closed));
    }
}
