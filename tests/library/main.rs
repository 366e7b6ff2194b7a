//! Sessions in a frame loop under a virtual clock: local matches, and a server behind a made-up link.

mod determinism;
mod engine;
mod frames;
mod holding_back;
mod local;
mod saving;
mod stepped;
mod wire;
