//! `phalanx join`: plays or watches a match as a replica.

mod input;
mod news;
mod receipts;
mod record;
mod session;

use std::time::Duration;

use clap::{Args, ValueEnum};
use phalanx_client::{Client, ClientError, ClientSettings};
use phalanx_config::settings::parse_duration;
use phalanx_protocol::{Invite, Name};
use phalanx_sim::Tick;
use serde_json::{Value, json};

use crate::Context;
use crate::console::Fields;
use crate::failure::Failure;
use crate::options::{NetworkOptions, SpeedOptions};
use crate::progress::Progress;
use crate::trail::TrailOptions;
use record::Record;
use session::Session;

#[derive(Args)]
pub(crate) struct Arguments {
    /// An invite to a seat, to any free seat, or for spectators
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
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Simulate every turn, and check every hash
    Replica,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let Mode::Replica = arguments.mode;
    let invite: Invite = arguments.invite.parse()?;
    let mut settings = ClientSettings::default();
    settings.segmentation_offload = arguments.network.segmentation_offload();
    settings.reconnect_time = arguments.reconnect_time;
    settings.replica.name = arguments.name.clone().unwrap_or_default();
    settings.replica.team = arguments.team;
    settings.replica.ready = !arguments.no_ready;
    settings.replica.bot = arguments.bot.clone();
    settings.replica.corrupt = arguments.corrupt.map(Tick);
    settings.replica.check(&context.game)?;
    let runtime = arguments.speed.runtime()?;
    let record = Record::create(&arguments.trail)?;
    let network = arguments.network.start()?;

    let console = &context.console;
    let connecting = Progress::new(console, "connecting", None);
    let joined = Client::join(
        network.handle(),
        &invite,
        &context.game,
        &runtime,
        &settings,
    );
    drop(connecting);
    let client = match joined {
        Ok(client) => client,
        Err(error) => {
            let fields = Fields::of(json!({ "ticks": 0, "hash": null, "complete": false }));
            let outcome = Err(error.into());
            return console.finish(fields.and(dismissal_of(&outcome)), "Did not join", outcome);
        }
    };

    let mut session = Session::new(console, client, record);
    let typed = (!arguments.no_input).then(input::listen).flatten();
    let played = session.play(typed.as_ref());
    session.finish(played)
}

/// The summary's field for programs, if the server has sent this client away.
fn dismissal_of(outcome: &Result<(), Failure>) -> Value {
    match outcome {
        Err(Failure::Client(ClientError::Dismissed(why))) => json!({ "dismissal": why.name() }),
        _ => json!({}),
    }
}
