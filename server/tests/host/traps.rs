//! A game that misbehaves on the server only: its orders look at the thread that applies them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread;

use phalanx_sim::state::{DecodeError, Reader, Visitor};
use phalanx_sim::{
    Bot, Commands, Context, Game, Issued, KindId, Order, OrderError, Phase, PlayerId, State,
    System, Unit, Vec2, World,
};
use serde::Deserialize;

use phalanx_testkit::wait_until;

/// By the seed of the matches that they are for.
static TRAPS: Mutex<BTreeMap<u64, Trap>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trap {
    /// Panics on a thread whose name starts with this.
    Panic(&'static str),
    /// Holds up the tick.
    Hold,
    /// Holds up a thread whose name starts with this.
    HoldOn(&'static str),
    /// Is holding it up.
    Holding,
}

pub fn set(seed: u64, trap: Option<Trap>) {
    let mut traps = TRAPS.lock().unwrap();
    traps.remove(&seed);
    traps.extend(trap.map(|trap| (seed, trap)));
}

pub fn get(seed: u64) -> Option<Trap> {
    TRAPS.lock().unwrap().get(&seed).copied()
}

fn spring(seed: u64) {
    let thread = thread::current();
    let is_on = |name: &str| thread.name().is_some_and(|it| it.starts_with(name));
    match get(seed) {
        Some(Trap::Panic(name)) if is_on(name) => panic!("a trap"),
        Some(Trap::HoldOn(name)) if !is_on(name) => {}
        Some(Trap::Hold | Trap::HoldOn(_)) => {
            set(seed, Some(Trap::Holding));
            wait_until("the release", || get(seed).is_none());
        }
        _ => {}
    }
}

/// Springs the trap of this seed whenever it is hashed or packed.
#[derive(Clone, Default)]
struct Wire(u64);

impl State for Wire {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        spring(self.0);
        self.0.visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        u64::read(reader).map(Self)
    }
}

/// Springs the match's trap, and lays its wire. The text only takes up room.
#[derive(Clone, State, Deserialize)]
struct Step(String);

impl Order for Step {
    const NAME: &'static str = "Step";

    fn apply(
        &self,
        _: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let seed = context.setup().seed;
        spring(seed);
        context.resource_mut::<Wire>().0 = seed;
        Ok(())
    }
}

#[derive(Clone, State, Deserialize)]
pub struct March(pub Vec2);

impl Order for March {
    const NAME: &'static str = "March";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for &unit in issued.units {
            commands.move_to(unit, self.0);
        }
        Ok(())
    }
}

impl Bot for Step {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        orders.push(world.game().order([], self));
    }
}

/// The seed of a match that sends events without end in its tenth tick.
pub const FLOODS: u64 = 1000;
/// The seed of a match that spawns a hundred units in each tick.
pub const BREEDS: u64 = 1001;

#[derive(Clone, State)]
struct Noise(u64);

fn greed(context: &Context<'_>, commands: &mut Commands<'_>) {
    match context.setup().seed {
        FLOODS if context.tick().0 == 9 => (0..u64::MAX).for_each(|it| commands.emit(Noise(it))),
        BREEDS => {
            for place in 0..100 {
                let at = Vec2::int(2 * place + 8, 8 + context.tick().0 as i32 * 2 % 240);
                commands.spawn((Unit::new(KindId(0), PlayerId(0), at),));
            }
        }
        _ => {}
    }
}

struct Panics;

impl Bot for Panics {
    fn think(&mut self, world: &World, _: &mut Vec<Vec<u8>>) {
        assert!(world.tick().0 < 3, "a trap");
    }
}

pub fn game(version: u32) -> Game {
    Game::builder("traps", version)
        .resource::<Wire>("wire")
        .order::<Step>()
        .order::<March>()
        .event::<Noise>("noise")
        .system(System::new("greed", Phase::Late, greed))
        .bot("steps", |_| Box::new(Step(String::new())))
        .bot("chatty", |_| Box::new(Step("x".repeat(2000))))
        .bot("panics", |_| Box::new(Panics))
        .build()
        .unwrap()
}
