//! Reads scenarios (RON) and maps (Moving AI's grids, PNG and Tiled) into a checked
//! [`Setup`](phalanx_sim::setup::Setup).
//!
//! Start at [`Scenario`]. A [`Catalogue`] holds a game's built-in kinds, scenarios and maps, and
//! every failure is a [`ConfigError`] with a file, a line and a cause. `docs/scenarios.md` and
//! `docs/maps.md` in the repository describe the formats.

mod catalogue;
mod disk;
mod document;
mod error;
mod limits;
mod maps;
mod places;
mod scenario;
#[cfg(feature = "settings")]
pub mod settings;
mod source;

pub use catalogue::Catalogue;
pub use error::ConfigError;
pub use scenario::{Scenario, Upload};
