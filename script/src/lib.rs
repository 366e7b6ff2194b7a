//! Games in Lua 5.4, for Phalanx. `docs/lua.md` in the repository is the guide to writing one.
//!
//! A game's files travel in its match's setup. Its state lies in the engine, and its scripts hold none, so
//! hashes, snapshots, replays and migrations work as for a game in Rust.
//!
//! ```
//! use phalanx_sim::setup::{Map, Setup};
//! use phalanx_sim::{Fx, Runtime, Scripts, World};
//!
//! let script = r#"
//!     game.define({ name = "race", version = 1 })
//!     game.verdict(function()
//!         if world.tick() == 1 then return { winners = { 0 }, reason = "speed" } end
//!     end)
//! "#;
//! let host = phalanx_script::standard();
//! let game = host.with_scripts(&Scripts([("game.lua".into(), script.into())].into()))?;
//! let mut setup = Setup::new(Map::open(8, 8, Fx::ONE)?);
//! game.add_scripts_to(&mut setup);
//!
//! // The setup has all that it takes, so the host can play it.
//! let mut world = World::new(&host, setup.into(), &Runtime::default())?;
//! world.step(&[]);
//! assert_eq!(world.verdict().unwrap().reason, "speed");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A script that fails during a match panics, with a message that begins with
//! [`SCRIPT_FAULT`](phalanx_sim::SCRIPT_FAULT). A server ends that match alone.

mod budget;
mod call;
mod clock;
mod declarations;
mod fault;
mod folder;
mod host;
pub mod limits;
mod locale;
mod register;
mod sandbox;
mod standard;
mod state;
mod values;
#[cfg(target_family = "wasm")]
mod wasm;
mod world;

pub use folder::{FolderError, IMAGES, read_folder};
pub use host::{Permission, ScriptHost};
pub use standard::{standard, standard_host};

/// The file of a game's folder that is run first.
pub const MAIN_FILE: &str = "game.lua";

/// The files of a small game to start from, each as its path and its text.
pub const STARTER: &[(&str, &str)] = &[
    (MAIN_FILE, include_str!("../starter/game.lua")),
    ("scenario.ron", include_str!("../starter/scenario.ron")),
    (".luarc.json", include_str!("../starter/luarc.json")),
    ("phalanx.d.lua", include_str!("../phalanx.d.lua")),
];
