//! What a server makes of a session that holds its turns back.

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use phalanx_client::Event;
use phalanx_lockstep::Command;
use phalanx_sim::Tick;

use crate::engine::{Engine, FRAME};
use crate::wire::Wire;

/// The share of frames whose pace is off by more than a quarter.
fn uneven(engine: &mut Engine, seconds: u32) -> f64 {
    let is_uneven = |_: &u32| {
        let before = engine.shown();
        engine.frame(FRAME);
        !(0.375..0.625).contains(&(engine.shown() - before))
    };
    (0..60 * seconds).filter(is_uneven).count() as f64 / f64::from(60 * seconds)
}

#[test]
fn play_is_steady_on_a_bad_link_and_the_server_finds_no_fault() {
    let [bare, buffered] = [0, 500].map(|buffer| {
        let wire = Wire::duel(300, |settings, _| settings.tick_limit = Some(Tick(2400)));
        let mut engine = Engine::with(wire, |settings| {
            settings.buffer = Duration::from_millis(buffer)
        });
        engine.play(8);
        let share = uneven(&mut engine, 60);
        let end = engine.finish();
        assert_eq!(engine.wire().hosted.end(), Some(&end));
        assert_eq!(engine.wire().troubles(), 0);
        share
    });
    assert!(bare > 0.5 && buffered < 0.005, "{bare} {buffered}");
}

#[test]
fn a_long_pause_is_played_out_so_that_the_server_sees_no_stall() {
    let mut engine = Engine::new(Wire::duel(300, |_, _| {}));
    engine.play(10);
    assert!(engine.session.delay() > Duration::ZERO);
    engine.wire().command(Command::Pause);
    engine.play(90);
    assert_eq!(
        engine.shown(),
        f64::from(engine.wire().hosted.world().tick().0)
    );
    engine.wire().command(Command::Resume);
    engine.play(1);
    assert!(uneven(&mut engine, 10) < 0.02);
    assert_eq!(engine.wire().troubles(), 0);
}

#[test]
fn a_desync_is_repaired_and_play_is_steady_again_after_the_snapshot() {
    let mut engine = Engine::new(Wire::duel(100, |_, own| own.corrupt = Some(Tick(200))));
    engine.play(12);
    let is_repair = |event: &Event| matches!(event, Event::Loaded(Tick(200..)));
    assert!(engine.events.iter().any(is_repair));
    assert_eq!(engine.replica().desyncs(), 1);
    assert!(uneven(&mut engine, 10) < 0.005);
}

#[test]
fn turns_that_were_held_come_again_on_a_new_connection() {
    let mut engine = Engine::new(Wire::duel(200, |_, _| {}));
    engine.play(10);
    engine.wire().reconnect();
    engine.play(10);
    assert!(uneven(&mut engine, 10) < 0.005);
    let ticks = engine.events.iter().filter_map(|event| match event {
        Event::Tick(tick) => Some(tick.0),
        _ => None,
    });
    assert!(ticks.eq(1..=engine.tick()));
    assert_eq!(engine.wire().troubles(), 0);
}

#[test]
fn catching_up_keeps_to_the_bounds_of_a_poll_and_still_gets_there() {
    // Without time to spare, a frame of half a tick takes one.
    for (work, most) in [(Duration::MAX, 3), (Duration::ZERO, 1)] {
        let mut engine = Engine::with(Wire::duel(0, |_, _| {}), |settings| {
            settings.work = work;
            settings.ticks_per_poll = NonZero::new(3).unwrap();
        });
        engine.play(2);
        engine.wire().is_jammed = true;
        engine.play(10);
        engine.wire().is_jammed = false;
        let steps = (0..60 * 18).map(|_| {
            let before = engine.tick();
            engine.frame(FRAME);
            engine.tick() - before
        });
        assert_eq!(steps.max(), Some(most));
        assert!(engine.session.delay() < Duration::from_millis(60));
        assert_eq!(engine.wire().troubles(), 0);
    }
}

#[test]
fn five_frames_a_second_keep_up_without_time_to_spare() {
    let mut engine = Engine::with(Wire::duel(0, |_, _| {}), |settings| {
        settings.work = Duration::ZERO
    });
    (0..200).for_each(|_| engine.frame(Duration::from_millis(200)));
    assert!(engine.tick() > 1100 && engine.session.delay() < Duration::from_millis(100));
}

#[test]
fn the_work_of_a_poll_is_measured_by_the_stopwatch_of_the_settings() {
    static STOPPED: LazyLock<Instant> = LazyLock::new(Instant::now);
    let mut engine = Engine::with(Wire::duel(0, |_, _| {}), |settings| {
        settings.work = Duration::from_nanos(1);
        settings.stopwatch = || *STOPPED;
    });
    engine.play(2);
    engine.wire().is_jammed = true;
    engine.play(10);
    engine.wire().is_jammed = false;
    let before = engine.tick();
    (0..10).for_each(|_| engine.frame(FRAME));
    assert!(engine.tick() > before + 20, "it ran out of time");
}
