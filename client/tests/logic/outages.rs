//! A session whose source loses its connection, or fails.

use phalanx_client::{ClientError, Event, Source};
use phalanx_protocol::ClientMessage;

use crate::engine::{Engine, FRAME};
use crate::wire::Wire;

#[test]
fn an_order_applies_once_whether_or_not_the_lost_connection_delivered_it() {
    for is_delivered in [false, true] {
        let mut engine = Engine::new(Wire::duel(0, |_, _| {}));
        engine.play(1);
        engine.wire().is_jammed = !is_delivered;
        let order = engine.march();
        engine.frame(std::time::Duration::ZERO);
        engine.wire().reconnect();
        engine.wire().is_jammed = false;
        engine.play(2);
        assert!(engine.applied(order).is_some());
        assert_eq!(engine.events.iter().flat_map(Event::receipts).count(), 1);
        assert_eq!(engine.wire().troubles(), 0);
    }
}

#[test]
fn a_failure_is_reported_once_and_only_after_the_held_turns_are_played() {
    let mut engine = Engine::new(Wire::duel(300, |_, _| {}));
    engine.play(10);
    let before = engine.tick();
    engine.wire().failure = Some(ClientError::Lost("for good".to_owned()));
    let mut polls = (1..600).map(|frame| engine.session.poll(engine.now + FRAME * frame));
    assert!(matches!(
        polls.find_map(Result::err),
        Some(ClientError::Lost(_))
    ));
    assert!(polls.all(|polled| polled.is_ok()));
    assert!(engine.session.is_over() && engine.tick() > before + 1);
    assert!(engine.session.order(Vec::new()).is_err());
}

#[test]
fn a_client_that_leaves_before_its_first_welcome_gives_up_the_seat() {
    let mut replica = Wire::duel(0, |_, _| {}).take_replica();
    replica.handle_connected(std::time::Instant::now());
    replica.leave();
    let sent = Vec::from_iter(std::iter::from_fn(|| replica.poll_transmit()));
    assert!(matches!(
        sent[..],
        [ClientMessage::Hello(_), ClientMessage::Leave]
    ));
}
