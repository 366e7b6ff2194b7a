//! Stepped matches wait for their seats, and for nothing else.

use std::num::NonZero;
use std::time::Duration;

use phalanx_lockstep::Event;
use phalanx_protocol::{ClientMessage, EndReason, Mode, Request};
use phalanx_sim::{StateHash, Tick};
use serde_json::json;

use crate::table::{Table, seconds, settings, setup};

fn stepped(tick_limit: Option<u32>) -> (Table, [usize; 2]) {
    let mut settings = settings(tick_limit);
    settings.step = NonZero::new(10);
    let mut table = Table::with(phalanx_game::standard(), setup(), settings);
    let clients = [table.seat_thin(0), table.seat_thin(1)];
    (table, clients)
}

/// Does all that is due without any time passing.
fn rush(table: &mut Table) -> u32 {
    table.wait(Duration::ZERO);
    table.tick()
}

fn step(table: &mut Table, client: usize) {
    table.say(client, ClientMessage::Step(Tick(table.tick())));
}

#[test]
fn it_takes_a_step_in_no_time_once_every_seat_has_asked() {
    let (mut table, clients) = stepped(Some(25));
    for tick in [0, 10, 20] {
        for client in clients {
            assert_eq!(rush(&mut table), tick);
            let view = table.last_view(client);
            assert!(view.complete && view.awaits_step && view.tick == Tick(tick));
            assert_eq!((view.units.len(), view.status.is_some()), (12, true));
            for wrong in [tick + 10, tick.wrapping_sub(10)] {
                table.say(client, ClientMessage::Step(Tick(wrong)));
            }
            assert_eq!(rush(&mut table), tick);
            step(&mut table, client);
        }
    }
    assert_eq!(rush(&mut table), 25);
    assert_eq!(table.hosted.end().unwrap().reason, EndReason::TickLimit);
    let views = table.views(clients[0]).into_iter();
    let views = Vec::from_iter(views.map(|it| (it.tick.0, it.awaits_step)));
    assert_eq!(views, [(0, true), (10, true), (20, true), (25, false)]);
    assert!(clients.iter().all(|&it| table.peers[it].hurried));
    assert!(
        !table
            .events
            .iter()
            .any(|it| matches!(it, Event::Late { .. }))
    );
}

/// The first seat gives an order after it has asked, so many of the server's moves later.
fn hash_with_an_order_after(moves: u32) -> StateHash {
    let (mut table, [first, second]) = stepped(None);
    step(&mut table, first);
    if moves > 0 {
        step(&mut table, second);
        table.advance(moves);
    }
    table.tell(first, 0, "Move", &[1, 2, 3], json!({ "to": [4, 4] }));
    for client in [first, second] {
        table.say(client, ClientMessage::Step(Tick(0)));
    }
    assert_eq!(rush(&mut table), 10);
    [first, second]
        .into_iter()
        .for_each(|it| step(&mut table, it));
    assert_eq!(rush(&mut table), 20);
    assert_eq!(table.peers[first].receipts()[0].outcome, Ok(Tick(11)));
    table.hosted.world().hash()
}

#[test]
fn an_order_that_comes_after_its_seat_has_asked_waits_for_the_next_step() {
    let [early, during, late] = [0, 4, 10].map(hash_with_an_order_after);
    assert!(early == during && during == late);
}

#[test]
fn a_seat_that_does_not_ask_in_time_is_passed_over_with_the_orders_that_it_gave() {
    let (mut table, [quick, slow]) = stepped(None);
    step(&mut table, quick);
    table.tell(slow, 0, "Hold", &[1], json!({}));
    table.wait(seconds(10) - Duration::from_millis(1));
    assert_eq!(table.tick(), 0);
    table.wait(Duration::from_millis(1));
    assert_eq!(table.tick(), 10);
    assert_eq!(table.peers[slow].receipts()[0].outcome, Ok(Tick(1)));
    step(&mut table, quick);
    assert_eq!(rush(&mut table), 10, "it is waited for again");
}

#[test]
fn a_seat_that_is_away_holds_up_one_step_and_one_that_has_resigned_none() {
    let (mut table, [here, away]) = stepped(None);
    table.disconnect(away);
    step(&mut table, here);
    assert_eq!(rush(&mut table), 0);
    table.wait(seconds(10));
    step(&mut table, here);
    assert_eq!(rush(&mut table), 20);

    let back = table.enter(Mode::Thin, table.seat_token(1));
    assert!(table.last_view(back).awaits_step);
    step(&mut table, here);
    assert_eq!(rush(&mut table), 20);
    table.ask(back, Request::Resign);
    assert_eq!(rush(&mut table), 30);
}

#[test]
fn after_a_kill_in_mid_step_it_finishes_the_step_and_waits_there() {
    let (mut table, clients) = stepped(None);
    clients.into_iter().for_each(|it| step(&mut table, it));
    table.advance(4);
    table.restart(seconds(1));
    let clients = [0, 1].map(|it| table.enter(Mode::Thin, table.seat_token(it)));
    assert_eq!(rush(&mut table), 10);
    assert!(clients.iter().all(|&it| table.last_view(it).awaits_step));
}

#[test]
fn bots_alone_play_to_the_end_at_once_and_a_watcher_misses_nothing() {
    let mut settings = settings(Some(95));
    settings.step = NonZero::new(30);
    settings
        .bots
        .extend([0, 1].map(|it| (it, "wander".to_owned())));
    let mut table = Table::with(phalanx_game::standard(), setup(), settings);
    let watcher = table.enter(Mode::Watch, table.open_token());
    assert_eq!(rush(&mut table), 95);
    let counts = table.peers[watcher]
        .received
        .iter()
        .map(|message| match message {
            phalanx_protocol::ServerMessage::Hashes { hashes, .. } => hashes.len(),
            _ => 0,
        });
    assert_eq!(counts.sum::<usize>(), 96);
    table.assert_all_agree(&[]);
}

#[test]
fn with_every_player_away_it_waits_as_long_as_any_match() {
    let (mut table, clients) = stepped(None);
    clients.into_iter().for_each(|it| table.disconnect(it));
    table.wait(seconds(119));
    table.enter(Mode::Thin, table.seat_token(0));
    assert_eq!(rush(&mut table), 0);
    table.disconnect(2);
    table.wait(seconds(121));
    assert_eq!(table.hosted.end().unwrap().reason, EndReason::Deserted);
}

#[test]
fn a_steps_view_comes_once_on_a_connection_and_again_with_its_events_on_the_next() {
    let (mut table, [stays, resigns]) = stepped(None);
    table.ask(resigns, Request::Resign);
    step(&mut table, stays);
    rush(&mut table);
    let look = phalanx_protocol::Look::new(None, None, true);
    table.say(stays, ClientMessage::Look(look));
    table.linger(stays);
    assert_eq!(table.views(stays).len(), 2);
    let back = table.enter(Mode::Thin, table.seat_token(0));
    assert!(!table.last_view(back).events.is_empty());
    assert_eq!(table.last_view(back).events, table.last_view(stays).events);
}
