//! The engine through its public API.

mod altered;
mod angles;
mod arrival;
mod bodies;
mod colliders;
mod commands;
mod determinism;
mod diagnostics;
mod gaps;
mod holdups;
mod journeys;
mod knowledge;
mod measure;
mod movement;
mod parallel;
mod path_queries;
mod paths;
mod queries;
mod reflect;
mod rig;
mod sight;
mod spawns;
mod support;
mod terrain;
mod traffic;
mod views;
