//! The server's clock rules, and nobody is waited for.

use std::iter;
use std::time::Duration;

use phalanx_lockstep::{Cause, Event, Output, Store};
use phalanx_protocol::ServerMessage;
use phalanx_sim::Tick;

use crate::harness::{Harness, seconds};

fn started(tick_limit: Option<u32>) -> Harness {
    Harness::new(tick_limit).started()
}

#[test]
fn three_hundred_ticks_take_exactly_ten_seconds() {
    let mut harness = started(None);
    let began = harness.now;
    harness.advance(300);
    assert_eq!(
        (harness.tick(), harness.now - began),
        (300, Duration::from_secs(10))
    );
}

#[test]
fn a_turn_is_stored_then_sent_both_ways_then_simulated_and_never_early() {
    let mut harness = started(None);
    let hosted = &mut harness.hosted;
    let due = harness.now + Duration::from_secs(1) / 30;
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
    let mut harness = started(None);
    for turn in 1..=40 {
        harness.clients[1].frozen = true;
        harness.advance(1);
        let arrives = |message: &_| turn % 4 == 0 && matches!(message, ServerMessage::Recent(_));
        harness.clients[1].in_flight.retain(arrives);
        harness.clients[1].frozen = false;
        harness.run_until_idle();
    }
    assert_eq!(
        (harness.clients[1].tick(), harness.clients[1].turns().len()),
        (40, 0)
    );
}

#[test]
fn after_a_stall_the_match_says_so_and_neither_skips_nor_bursts() {
    let mut harness = started(None);
    let stall = Duration::from_secs(3);
    harness.now = harness.hosted.poll_timeout().unwrap() + stall;
    let resumed = harness.now;
    harness.advance(31);
    assert!(harness.events.contains(&Event::Late {
        tick: Tick(1),
        by: stall
    }));
    assert_eq!(
        (harness.tick(), harness.now - resumed),
        (31, Duration::from_secs(1))
    );
}

#[test]
fn a_stall_of_the_server_is_blamed_on_it_and_drops_nobody() {
    let mut harness = started(None);
    harness.advance(5);
    harness.now += seconds(600);
    harness.advance(1);
    let causes: Vec<_> = harness
        .status()
        .clients
        .iter()
        .map(|client| client.cause)
        .collect();
    assert_eq!(causes, [Some(Cause::Server); 2]);
    harness.wait(seconds(3));
    assert!(
        harness
            .status()
            .clients
            .iter()
            .all(|client| client.cause.is_none())
    );
    harness.stop_and_agree(&[0, 1]);
}

#[test]
fn a_match_closes_when_all_have_acknowledged_its_end_or_the_time_for_that_is_up() {
    for (frozen, wait) in [(false, 0), (true, 5)] {
        let mut harness = Harness::custom(2, |settings| {
            settings.tick_limit = Some(Tick(10));
            settings.end_grace = seconds(5);
        })
        .started();
        harness.clients[1].frozen = frozen;
        harness.advance(11);
        assert!(harness.hosted.end().is_some());
        let ended = harness.now;
        harness.advance(u32::MAX);
        assert_eq!(harness.now - ended, seconds(wait));
        assert_eq!(harness.events.last(), Some(&Event::Closed));
        assert!(harness.clients.iter().all(|peer| peer.closed));
    }
}
