//! The server's and the client's logic, wired together in memory under a virtual clock.

mod agreement;
mod budget;
mod clock;
mod lobby;
mod orders;
#[path = "../support/race.rs"]
mod race;
mod receipts;
mod table;
mod verdict;
