//! The `phalanx` library as a game uses it.

mod determinism;
mod engine;
mod frames;
mod local;
mod remote;
mod saving;
mod tutorial;
