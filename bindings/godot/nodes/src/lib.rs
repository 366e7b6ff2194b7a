//! The classes of the Godot addon: `PhalanxMatch`, which runs a match, and `PhalanxLayer`, which
//! writes its units into a `MultiMesh`.
//!
//! A library that links this crate has both. It calls [`install`] as Godot loads it.

mod events;
mod files;
mod images;
mod json;
mod layer;
mod match_node;
mod scene;

use std::panic;
use std::sync::OnceLock;
use std::thread;

pub use phalanx_embed::GameData;
use phalanx_embed::phalanx::sim::SCRIPT_FAULT;
use phalanx_embed::{Error, ErrorKind};

type Result<T> = std::result::Result<T, Error>;

static GAME: OnceLock<fn() -> GameData> = OnceLock::new();

/// Names the game that the library's matches play. Call it on Godot's main thread.
pub fn install(game: fn() -> GameData) {
    if GAME.set(game).is_ok() {
        divert_panics();
    }
}

fn game_data() -> Result<GameData> {
    let cause = "the library has no game; have it call phalanx_godot_nodes::install";
    let game = GAME.get().ok_or_else(|| ErrorKind::System.because(cause))?;
    Ok(game())
}

/// The `godot` crate's hook calls Godot, which only the main thread may. A script's fault is left out,
/// since the match reports it.
fn divert_panics() {
    let main_thread = thread::current().id();
    let tell_godot = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        if message.starts_with(SCRIPT_FAULT) {
            return;
        }
        if thread::current().id() == main_thread {
            tell_godot(panic);
        } else {
            eprintln!("{panic}");
        }
    }));
}
