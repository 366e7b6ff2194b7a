//! `phalanx replay`: the commands that read a replay.

mod cut;
mod diff;
mod dump;
mod info;
pub(crate) mod verify;
pub(crate) mod view;

use std::path::PathBuf;

use clap::Subcommand;

use crate::cli::{Context, Failure};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Simulate replays again, and compare every tick with the recorded hash
    Verify(verify::Arguments),
    /// Describe a replay and check its checksums, without simulating
    Info {
        /// The replay
        file: PathBuf,
    },
    /// Watch a replay in a browser: pause, seek, see a player's fog and a unit's fields
    View(view::Arguments),
    /// Print the units at a tick, as JSON Lines
    Dump(dump::Arguments),
    /// Find where two replays part: in the setup, the orders or the state
    Diff(diff::Arguments),
    /// Make a small replay of the ticks around one, for a bug report
    Cut(cut::Arguments),
}

pub(crate) fn execute(context: &Context, command: &Command) -> Result<(), Failure> {
    match command {
        Command::Verify(arguments) => verify::execute(context, arguments),
        Command::Info { file } => info::execute(context, file),
        Command::View(arguments) => view::execute(context, arguments),
        Command::Dump(arguments) => dump::execute(context, arguments),
        Command::Diff(arguments) => diff::execute(context, arguments),
        Command::Cut(arguments) => cut::execute(context, arguments),
    }
}
