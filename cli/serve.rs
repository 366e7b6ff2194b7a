//! `phalanx serve`: hosts one match of a scenario.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use phalanx_server::{Event, Server, ServerSettings};
use phalanx_sim::Tick;
use serde_json::json;

use crate::Context;
use crate::console::{Console, Fields};
use crate::failure::Failure;
use crate::hosting::Hosting;
use crate::interrupt::Interrupt;
use crate::options::{DEFAULT_DATA, NetworkOptions, SeedOption, SpeedOptions};
use crate::trail::TrailOptions;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A scenario's file, or the name of a built-in one
    scenario: PathBuf,
    /// The UDP address; 0.0.0.0:7420 is open to other machines, and port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420")]
    listen: SocketAddr,
    /// The folder for the server's key and the replays
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// End an undecided match at this tick [default: when every player has left]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// Exit when the clients have acknowledged the end, or 5 s after it
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let scenario = arguments.scenario.as_path();
    let world = arguments
        .seed
        .world(context, scenario, &arguments.speed.runtime()?)?;
    let trail = arguments
        .trail
        .create(&[scenario.exists().then_some(scenario)])?;
    let mut settings = ServerSettings::new(arguments.listen, &arguments.data);
    settings.segmentation_offload = arguments.network.segmentation_offload();
    settings.hosted.tick_limit = arguments.ticks.map(Tick);

    let interrupt = Interrupt::catch()?;
    let network = arguments.network.start()?;
    let server = Server::open(network.handle(), world, &settings)?;
    announce(&context.console, &server)?;

    let mut hosting = Hosting::new(server, &context.console, trail, settings.hosted.tick_limit)?;
    let mut closed = false;
    while !(closed && (arguments.once || interrupt.is_raised())) {
        if interrupt.is_raised() {
            hosting.server.stop()?;
        }
        if hosting.poll()? == Some(Event::Closed) {
            closed = true;
            if !arguments.once && !interrupt.is_raised() {
                tracing::info!("the server stays up until Ctrl-C; with --once it would exit now");
            }
        }
    }
    let (fields, text) = hosting.close();
    context.console.finish(fields, text, Ok(()))
}

fn announce(console: &Console, server: &Server) -> Result<(), Failure> {
    let (invite, seats) = (server.invite(), server.hosted().standings().count());
    let fields = Fields::of(json!({
        "invite": invite.to_string(),
        "seats": seats,
        "replay": server.replay().display().to_string(),
    }));
    let text = format!(
        "The match starts when every seat is taken; it has {seats}. To take one:\n\n\
         phalanx join {invite}\n"
    );
    console.report("listening", fields, text)
}
