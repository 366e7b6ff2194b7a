//! The addon's library for the standard game and games in Lua. A game in Rust copies this file, and
//! gives its own [`GameData`].

#![expect(
    unsafe_code,
    reason = "Godot's entry point can't be declared without it"
)]

use godot::init::{ExtensionLibrary, InitStage, gdextension};
use phalanx_godot_nodes::GameData;

struct Addon;

// SAFETY: it asks that scripts and other extensions keep Godot's own rules, and nothing of this code.
#[gdextension(entry_symbol = phalanx_godot_init)]
unsafe impl ExtensionLibrary for Addon {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            phalanx_godot_nodes::install(GameData::standard);
        }
    }
}
