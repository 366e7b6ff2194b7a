//! The command line: it reads arguments, calls the library, and prints.

mod authoring;
#[cfg(feature = "bench")]
mod bench;
mod console;
mod demo;
mod failure;
mod health;
mod help;
mod hosting;
mod interrupt;
mod join;
mod logging;
mod matches;
mod module;
mod options;
mod outputs;
mod page;
#[cfg_attr(not(feature = "pictures"), path = "no_picture.rs")]
mod picture;
mod play;
mod progress;
mod replay;
mod run;
mod scripts;
mod serve;
mod settings;
mod synctest;
mod tick_times;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use phalanx_config::Catalogue;
use phalanx_sim::Game;

use console::{Console, Fields};
use failure::Failure;
use logging::LogFormat;
use progress::Progress;
use scripts::GameFolder;

/// The stack of a main thread on Linux and macOS. On Windows that has 1 MiB, so a command runs on another.
const STACK_BYTES: usize = 8 << 20;

/// A deterministic lockstep RTS simulation server.
#[derive(Parser)]
#[command(name = "phalanx")]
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
    /// A rules module, to play the replays and resume the matches of an older version; repeat it
    #[arg(long, global = true, value_name = "FILE", env = "PHALANX_MODULE")]
    module: Vec<PathBuf>,
    /// The folder of a game in Lua, for the matches that this command starts
    #[arg(long, global = true, value_name = "DIR")]
    game: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Host a battle between bots over QUIC on loopback, then verify its replay
    Demo(demo::Arguments),
    /// Play a scenario against bots, in a browser
    Play(play::Arguments),
    /// Write a small game in Lua to start from
    New {
        /// The folder to write it to
        folder: PathBuf,
    },
    /// Write a commented scenario, or a server's settings, to start from
    Init {
        /// The file to make; one that ends in .toml gets a server's settings
        #[arg(default_value = "scenario.ron")]
        file: PathBuf,
    },
    /// Find the mistakes in scenarios, settings and games in Lua
    Check(authoring::Check),
    /// Simulate a scenario offline, at full speed
    Run(run::Arguments),
    /// Host matches; with a scenario, open one and print the invites to it
    Serve(serve::Arguments),
    /// Create, show and steer the matches of a running server
    Match(matches::Arguments),
    /// Ask a running server whether it works
    Health(health::Arguments),
    /// Show the settings that a server would have, from its flags, variables and file
    Settings(settings::Arguments),
    /// Play or follow a match as a replica, a thin client or a watcher
    Join(join::Arguments),
    /// Verify, describe, watch, dump, compare or cut replays
    #[command(subcommand)]
    Replay(replay::Command),
    /// Freeze a game's rules, so that later versions can play its replays
    #[command(subcommand)]
    Module(module::Command),
    /// Play a scenario or a replay in twins that must agree, and name what makes them part
    Synctest(synctest::Arguments),
    /// Time whole ticks of the standard game on this machine
    #[cfg(feature = "bench")]
    Bench(bench::Arguments),
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// What every command works with.
pub(crate) struct Context {
    /// The program's own game, or that of the folder.
    game: Game,
    folder: Option<GameFolder>,
    catalogue: Catalogue,
    console: Console,
}

impl Context {
    /// The scenario that is named, or else that of the game's folder.
    fn scenario_or_folders(&self, named: &Option<PathBuf>) -> Option<PathBuf> {
        let own = |folder: &GameFolder| folder.path.join(scripts::SCENARIO_FILE);
        named.clone().or_else(|| self.folder.as_ref().map(own))
    }

    /// The same, for a command that has no default of its own.
    fn required_scenario(&self, named: &Option<PathBuf>) -> Result<PathBuf, Failure> {
        let scenario = self.scenario_or_folders(named);
        scenario.ok_or_else(|| Failure::usage("name a <SCENARIO>, or a game's folder with --game"))
    }

    /// The name of the built-in scenario that `path` stands for, if there is one.
    fn built_in(&self, path: &Path) -> Option<&str> {
        let mut names = self.catalogue.scenario_names();
        names.find(|&name| path.as_os_str() == name)
    }
}

/// Takes a lock even if a thread has panicked with it. What the locks here guard stays usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the command in this process's arguments for `game`, and returns the exit status.
///
/// `catalogue` holds the game's built-in kinds and scenarios. On bad usage, `--help` or
/// `--version` this prints and ends the process. It installs a logger unless there is one.
#[must_use]
pub fn main(game: Game, catalogue: Catalogue) -> ExitCode {
    if !cfg!(windows) {
        return run_command(game, catalogue);
    }
    let command = thread::Builder::new()
        .name("main".to_owned())
        .stack_size(STACK_BYTES)
        .spawn(|| run_command(game, catalogue));
    let outcome = command.expect("a new process can start a thread").join();
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

fn run_command(game: Game, catalogue: Catalogue) -> ExitCode {
    let mut grammar = help::describe(CommandLine::command(), &game);
    let line = CommandLine::from_arg_matches(&grammar.get_matches_mut())
        .unwrap_or_else(|error| error.format(&mut grammar).exit());
    let console = Console::new(line.json, line.log_format);
    logging::install(line.log_format, &console.bars);
    let mut context = Context {
        game,
        folder: None,
        catalogue,
        console,
    };
    scripts::silence_faults();
    let result = scripts::containing_faults(|| {
        context.game = module::attach(context.game.clone(), &line.module)?;
        // A replay is played by its own scripts.
        if let Some(path) = line
            .game
            .filter(|_| !matches!(line.command, Command::Replay(_)))
        {
            let (folder, game) = GameFolder::load(&path, &context.game)?;
            context.folder = Some(folder);
            context.game = game;
        }
        execute(&context, line.command)
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            context.console.complain(&failure);
            failure.status()
        }
    }
}

fn execute(context: &Context, command: Command) -> Result<(), Failure> {
    match command {
        Command::Demo(arguments) => demo::execute(context, &arguments),
        Command::Play(arguments) => play::execute(context, &arguments),
        Command::New { folder } => scripts::new(context, &folder),
        Command::Init { file } => authoring::init(context, &file),
        Command::Check(arguments) => authoring::check(context, &arguments),
        Command::Health(arguments) => health::execute(context, &arguments),
        Command::Completions { shell } => help::complete(CommandLine::command(), shell),
        Command::Run(arguments) => run::execute(context, &arguments),
        Command::Serve(arguments) => serve::execute(context, &arguments),
        Command::Match(arguments) => matches::execute(context, &arguments),
        Command::Settings(arguments) => settings::execute(context, &arguments),
        Command::Join(arguments) => join::execute(context, &arguments),
        Command::Synctest(arguments) => synctest::execute(context, &arguments),
        #[cfg(feature = "bench")]
        Command::Bench(arguments) => bench::execute(context, &arguments),
        Command::Replay(command) => replay::execute(context, &command),
        Command::Module(command) => module::execute(context, &command),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_of_every_command_are_consistent() {
        CommandLine::command().debug_assert();
    }
}
