//! Capture the flag with snowballs: a whole game on the engine's public API.
//!
//! `docs/writing-a-game.md` gives its rules and walks through it.
#![deny(clippy::float_arithmetic)]

mod game;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

fn main() -> ExitCode {
    phalanx::main(game::rules(), game::catalogue())
}
