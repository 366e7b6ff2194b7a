//! The engine through its public API.

mod arrival;
mod bodies;
mod colliders;
mod commands;
mod determinism;
mod diagnostics;
mod holdups;
mod measure;
mod movement;
mod parallel;
mod paths;
mod queries;
mod reflect;
mod spawns;
mod support;
mod views;
