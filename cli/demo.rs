//! `phalanx demo`: a server and its bots over QUIC on loopback, then the check of their replay.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use clap::Args;
use phalanx_client::{Client, ClientError, ClientSettings};
use phalanx_server::{Event, Server, ServerSettings};
use phalanx_sim::{Runtime, Tick};
use serde_json::json;

use crate::Context;
use crate::failure::Failure;
use crate::hosting::Hosting;
use crate::interrupt::{Interrupt, PATIENCE};
use crate::options::{DEFAULT_DATA, NetworkOptions, SeedOption, SpeedOptions};
use crate::replay::verify;
use crate::trail::{Trail, TrailOptions};

/// The bots share the server's processor, so on a small machine they end well after it.
const END_GRACE: Duration = Duration::from_secs(120);

/// The bots that make the best show, best first.
const USUAL_BOTS: [&str; 2] = ["rush", "wander"];

#[derive(Args)]
pub(crate) struct Arguments {
    /// How many ticks to play, unless the game is decided sooner
    #[arg(long, value_name = "N", default_value_t = 600)]
    ticks: u32,
    /// A scenario's file, or the name of a built-in one [default: the first built-in one]
    #[arg(long)]
    scenario: Option<PathBuf>,
    /// The bot that plays each seat [default: rush, or else wander, or else the game's first]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// The folder for the server's key and the replay
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

type BotThread<'scope> = ScopedJoinHandle<'scope, Result<(), ClientError>>;

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let mut bot = ClientSettings::default();
    bot.segmentation_offload = arguments.network.segmentation_offload();
    let bots = || context.game.bot_names();
    let usual = USUAL_BOTS
        .into_iter()
        .find(|&usual| bots().any(|name| name == usual))
        .or(bots().next());
    bot.replica.bot = arguments.bot.as_deref().or(usual).map(str::to_owned);
    bot.replica.check(&context.game)?;
    let mut settings =
        ServerSettings::new(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), &arguments.data);
    settings.segmentation_offload = bot.segmentation_offload;
    settings.hosted.tick_limit = Some(Tick(arguments.ticks));
    settings.hosted.end_grace = END_GRACE;

    let first = Path::new(
        context
            .catalogue
            .scenario_names()
            .next()
            .unwrap_or("battle"),
    );
    let (runtime, scenario) = (
        arguments.speed.runtime()?,
        arguments.scenario.as_deref().unwrap_or(first),
    );
    let world = arguments.seed.world(context, scenario, &runtime)?;
    let trail = arguments
        .trail
        .create(&[scenario.exists().then_some(scenario)])?;
    let (game, seats) = (&context.game, world.setup().players);
    let interrupt = Interrupt::catch()?;
    let network = arguments.network.start()?;
    let server = Server::open(network.handle(), world, &settings)?;
    let (invite, replay) = (server.invite().clone(), server.replay().to_owned());
    tracing::info!("hosting on {} for {seats} bots", invite.authority());

    // In the server's pool, the bots' work would hold up its ticks.
    let own_thread = arguments.speed.runtime_with(1)?;
    let play = || {
        play_seat(Client::join(
            network.handle(),
            &invite,
            game,
            &own_thread,
            &bot,
        )?)
    };
    let ((fields, mut text), played) = thread::scope(|scope| {
        // Owned in here, so that an error drops the server and thereby ends the bots.
        let mut hosting =
            Hosting::new(server, &context.console, trail, settings.hosted.tick_limit)?;
        let bots: Result<Vec<_>, _> = (0..seats)
            .map(|_| thread::Builder::new().spawn_scoped(scope, play))
            .collect();
        let bots = bots.map_err(Failure::system("start a bot"))?;
        host(&mut hosting, &bots, &interrupt)?;
        let agreed = check_agreement(&hosting);
        Ok::<_, Failure>((hosting.close(), await_bots(bots).and(agreed)))
    })?;

    let verified = check_replay(context, &replay, &runtime);
    if verified.is_ok() {
        text += "\nThe replay verifies: simulated again, it gives the same hash on every tick.";
    }
    let fields = fields.and(json!({ "verified": verified.is_ok() }));
    context.console.finish(fields, text, played.and(verified))
}

fn play_seat(mut client: Client) -> Result<(), ClientError> {
    let mut outcome = Ok(());
    while outcome.is_ok() && client.replica().end().is_none() {
        outcome = client.poll(PATIENCE).map(drop);
    }
    client.leave();
    outcome
}

fn host(hosting: &mut Hosting, bots: &[BotThread], interrupt: &Interrupt) -> Result<(), Failure> {
    let tick_rate = u32::from(hosting.server.hosted().world().setup().tick_rate);
    loop {
        // A bot that is done before the end has failed, and a lobby would wait for it forever.
        if interrupt.is_raised() || bots.iter().any(BotThread::is_finished) {
            hosting.server.stop()?;
        }
        match hosting.poll()? {
            Some(Event::Closed) => return Ok(()),
            Some(Event::Tick(tick)) if tick.0 % tick_rate == 0 && !hosting.shows_progress() => {
                tracing::info!("{}", hosting.status());
            }
            _ => {}
        }
    }
}

fn await_bots(bots: Vec<BotThread>) -> Result<(), Failure> {
    for bot in bots {
        bot.join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    }
    Ok(())
}

fn check_agreement(hosting: &Hosting) -> Result<(), Failure> {
    let hosted = hosting.server.hosted();
    let last = hosted.world().tick();
    // Interrupted in the lobby, a match has no players to agree.
    let confirmed = last == Tick(0) || hosted.standings().all(|seat| seat.agreed == Some(last));
    if hosting.desyncs() > 0 || !confirmed {
        return Err(Failure::Demo(format!(
            "not every bot agreed up to tick {last}"
        )));
    }
    Ok(())
}

fn check_replay(context: &Context, path: &Path, runtime: &Runtime) -> Result<(), Failure> {
    let mut playback = verify::open(context, path, runtime)?;
    verify::play(context, path, &mut playback, &mut Trail::default())?;
    match playback.end() {
        Some(_) => Ok(()),
        None => Err(Failure::Demo("its replay has no end".to_owned())),
    }
}
