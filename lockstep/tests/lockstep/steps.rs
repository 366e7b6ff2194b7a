//! Stepped matches wait for their seats, and for nothing else.

use std::num::NonZero;
use std::time::Duration;

use phalanx_lockstep::Event;
use phalanx_protocol::{ClientMessage, EndReason, Mode, Request};
use phalanx_sim::{StateHash, Tick};
use serde_json::json;

use crate::harness::{Harness, seconds, settings, setup};

fn stepped(tick_limit: Option<u32>) -> (Harness, [usize; 2]) {
    let mut settings = settings(tick_limit);
    settings.step = NonZero::new(10);
    let mut harness = Harness::with(phalanx_game::standard(), setup(), settings);
    let clients = [harness.seat_thin(0), harness.seat_thin(1)];
    (harness, clients)
}

/// Does all that is due without any time passing.
fn rush(harness: &mut Harness) -> u32 {
    harness.wait(Duration::ZERO);
    harness.tick()
}

fn step(harness: &mut Harness, client: usize) {
    harness.send(client, ClientMessage::Step(Tick(harness.tick())));
}

#[test]
fn a_stepped_match_takes_a_step_in_no_time_once_every_seat_has_asked() {
    let (mut harness, clients) = stepped(Some(25));
    for tick in [0, 10, 20] {
        for client in clients {
            assert_eq!(rush(&mut harness), tick);
            let view = harness.last_view(client);
            assert!(view.complete && view.awaits_step && view.tick == Tick(tick));
            assert_eq!((view.units.len(), view.status.is_some()), (12, true));
            for wrong in [tick + 10, tick.wrapping_sub(10)] {
                harness.send(client, ClientMessage::Step(Tick(wrong)));
            }
            assert_eq!(rush(&mut harness), tick);
            step(&mut harness, client);
        }
    }
    assert_eq!(rush(&mut harness), 25);
    assert_eq!(harness.hosted.end().unwrap().reason, EndReason::TickLimit);
    let views = harness.views(clients[0]).into_iter();
    let views = Vec::from_iter(views.map(|view| (view.tick.0, view.awaits_step)));
    assert_eq!(views, [(0, true), (10, true), (20, true), (25, false)]);
    assert!(
        clients
            .iter()
            .all(|&client| harness.clients[client].is_unthrottled)
    );
    assert!(
        !harness
            .events
            .iter()
            .any(|event| matches!(event, Event::Late { .. }))
    );
}

/// The first seat gives an order after it has asked, so many of the server's moves later.
fn hash_with_an_order_after(moves: u32) -> StateHash {
    let (mut harness, [first, second]) = stepped(None);
    step(&mut harness, first);
    if moves > 0 {
        step(&mut harness, second);
        harness.advance(moves);
    }
    harness.send_command(first, 0, "Move", &[1, 2, 3], json!({ "to": [4, 4] }));
    for client in [first, second] {
        harness.send(client, ClientMessage::Step(Tick(0)));
    }
    assert_eq!(rush(&mut harness), 10);
    [first, second]
        .into_iter()
        .for_each(|client| step(&mut harness, client));
    assert_eq!(rush(&mut harness), 20);
    assert_eq!(harness.clients[first].receipts()[0].outcome, Ok(Tick(11)));
    harness.hosted.world().hash()
}

#[test]
fn an_order_that_comes_after_its_seat_has_asked_waits_for_the_next_step() {
    let [early, during, late] = [0, 4, 10].map(hash_with_an_order_after);
    assert!(early == during && during == late);
}

#[test]
fn a_seat_that_does_not_ask_in_time_is_passed_over_with_the_orders_that_it_gave() {
    let (mut harness, [quick, slow]) = stepped(None);
    step(&mut harness, quick);
    harness.send_command(slow, 0, "Hold", &[1], json!({}));
    harness.wait(seconds(10) - Duration::from_millis(1));
    assert_eq!(harness.tick(), 0);
    harness.wait(Duration::from_millis(1));
    assert_eq!(harness.tick(), 10);
    assert_eq!(harness.clients[slow].receipts()[0].outcome, Ok(Tick(1)));
    step(&mut harness, quick);
    assert_eq!(rush(&mut harness), 10, "it is waited for again");
}

#[test]
fn a_seat_that_is_away_holds_up_one_step_and_one_that_has_resigned_none() {
    let (mut harness, [here, away]) = stepped(None);
    harness.disconnect(away);
    step(&mut harness, here);
    assert_eq!(rush(&mut harness), 0);
    harness.wait(seconds(10));
    step(&mut harness, here);
    assert_eq!(rush(&mut harness), 20);

    let back = harness.enter(Mode::Thin, harness.seat_token(1));
    assert!(harness.last_view(back).awaits_step);
    step(&mut harness, here);
    assert_eq!(rush(&mut harness), 20);
    harness.request(back, Request::Resign);
    assert_eq!(rush(&mut harness), 30);
}

#[test]
fn after_a_kill_in_mid_step_it_finishes_the_step_and_waits_there() {
    let (mut harness, clients) = stepped(None);
    clients
        .into_iter()
        .for_each(|client| step(&mut harness, client));
    harness.advance(4);
    harness.restart(seconds(1));
    let clients = [0, 1].map(|player| harness.enter(Mode::Thin, harness.seat_token(player)));
    assert_eq!(rush(&mut harness), 10);
    assert!(
        clients
            .iter()
            .all(|&client| harness.last_view(client).awaits_step)
    );
}

#[test]
fn bots_alone_play_to_the_end_at_once_and_a_watcher_misses_nothing() {
    let mut settings = settings(Some(95));
    settings.step = NonZero::new(30);
    settings
        .bots
        .extend([0, 1].map(|player| (player, "wander".to_owned())));
    let mut harness = Harness::with(phalanx_game::standard(), setup(), settings);
    let watcher = harness.enter(Mode::Watch, harness.open_token());
    assert_eq!(rush(&mut harness), 95);
    let counts = harness.clients[watcher]
        .received
        .iter()
        .map(|message| match message {
            phalanx_protocol::ServerMessage::Hashes { hashes, .. } => hashes.len(),
            _ => 0,
        });
    assert_eq!(counts.sum::<usize>(), 96);
    harness.assert_all_agree(&[]);
}

#[test]
fn with_every_player_away_it_waits_as_long_as_any_match() {
    let (mut harness, clients) = stepped(None);
    clients
        .into_iter()
        .for_each(|client| harness.disconnect(client));
    harness.wait(seconds(119));
    harness.enter(Mode::Thin, harness.seat_token(0));
    assert_eq!(rush(&mut harness), 0);
    harness.disconnect(2);
    harness.wait(seconds(121));
    assert_eq!(harness.hosted.end().unwrap().reason, EndReason::Deserted);
}

#[test]
fn a_steps_view_comes_once_on_a_connection_and_again_with_its_events_on_the_next() {
    let (mut harness, [stays, resigns]) = stepped(None);
    harness.request(resigns, Request::Resign);
    step(&mut harness, stays);
    rush(&mut harness);
    let look = phalanx_protocol::Look::new(None, None, true);
    harness.send(stays, ClientMessage::Look(look));
    harness.answer_and_wait(stays);
    assert_eq!(harness.views(stays).len(), 2);
    let back = harness.enter(Mode::Thin, harness.seat_token(0));
    assert!(!harness.last_view(back).events.is_empty());
    assert_eq!(
        harness.last_view(back).events,
        harness.last_view(stays).events
    );
}
