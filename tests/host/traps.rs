//! A game that misbehaves on the server only: its orders look at the thread that applies them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread;

use phalanx_sim::state::{DecodeError, Reader, Visitor};
use phalanx_sim::{Bot, Commands, Context, Game, Issued, Order, OrderError, State, World};
use serde::Deserialize;

use crate::support::wait_until;

/// By the seed of the matches that they are for.
static TRAPS: Mutex<BTreeMap<u64, Trap>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trap {
    /// Panics on a thread whose name starts with this.
    Panic(&'static str),
    /// Holds up the tick.
    Hold,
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
    match get(seed) {
        Some(Trap::Panic(name)) if thread.name().is_some_and(|it| it.starts_with(name)) => {
            panic!("a trap")
        }
        Some(Trap::Hold) => {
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

impl Bot for Step {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        orders.push(world.game().order([], self));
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
        .bot("steps", |_| Box::new(Step(String::new())))
        .bot("chatty", |_| Box::new(Step("x".repeat(2000))))
        .bot("panics", |_| Box::new(Panics))
        .build()
        .unwrap()
}
