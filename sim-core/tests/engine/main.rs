//! The engine through its public API.

mod commands;
mod determinism;
mod measure;
mod movement;
mod paths;
mod spawns;
#[path = "../support/mod.rs"]
mod support;
