//! What the command line says about itself: its versions, examples and shell completions.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Command;
use clap_complete::Shell;
use phalanx_protocol::PROTOCOL_VERSION;
use phalanx_replay::FORMAT_VERSION;
use phalanx_sim::{Game, RULES_VERSION};

use crate::cli::Failure;
use crate::cli::console::printed;

const STATUSES: &str = "Exit status: 0 success; 1 a desync, a bad replay, or a lost or refusing \
                        server; 2 bad usage or input.";

/// A command line and its purpose on each line. A command's help shows those that begin with it.
const EXAMPLES: &str = "\
demo                                            # Watch 20,480 units fight
demo --scenario duel --ticks 300                # Ten seconds of a smaller match
play --open                                     # Play against a bot
play scenario.ron --bot idle                    # Try your own scenario
play --game mygame --open                       # Play a game in Lua, and edit it meanwhile
new mygame                                      # Start a game of your own in Lua
init                                            # Start a scenario of your own
init phalanx.toml                               # Start a server's settings
check scenario.ron phalanx.toml                 # Find their mistakes
check mygame                                    # Find those of a game in Lua
run duel --bot rush --record duel.replay        # Record a match of bots
run march --ticks 900 --picture march.png       # Draw where the units went
serve duel --once                               # Host one match, and print its invites
serve --config phalanx.toml                     # Host the matches that the API creates
serve --from duel.replay --tick 300             # Load a saved game
match create duel --bot 1=rush                  # Open a match on the running server
match list --state live                         # See what it hosts
health --ready                                  # Ask whether it takes matches
settings --config phalanx.toml                  # Show what holds, with variables and flags
join INVITE --bot rush                          # Take a seat, and let a bot play it
join INVITE --mode watch --hashes seen.txt      # Follow the hashes
replay verify replays --junit report.xml        # Check a folder in CI
replay info duel.replay                         # See who played and won
replay view duel.replay --open                  # Watch it
replay dump duel.replay --tick 300              # List the units of a tick
replay diff a.replay b.replay                   # Find where two runs part
replay cut duel.replay --tick 300 -o bug.replay # Keep six seconds
module export                                   # Freeze the rules of the game in this folder
module list                                     # See which older rules this program plays
synctest duel --bot rush                        # Check that the game is deterministic
bench march --units 1000000                     # Time a million marching units
bench host --matches 100                        # See whether this machine holds 100 matches
bench link --loss 20                            # Lose a fifth of the packets
bench scripts                                   # Compare rules in Lua and in Rust
bench view --in-view 5000                       # Cost a thin client
completions bash                                # Print the script for bash to source";

/// The examples that the program's own help shows.
const FIRST_EXAMPLES: [&str; 6] = [
    "demo",
    "play --open",
    "new mygame",
    "init",
    "serve duel --once",
    "synctest duel --bot rush",
];

/// Adds the versions and the examples.
pub(crate) fn describe(command: Command, game: &Game) -> Command {
    let version = format!(
        "{} (protocol {PROTOCOL_VERSION}, replay format {FORMAT_VERSION}, rules {RULES_VERSION}, \
         game {} {})",
        env!("CARGO_PKG_VERSION"),
        game.name(),
        game.version()
    );
    let first = examples_text(|line| FIRST_EXAMPLES.contains(&line));
    // Clap wants a text that lives as long as the process.
    let command = command.version(&*version.leak());
    with_examples(command, "").after_help(format!("{first}\n\n{STATUSES}"))
}

/// Adds examples to each subcommand. `words` lead to `command`, each with a space after it.
fn with_examples(command: Command, words: &str) -> Command {
    command.mut_subcommands(|inner| {
        let words = format!("{words}{} ", inner.get_name());
        let text = examples_text(|line| format!("{line} ").starts_with(&words));
        let inner = with_examples(inner, &words);
        match text.is_empty() {
            true => inner,
            false => inner.after_help(text),
        }
    })
}

fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = EXAMPLES.lines().filter_map(|row| row.split_once(" # "));
    rows.map(|(line, why)| (line.trim_end(), why))
}

fn examples_text(is_wanted: impl Fn(&str) -> bool) -> String {
    let chosen = Vec::from_iter(examples().filter(|(line, _)| is_wanted(line)));
    let program = program();
    let Some(width) = chosen.iter().map(|(line, _)| line.len()).max() else {
        return String::new();
    };
    let rows = chosen
        .iter()
        .map(|(line, why)| format!("\n  {program} {line:width$}  # {why}"));
    format!("Examples:{}", String::from_iter(rows))
}

/// The name of the running program, since a game's own binary has its own.
fn program() -> String {
    let path = PathBuf::from(env::args_os().next().unwrap_or_default());
    let name = path.file_stem().and_then(|name| name.to_str());
    name.unwrap_or("phalanx").to_owned()
}

pub(crate) fn complete(mut command: Command, shell: Shell) -> Result<(), Failure> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, program(), &mut script);
    printed(io::stdout().write_all(&script))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::CommandLine;

    #[test]
    fn every_example_is_good_usage() {
        let invite = format!("phalanx://a:1/{:064}/{:016}/{:032}", 0, 0, 0);
        assert_eq!(examples().count(), EXAMPLES.lines().count());
        for first in FIRST_EXAMPLES {
            assert!(examples().any(|(line, _)| line == first), "{first}");
        }
        for (line, _) in examples() {
            let line = format!("phalanx {}", line.replace("INVITE", &invite));
            let parsed = CommandLine::command().try_get_matches_from(line.split(' '));
            assert!(parsed.is_ok(), "{line}: {}", parsed.unwrap_err());
        }
    }

    #[test]
    fn every_command_has_an_example() {
        let command = describe(CommandLine::command(), &phalanx_game::standard());
        for inner in command.get_subcommands() {
            let help = inner.get_after_help().map(ToString::to_string);
            let name = inner.get_name();
            assert!(help.is_some_and(|help| help.contains(name)), "{name}");
        }
    }
}
