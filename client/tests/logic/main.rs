//! The clients without I/O, in virtual time: against a scripted server, and a real match behind a simulated link.

mod engine;
mod holding_back;
mod outages;
mod script;
mod stepped;
mod thin;
mod watcher;
mod wire;
