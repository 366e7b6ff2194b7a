//! Only `simulate` runs a tick, and nothing happens to a match while a sealed turn waits for it.

use std::iter;

use phalanx_lockstep::{ClientId, Command, CommandError, Event, Output};
use phalanx_protocol::{ClientMessage, Dismissal, Request};
use phalanx_sim::{PlayerId, Tick};

use crate::harness::{Harness, seconds};

/// A match of two whose first turn is sealed and sent.
fn sealed() -> Harness {
    let mut harness = Harness::new(None).started();
    harness.now = harness.hosted.poll_timeout().unwrap();
    harness.hosted.handle_timeout(harness.now);
    events(&mut harness);
    assert!(harness.hosted.has_sealed_turn());
    harness
}

fn events(harness: &mut Harness) -> Vec<Event> {
    let outputs = iter::from_fn(|| harness.hosted.poll_output());
    let events = outputs.filter_map(|output| match output {
        Output::Event(event) => Some(event),
        _ => None,
    });
    events.collect()
}

#[test]
fn inputs_wait_for_the_sealed_turn_and_are_then_handled_in_order() {
    let mut harness = sealed();
    let now = harness.now;
    let hosted = &mut harness.hosted;
    hosted.handle_message(now, ClientId(0), ClientMessage::Request(Request::Resign));
    hosted.handle_disconnect(now, ClientId(1));
    hosted.handle_timeout(now + seconds(1));
    assert!(hosted.poll_output().is_none());
    assert_eq!(hosted.world().tick(), Tick(0));

    assert!(hosted.simulate());
    let left = Event::Left {
        player: Some(PlayerId(1)),
        dismissal: None,
    };
    let expected = [Event::Tick(Tick(1)), Event::Forfeited(PlayerId(0)), left];
    assert_eq!(events(&mut harness), expected);
}

#[test]
fn waiting_messages_of_a_client_are_dropped_once_it_is_sent_away() {
    let mut harness = sealed();
    let hello = ClientMessage::Hello(harness.hello(harness.seat_token(0)));
    for _ in 0..2 {
        let hosted = &mut harness.hosted;
        hosted.handle_message(harness.now, ClientId(0), hello.clone());
    }
    harness.hosted.simulate();
    let events = events(&mut harness);
    let [Event::Tick(_), Event::Left { dismissal, .. }] = &events[..] else {
        panic!("{events:?}");
    };
    assert!(matches!(dismissal, Some(Dismissal::Violation(_))));
}

#[test]
fn a_command_is_refused_until_the_sealed_turn_is_simulated() {
    let mut harness = sealed();
    let hosted = &mut harness.hosted;
    let refused = hosted.handle_command(harness.now, Command::End);
    assert_eq!(refused, Err(CommandError::TurnPending));
    hosted.simulate();
    assert_eq!(hosted.handle_command(harness.now, Command::End), Ok(()));
    assert_eq!(hosted.end().unwrap().tick, Tick(1));
}
