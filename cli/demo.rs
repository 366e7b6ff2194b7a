//! `phalanx demo`: a server and its bots over QUIC on loopback, then the check of their replay.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use clap::Args;
use phalanx_client::{Client, ClientError, ClientSettings};
use phalanx_protocol::Invite;
use phalanx_server::{MatchInfo, MatchSettings};
use phalanx_sim::{Game, Tick};
use serde_json::json;

use crate::bots::Bots;
use crate::cli::hosting::{Hosting, MatchMonitor, request_for};
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::options::{DEFAULT_DATA, NetworkOptions, SeedOption, SpeedOptions, start_network};
use crate::cli::outputs::OutputFileOptions;
use crate::cli::page::PageOptions;
use crate::cli::replay::verify;
use crate::cli::scripts::own_bots;
use crate::cli::{Context, Failure};

/// The bots share the server's processor, so on a small machine they end well after it.
const END_GRACE: Duration = Duration::from_secs(120);

/// A server in the same process is never away for long, unless the demo has failed.
const RECONNECT_TIME: Duration = Duration::from_secs(10);

/// The bots that make the best show, best first.
const DEFAULT_BOTS: [&str; 2] = ["rush", "wander"];

#[derive(Args)]
pub(crate) struct Arguments {
    /// How many ticks to play, unless the game is decided sooner
    #[arg(long, value_name = "N", default_value_t = 600)]
    ticks: u32,
    /// A scenario's file, or the name of a built-in one [default: that of --game, or the first built-in one]
    #[arg(long)]
    scenario: Option<PathBuf>,
    /// The bot that plays each seat [default: the first of --game, or rush, or else wander, or else the game's first]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// The folder for the server's key and the replay [default: phalanx-data/demo]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    outputs: OutputFileOptions,
}

type BotThread<'scope> = ScopedJoinHandle<'scope, Result<(), ClientError>>;

/// The `named` bot, or else the game's bot that makes the best opponent.
pub(crate) fn choose_bot(game: &Game, named: Option<&str>) -> Option<String> {
    let is_known = |bot: &&str| game.bot_names().any(|name| name == *bot);
    let best = DEFAULT_BOTS.into_iter().find(is_known);
    let bot = named
        .or(own_bots(game).next())
        .or(best)
        .or(game.bot_names().next());
    bot.map(str::to_owned)
}

impl Arguments {
    fn bot(&self, game: &Game) -> Result<ClientSettings, Failure> {
        let mut settings = self.network.client_settings();
        settings.reconnect_time = RECONNECT_TIME;
        settings.replica.bot = choose_bot(game, self.bot.as_deref());
        // A replica would wait for the match's scripts before it refused a bot.
        Bots::new(game, 1, settings.replica.bot.as_slice())?;
        Ok(settings)
    }

    fn match_settings(&self) -> MatchSettings {
        let mut settings = MatchSettings::default();
        settings.tick_limit = Some(Tick(self.ticks));
        settings.end_grace = END_GRACE;
        settings
    }
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let Context { game, console, .. } = context;
    let bot = arguments.bot(game)?;
    let runtime = arguments.speed.runtime()?;
    let first = context.catalogue.scenario_names().next();
    let first = Path::new(first.unwrap_or("battle"));
    let given = context.scenario_or_folders(&arguments.scenario);
    let name = given.as_deref().unwrap_or(first);
    let scenario = arguments.seed.scenario(context, name)?;
    let outputs = arguments.outputs.create(&[name.exists().then_some(name)])?;
    let mut monitor = MatchMonitor::new(console, outputs);
    monitor.logs_status = true;

    let interrupt = Interrupt::catch()?;
    let network = start_network()?;
    let tokio = network.handle();
    let default_data = Path::new(DEFAULT_DATA).join("demo");
    let data = arguments.data.as_ref().unwrap_or(&default_data);
    let settings = arguments.page.local_host(&arguments.network, data);
    let hosting = Hosting::start(context, tokio, &runtime, settings, Some(monitor), None)?;
    let request = request_for(name, &scenario, arguments.match_settings());
    let id = hosting.open(request, Some(&scenario))?;
    let invites = hosting.host.invites(id);
    if let Some((site, invites)) = hosting.host.web_server().zip(invites.as_ref()) {
        let way = (site, invites.spectator.token);
        let text = "Watch it in a browser:";
        let spectators = json!({
            "spectator_link": invites.link(&invites.spectator),
            "spectator_invite": invites.spectator.to_string(),
        });
        arguments.page.announce(console, way, spectators, text)?;
    }
    let seats = Vec::from_iter(invites.into_iter().flat_map(|all| all.seats).flatten());
    let address = hosting.host.address();
    tracing::info!("hosting on {address} for {} bots", seats.len());

    // With workers, the bots would take the processor from the server's ticks.
    let own_thread = arguments.speed.runtime_with(1)?;
    let play = |invite: &Invite| play_seat(Client::join(tokio, invite, game, &own_thread, &bot)?);
    let (info, (fields, mut text, hosted), played) = thread::scope(|scope| {
        // The host is owned in here, so that an error drops the server and thereby ends the bots.
        let mut hosting = hosting;
        let bots: Result<Vec<_>, _> = seats
            .iter()
            .map(|invite| thread::Builder::new().spawn_scoped(scope, || play(invite)))
            .collect();
        let bots = bots.map_err(Failure::system("start a bot"))?;
        // A bot that is done before the end has failed, and the match would wait for its return.
        let should_end = || interrupt.is_raised() || bots.iter().any(BotThread::is_finished);
        let info = hosting.run_to_end(should_end);
        Ok::<_, Failure>((info, hosting.summary(), await_bots(bots)))
    })?;

    let verified = match verify::check(context, &info.replay, &runtime) {
        Ok(false) => Err(failure("its replay has no end")),
        other => other.map(drop),
    };
    if verified.is_ok() {
        text += "\nThe replay verifies: simulated again, it gives the same hash on every tick.";
    }
    let fields = fields.and(json!({ "verified": verified.is_ok() }));
    let outcome = hosted.and(played).and(check_agreement(&info)).and(verified);
    console.finish(fields, text, outcome)
}

fn play_seat(mut client: Client) -> Result<(), ClientError> {
    let mut outcome = Ok(());
    while outcome.is_ok() && client.replica().end().is_none() {
        outcome = client.poll(PATIENCE).map(drop);
    }
    client.leave();
    outcome
}

fn await_bots(bots: Vec<BotThread>) -> Result<(), Failure> {
    let join = |bot: BotThread| bot.join().unwrap_or_else(|panic| resume_unwind(panic));
    Ok(bots.into_iter().try_for_each(join)?)
}

fn check_agreement(info: &MatchInfo) -> Result<(), Failure> {
    let Some(status) = &info.status else {
        return Ok(());
    };
    let last = status.tick;
    // Interrupted in the lobby, a match has no players to agree.
    let confirmed = last == Tick(0) || status.seats.iter().all(|seat| seat.agreed == Some(last));
    if status.desyncs > 0 || !confirmed {
        return Err(failure(&format!("not every bot agreed up to tick {last}")));
    }
    Ok(())
}

fn failure(cause: &str) -> Failure {
    Failure::Finding(format!("the demo failed: {cause}"))
}
