//! A tiny game in Rust with a C library of its own: whoever first gets a unit across the field wins.

use phalanx::prelude::*;

/// How far past the middle of the map a player's finish line is, in world units.
const FINISH: i32 = 16;

const FIELD: &str = r#"(
    map: Open(width: 64, height: 32),
    spawns: [
        (player: 0, kind: "runner", count: 3, at: (8, 8)),
        (player: 1, kind: "runner", count: 3, at: (56, 8)),
    ],
)"#;

fn verdict(context: &Context<'_>) -> Option<Verdict> {
    let has_finished = |body: &&Body| match body.player() {
        PlayerId(0) => body.position().x > Fx::int(32 + FINISH),
        PlayerId(1) => body.position().x < Fx::int(32 - FINISH),
        _ => false,
    };
    let winner = context.bodies().find(has_finished)?;
    Some(Verdict::new([winner.player()], "finish_line"))
}

fn game() -> Game {
    let game = phalanx::game::builder("race", 1).verdict(verdict).build();
    game.expect("the game's parts fit together")
}

fn catalogue() -> Catalogue {
    Catalogue::standard()
        .with_kinds(r#"{ "runner": (radius: 0.5, speed: 8) }"#)
        .with_scenario("field", FIELD)
}

phalanx_ffi::export_game!(game(), catalogue());
