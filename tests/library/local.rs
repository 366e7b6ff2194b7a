//! A match in the process: its clock, its pauses and its seats.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use phalanx::bots::Bots;
use phalanx::protocol::{EndReason, ForfeitCause, Occupant, Phase, Receipt, Refusal, Request};
use phalanx::sim::{PlayerId, System, Tick, World};
use phalanx::{Event, LocalError, LocalMatch, Runtime};

use crate::engine::{Engine, FRAME, setup, start};

#[test]
fn a_local_match_runs_at_its_speed_and_an_order_enters_the_next_tick() {
    let mut engine = Engine::duel(|_| {});
    for (speed, shown) in [(1.0, 60.0), (4.0, 300.0), (0.25, 315.0), (-1.0, 315.0)] {
        engine.local().set_speed(speed);
        engine.local().set_speed(f64::NAN);
        engine.play(2);
        assert!((engine.shown() - shown).abs() < 0.01, "{}", engine.shown());
    }
    engine.local().set_speed(1.0);
    let tick = engine.tick();
    let order = engine.march();
    engine.until(|engine| engine.tick() > tick);
    assert_eq!(engine.applied(order), Some(tick + 1));
}

#[test]
fn pauses_have_no_budget_take_orders_and_never_expire() {
    let mut engine = Engine::duel(|_| {});
    for _ in 0..30 {
        (0..5).for_each(|_| engine.frame(FRAME));
        let tick = engine.tick();
        engine.session.request(Request::Pause);
        let order = engine.march();
        (0..48).for_each(|_| engine.frame(Duration::from_secs(3600)));
        assert_eq!(engine.replica().phase(), Some(Phase::Paused(None)));
        assert_eq!(engine.shown(), f64::from(tick));
        engine.session.request(Request::Resume);
        engine.frame(FRAME);
        assert_eq!(engine.applied(order), Some(tick + 1));
    }
    assert!(
        !engine
            .events
            .iter()
            .any(|it| matches!(it, Event::Denied(_)))
    );
}

#[test]
fn a_frozen_window_loses_no_game() {
    let mut engine = Engine::duel(|_| {});
    engine.frame(Duration::from_secs(7 * 3600));
    assert_eq!(engine.shown(), 7.5);
    engine.play(1);
    assert_eq!(engine.tick(), 38);
}

#[test]
fn a_bot_beats_a_player_who_does_nothing() {
    let mut engine = Engine::duel(|settings| settings.player = Some(PlayerId(1)));
    engine.local().set_speed(100.0);
    assert_eq!(engine.finish().verdict().unwrap().winners, [PlayerId(0)]);
    engine.session.request(Request::Pause);
    engine.play(40);
    assert!(engine.session.order(Vec::new()).is_err());
    assert_eq!(engine.replica().phase(), Some(Phase::Over));
}

#[test]
fn a_seat_without_a_bot_stands_and_is_never_given_up() {
    let local = start("duel", |settings| settings.tick_limit = Some(Tick(4000)));
    let mut engine = Engine::new(local.unwrap());
    engine.local().set_speed(100.0);
    assert_eq!(engine.finish().reason, EndReason::TickLimit);
    let seat = &engine.replica().seats()[1];
    assert_eq!((seat.occupant, seat.forfeited), (Occupant::Vacant, false));
}

#[test]
fn wrong_seats_and_bots_are_refused() {
    let bot = |seat, name: &str| start("duel", |it| drop(it.bots.insert(seat, name.to_owned())));
    assert!(matches!(bot(1, "clever"), Err(LocalError::Match(_))));
    assert!(matches!(bot(2, "rush"), Err(LocalError::Match(_))));
    assert!(matches!(bot(0, "rush"), Err(LocalError::Seat(PlayerId(0)))));
    let beyond = start("duel", |settings| settings.player = Some(PlayerId(2)));
    assert!(matches!(beyond, Err(LocalError::Seat(PlayerId(2)))));
    let unknown = start("duel", |it| it.autopilot = Some("clever".to_owned()));
    assert!(matches!(unknown, Err(LocalError::Client(_))));
}

#[test]
fn a_local_match_simulates_each_tick_once() {
    let steps = Arc::new(AtomicU32::new(0));
    let counted = steps.clone();
    let count = System::new("count", phalanx::sim::Phase::Late, move |_, _| {
        counted.fetch_add(1, Ordering::Relaxed);
    });
    let game = phalanx::game::builder("counted", 1)
        .system(count)
        .build()
        .unwrap();
    let local = LocalMatch::start(
        &game,
        &Runtime::default(),
        setup("duel"),
        &Default::default(),
    );
    let mut engine = Engine::new(local.unwrap());
    engine.play(2);
    assert_eq!((engine.tick(), steps.load(Ordering::Relaxed)), (60, 60));
}

#[test]
fn a_local_match_ends_as_the_same_bots_do_offline() {
    let mut engine = Engine::duel(|settings| settings.autopilot = Some("wander".to_owned()));
    engine.until(|engine| engine.tick() == 300);
    let game = phalanx::game::standard();
    let mut bots = Bots::new(&game, 2, &["wander", "rush"].map(String::from)).unwrap();
    let mut world = World::new(&game, setup("duel").into(), &Runtime::default()).unwrap();
    (0..300).for_each(|_| bots.next_turn(&world).apply(&mut world));
    assert_eq!(engine.world().hash(), world.hash());
}

#[test]
fn a_resignation_refuses_the_waiting_orders_and_is_named_at_the_end() {
    let mut engine = Engine::duel(|_| {});
    engine.session.request(Request::Pause);
    let order = engine.march();
    engine.session.request(Request::Resign);
    assert_eq!(engine.finish().verdict().unwrap().winners, [PlayerId(1)]);
    let receipts = Vec::from_iter(engine.events.iter().flat_map(Event::receipts).cloned());
    assert_eq!(receipts, [Receipt::refused(order, Refusal::Forfeited)]);
    assert_eq!(engine.replica().forfeits()[0].cause, ForfeitCause::Resigned);
}
