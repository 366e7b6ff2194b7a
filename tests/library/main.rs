//! The `phalanx` library as a game uses it.

mod determinism;
mod engine;
mod frames;
mod local;
mod manual;
mod patching;
mod remote;
mod saving;
