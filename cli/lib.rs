//! The command line of Phalanx, a deterministic lockstep RTS simulation server.
//!
//! No command knows the game that it runs. A game's own binary gets them all by calling [`main`]:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     phalanx::main(phalanx_game::standard(), phalanx::Catalogue::standard())
//! }
//! ```
//!
//! A game engine runs a match in its frame loop with a [`Session`], whose source is a
//! [`LocalMatch`] or a [`RemoteMatch`].

mod bench;
mod console;
mod demo;
mod differences;
mod failure;
mod hosting;
mod interrupt;
mod join;
mod local;
mod logging;
mod matches;
mod options;
mod order_counts;
mod page;
mod panics;
mod picture;
mod play;
mod progress;
mod recording;
mod replay;
mod run;
mod saved;
mod serve;
mod settings;
mod synctest;
mod tick_times;
mod trail;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
pub use local::{LocalError, LocalMatch, LocalSettings, Saving};
pub use phalanx_client::{ClientSettings, Event, Frame, RemoteMatch, Session, SessionSettings};
pub use phalanx_config::{Catalogue, ConfigError, Scenario};
pub use phalanx_sim::{Game, Runtime};
pub use {
    phalanx_client as client, phalanx_game as game, phalanx_protocol as protocol,
    phalanx_sim as sim,
};

use console::Console;
use logging::LogFormat;

/// A deterministic lockstep RTS simulation server.
#[derive(Parser)]
#[command(name = "phalanx", version, after_help = AFTER_HELP)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// Print results as JSON Lines; the last line is the summary
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// The form of the logs on standard error; RUST_LOG sets their level
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        env = "PHALANX_LOG_FORMAT",
        default_value = "text",
        help_heading = "Output"
    )]
    log_format: LogFormat,
}

const AFTER_HELP: &str = "Exit status: 0 success; 1 a desync, a bad replay, or a lost or refusing \
                          server; 2 bad usage or input.";

#[derive(Subcommand)]
enum Command {
    /// Host a battle between bots over QUIC on loopback, then verify its replay
    Demo(demo::Arguments),
    /// Play a scenario against bots, in a browser
    Play(play::Arguments),
    /// Simulate a scenario offline, at full speed
    Run(run::Arguments),
    /// Host matches; with a scenario, open one and print the invites to it
    Serve(serve::Arguments),
    /// Create, show and steer the matches of a running server
    Match(matches::Arguments),
    /// Check a server's settings, and show what holds
    Settings(settings::Arguments),
    /// Play or follow a match as a replica, a thin client or a watcher
    Join(join::Arguments),
    /// Verify, describe, watch, dump, compare or cut replays
    #[command(subcommand)]
    Replay(replay::Command),
    /// Play a scenario or a replay in twins that must agree, and name what makes them part
    Synctest(synctest::Arguments),
    /// Time whole ticks of the standard game on this machine
    Bench(bench::Arguments),
}

/// What every command works with.
struct Context {
    game: Game,
    catalogue: Catalogue,
    console: Console,
}

/// Runs the command in this process's arguments for `game`, and returns the exit status.
///
/// `catalogue` holds the game's built-in kinds and scenarios. On bad usage, `--help` or
/// `--version` this prints and ends the process. It installs a logger unless there is one.
#[must_use]
pub fn main(game: Game, catalogue: Catalogue) -> ExitCode {
    let line = CommandLine::parse();
    let console = Console::new(line.json, line.log_format);
    logging::install(line.log_format, console.bars());
    let context = Context {
        game,
        catalogue,
        console,
    };
    let result = match line.command {
        Command::Demo(arguments) => demo::execute(&context, &arguments),
        Command::Play(arguments) => play::execute(&context, &arguments),
        Command::Run(arguments) => run::execute(&context, &arguments),
        Command::Serve(arguments) => serve::execute(&context, &arguments),
        Command::Match(arguments) => matches::execute(&context, &arguments),
        Command::Settings(arguments) => settings::execute(&context, &arguments),
        Command::Join(arguments) => join::execute(&context, &arguments),
        Command::Synctest(arguments) => synctest::execute(&context, &arguments),
        Command::Bench(arguments) => bench::execute(&context, &arguments),
        Command::Replay(command) => replay::execute(&context, &command),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            context.console.complain(&failure);
            failure.status()
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_flags_of_every_command_are_consistent() {
        CommandLine::command().debug_assert();
    }
}
