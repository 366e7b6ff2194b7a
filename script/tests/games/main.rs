//! Games in Lua, played through the engine's public API.

mod annotations;
mod folders;
mod kit;
mod library;
mod migrations;
mod rules;
mod sandbox;
mod state;
mod units;
