//! `verify`, `diff` and `cut` as functions, on a game whose state is one number.

mod cut;
mod diff;
mod layouts;
mod verify;

use std::sync::Arc;

use phalanx_protocol::{End, EndReason, Turn};
use phalanx_replay::{Recorder, Spacing};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Commands, Context, Fx, Game, Phase, Runtime, State, System, Tick, World};
use tempfile::{NamedTempFile, TempPath};

/// The last tick of every replay. Each has a keyframe every 10 ticks.
const LAST: Tick = Tick(40);
/// The first tick that the faulty games get wrong.
const BAD: Tick = Tick(25);

#[derive(Clone, Default, State)]
struct Counter {
    steps: u32,
}

fn game_with(count: fn(&Context<'_>, &mut Commands<'_>)) -> Game {
    Game::builder("counter", 1)
        .resource::<Counter>("counter")
        .system(System::new("count", Phase::Script, count).writes::<Counter>())
        .build()
        .unwrap()
}

fn sound() -> Game {
    game_with(|context, _| context.resource_mut::<Counter>().steps += 1)
}

/// A build of the same game that skips the step to [`BAD`].
fn miscounting() -> Game {
    game_with(|context, _| {
        context.resource_mut::<Counter>().steps += u32::from(context.tick().after(1) != BAD);
    })
}

/// A build of the same game that panics in the step to [`BAD`].
fn panicking() -> Game {
    game_with(|context, _| {
        assert!(context.tick().after(1) != BAD, "a planted panic");
        context.resource_mut::<Counter>().steps += 1;
    })
}

fn new_path() -> TempPath {
    NamedTempFile::new().unwrap().into_temp_path()
}

fn record(game: &Game) -> TempPath {
    let path = new_path();
    let setup = Setup::new(Map::open(8, 8, Fx::ONE).unwrap());
    let mut world = World::new(game, Arc::new(setup), &Runtime::default()).unwrap();
    let mut recorder = Recorder::create(&path, &world, Spacing::of_ticks(Some(10))).unwrap();
    while world.tick() < LAST {
        let turn = Turn::after(&world, Vec::new());
        recorder.turn(&world, &turn).unwrap();
        turn.apply(&mut world);
    }
    let end = End::at(&world, EndReason::TickLimit);
    recorder.end(&world, &end).unwrap();
    path
}
