//! `phalanx serve` and its clients, as separate processes.

mod bad_clients;
mod crashes;
mod live;
mod own_match;
mod saved_game;
mod scripts;
