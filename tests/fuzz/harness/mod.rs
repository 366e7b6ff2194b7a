//! Hands untrusted bytes to the product, as deep as they go. This crate's tests and the targets in
//! `fuzz/` both run these harnesses.

pub mod forgery;
mod frames;
mod maps;
mod migrations;
mod modules;
mod mutation;
mod play;
mod replays;
mod scenarios;
pub mod scenes;
mod scripts;
mod snapshots;

pub use frames::FRAMES;
pub use maps::MAPS;
pub use migrations::MIGRATIONS;
pub use modules::MODULES;
pub use replays::REPLAYS;
pub use scenarios::SCENARIOS;
pub use scripts::SCRIPTS;
pub use snapshots::SNAPSHOTS;

use phalanx_sim::{Entity, Random, Tick};

/// One kind of input.
pub struct Harness {
    /// The name of its fuzz target.
    pub name: &'static str,
    /// Panics if the product does, or breaks a promise.
    pub run: fn(&[u8]) -> Depth,
    /// Sound inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Makes one change that is likely to leave an input readable.
    pub mutate: fn(&mut Vec<u8>, &mut Random),
}

/// How far an input got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// It could not be read.
    Unread,
    /// It was read, and then refused or found too large to try.
    Read,
    /// It was put to use: a world stepped, or a message was written again.
    Used,
}

/// Random numbers that follow from a seed.
pub fn dice(seed: u64) -> Random {
    Random::new(seed, Tick(0), Entity::NONE, "strangers")
}

fn pick<'a, T>(items: &'a [T], dice: &mut Random) -> &'a T {
    &items[dice.below(items.len() as u32) as usize]
}

/// What is shown to a person may quote a stranger, who must not steer the terminal with it.
#[track_caller]
fn assert_printable(message: &impl ToString) {
    let text = message.to_string();
    assert!(!text.contains(char::is_control), "{text:?}");
}
