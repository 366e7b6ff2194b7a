//! The game that docs/tutorial-rust.md builds: the standard one, in which units heal.

mod healing;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use phalanx::prelude::*;

fn game() -> Game {
    let standard = phalanx::game::builder("mygame", 1);
    healing::register(standard)
        .build()
        .expect("the game's parts fit together")
}

fn catalogue() -> Catalogue {
    Catalogue::standard().with_kinds(r#"{ "infantry": (healing: 10), "tank": (healing: 25) }"#)
}

phalanx::export_module!(game());

fn main() -> ExitCode {
    phalanx::main(game(), catalogue())
}
