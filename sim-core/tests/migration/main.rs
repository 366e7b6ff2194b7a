//! Schemas, and the loading of what an earlier version of a game stored.

mod convoy;
mod fingerprint;
mod hooks;
mod kinds;
mod refusals;
mod release;
mod saves;
mod sections;
mod setups;
#[allow(dead_code, reason = "it is the engine's tests' too")]
#[path = "../engine/support.rs"]
mod support;
mod values;
mod versions;
