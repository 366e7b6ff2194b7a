//! Phalanx is a deterministic lockstep RTS simulation server.
//!
//! No command knows the game that it runs. A game's own binary gets them all by calling [`main`]:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     phalanx::main(phalanx::game::standard(), phalanx::Catalogue::standard())
//! }
//! ```
//!
//! A game engine runs a match in its frame loop with a [`Session`], whose source is a
//! [`LocalMatch`] or a [`RemoteMatch`].
//!
//! A game's own tests call [`synctest()`] to find what makes it nondeterministic, and
//! [`replay::verify()`] to see that its recorded matches still play. [`bots`] play matches offline.
//!
//! # Features
//!
//! All are on by default. A single-player game needs none.
//!
//! | Feature | Adds |
//! |---|---|
//! | `net` | [`RemoteMatch`] and the other clients over QUIC and WebSocket |
//! | `map-editors` | Maps from PNG and from Tiled |
//! | `modules` | Playing the replays of older versions, in their [rules modules](replay::module) |
//! | `scripts` | Games in Lua, with [`script`] |
//! | `cli` | [`main`], with the server and the browser client |
//! | `webhook`, `agones` | A server's webhook, and its part in an Agones fleet |
//! | `pictures`, `bench` | `--picture`, and `phalanx bench` |

pub mod bots;
#[cfg(all(feature = "cli", not(target_family = "wasm")))]
#[path = "../cli/mod.rs"]
mod cli;
mod local;
pub mod prelude;
mod saved;
pub mod synctest;

#[cfg(all(feature = "cli", not(target_family = "wasm")))]
pub use cli::main;
pub use local::{LocalError, LocalMatch, LocalSettings, Saving};
#[cfg(all(feature = "net", not(target_family = "wasm")))]
pub use phalanx_client::{ClientSettings, RemoteMatch};
pub use phalanx_client::{Event, Frame, Session, SessionSettings};
pub use phalanx_config::{Catalogue, ConfigError, Scenario};
pub use phalanx_lockstep::MatchError;
pub use phalanx_replay::export_module;
#[cfg(feature = "scripts")]
pub use phalanx_script as script;
pub use phalanx_sim::{Game, Runtime};
pub use synctest::{SynctestSettings, synctest};
pub use {
    phalanx_client as client, phalanx_game as game, phalanx_protocol as protocol,
    phalanx_replay as replay, phalanx_sim as sim,
};

/// Does nothing, since WebAssembly has no command line. It lets a game's own binary be built as a
/// [rules module](export_module).
#[cfg(all(feature = "cli", target_family = "wasm"))]
#[must_use]
pub fn main(_: Game, _: Catalogue) -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
