//! `phalanx join`: plays or watches a match as a replica, a thin client or a watcher.

mod flags;
mod input;
mod modes;
mod play;
mod reports;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use phalanx_client::{Address, Client, ClientError};
use phalanx_config::settings::parse_duration;
use phalanx_protocol::Name;
use serde_json::json;
use tokio::runtime::Handle;

use crate::cli::options::{NetworkOptions, SpeedOptions, start_network};
use crate::cli::outputs::OutputFileOptions;
use crate::cli::{Context, Failure, Fields};
use modes::{ClientMode, Recorder};

#[derive(Args)]
pub(crate) struct Arguments {
    /// An invite to a seat, to any free seat, or for spectators; or such a link, for a network without UDP
    // Not parsed by clap, whose errors would quote the secret in it.
    invite: String,
    /// How to take part
    #[arg(long, default_value = "replica")]
    mode: Mode,
    /// What the others see this client as
    #[arg(long, value_name = "NAME")]
    name: Option<Name>,
    /// The team to ask for, in a lobby that lets players choose
    #[arg(long, value_name = "N")]
    team: Option<u16>,
    /// Hold the lobby until /ready is typed
    #[arg(long, conflicts_with = "no_input")]
    no_ready: bool,
    /// Leave standard input alone, whose lines are otherwise chat and commands
    #[arg(long)]
    no_input: bool,
    /// How long to keep dialling a server that is lost or busy
    #[arg(long, value_name = "TIME", default_value = "120s", value_parser = parse_duration)]
    reconnect_time: Duration,
    /// One of the game's bots, to play the seat [default: no orders]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// A drill: move one unit by the smallest step just before hashing this tick
    #[arg(long, value_name = "TICK")]
    corrupt: Option<u32>,
    /// The part of the map that a thin client is shown, in whole units [default: all of it]
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = flags::viewport)]
    viewport: Option<[i32; 4]>,
    /// For an https link, trust the authorities in this PEM file in place of the public ones
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    outputs: OutputFileOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Simulate every turn, and check every hash
    Replica,
    /// Be shown what the team sees, and simulate nothing
    Thin,
    /// Take no seat, and follow only hashes and status
    Watch,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let game = &context.game;
    let address = arguments.invite.parse::<Address>()?;
    let settings = arguments.settings(game, &address)?;
    match arguments.mode {
        Mode::Replica => {
            let runtime = arguments.speed.runtime()?;
            join_and_play(context, arguments, |tokio| {
                Client::join(tokio, address, game, &runtime, &settings)
            })
        }
        // Only a bot needs the server's game to be this one.
        Mode::Thin => join_and_play(context, arguments, |tokio| {
            let game = arguments.bot.is_some().then_some(game);
            Client::join_thin(tokio, address, game, &settings)
        }),
        Mode::Watch => join_and_play(context, arguments, |tokio| {
            let name = arguments.name.clone().unwrap_or_default();
            Client::watch(tokio, address, name, &settings)
        }),
    }
}

fn join_and_play<M: ClientMode>(
    context: &Context,
    arguments: &Arguments,
    join: impl FnOnce(&Handle) -> Result<Client<M>, ClientError>,
) -> Result<(), Failure> {
    let recorder = Recorder::create(&arguments.outputs)?;
    let network = start_network()?;

    let console = &context.console;
    let client = match console.during("connecting", || join(network.handle())) {
        Ok(client) => client,
        Err(error) => {
            let outcome = Err(error.into());
            let fields = Fields::of_nothing().and(json!({ "complete": false }));
            let fields = fields.and_some("dismissal", dismissal_of(&outcome));
            return console.finish(fields, "Did not join", outcome);
        }
    };

    play::run(console, arguments, client, recorder)
}

/// Why the server has sent this client away, if it has, in a word for programs.
fn dismissal_of(outcome: &Result<(), Failure>) -> Option<&'static str> {
    match outcome {
        Err(Failure::Client(ClientError::Dismissed(why))) => Some(why.name()),
        _ => None,
    }
}
