//! The standard game with druids, who slow, knock back and convert their enemies, and fell forests.
//!
//! ```sh
//! cargo run --example druids -- run grove --ticks 600 --picture grove.png
//! cargo run --example druids -- play grove --bot idle --open
//! ```

mod page;
mod spells;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use phalanx::prelude::*;

fn game() -> Game {
    let game = spells::register(phalanx::game::builder("druids", 1));
    let game = page::register(game);
    game.build().expect("the game's parts fit together")
}

fn catalogue() -> Catalogue {
    Catalogue::standard().with_scenario("grove", include_str!("grove.ron"))
}

fn main() -> ExitCode {
    phalanx::main(game(), catalogue())
}
