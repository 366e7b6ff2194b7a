//! The server's and the client's logic, wired together in memory under a virtual clock.

mod agreement;
mod budget;
mod chat;
mod clock;
mod disk;
mod fog;
mod forfeits;
mod interactive;
mod keyframes;
mod leaving;
mod lobby;
mod orders;
mod pauses;
mod peer;
mod playing_on;
#[path = "../support/race.rs"]
mod race;
mod receipts;
mod rejoining;
mod restarts;
mod rights;
mod screen;
mod shared_views;
mod simulator;
mod spectators;
mod squads;
mod steps;
mod table;
mod tokens;
mod verdict;
mod views;
mod watchers;
