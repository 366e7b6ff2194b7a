//! `phalanx demo`: a server and its bots over QUIC on loopback, then the check of their replay.

use std::path::{Path, PathBuf};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use clap::Args;
use phalanx_client::{Client, ClientError, ClientSettings};
use phalanx_protocol::Invite;
use phalanx_server::{HostSettings, MatchInfo, MatchSettings};
use phalanx_sim::{Game, Tick};
use serde_json::json;

use crate::cli::Context;
use crate::cli::failure::Failure;
use crate::cli::hosting::{Hosting, MatchMonitor, request_for};
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::options::{DEFAULT_DATA, NetworkOptions, SeedOption, SpeedOptions};
use crate::cli::outputs::OutputFileOptions;
use crate::cli::page::PageOptions;
use crate::cli::replay::verify;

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
    /// A scenario's file, or the name of a built-in one [default: the first built-in one]
    #[arg(long)]
    scenario: Option<PathBuf>,
    /// The bot that plays each seat [default: rush, or else wander, or else the game's first]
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

/// The game's bot that makes the best opponent.
pub(crate) fn default_bot(game: &Game) -> Option<&str> {
    let is_known = |bot: &&str| game.bot_names().any(|name| name == *bot);
    DEFAULT_BOTS
        .into_iter()
        .find(is_known)
        .or(game.bot_names().next())
}

impl Arguments {
    fn bot(&self, context: &Context) -> Result<ClientSettings, Failure> {
        let mut settings = ClientSettings::default();
        settings.segmentation_offload = self.network.segmentation_offload();
        settings.reconnect_time = RECONNECT_TIME;
        settings.replica.bot = self
            .bot
            .as_deref()
            .or(default_bot(&context.game))
            .map(str::to_owned);
        settings.replica.check(&context.game)?;
        Ok(settings)
    }

    fn host(&self) -> HostSettings {
        let default = || Path::new(DEFAULT_DATA).join("demo");
        let mut settings = self
            .page
            .local_host(self.data.clone().unwrap_or_else(default));
        settings.network.segmentation_offload = self.network.segmentation_offload();
        settings
    }

    fn match_settings(&self) -> MatchSettings {
        let mut settings = MatchSettings::default();
        settings.tick_limit = Some(Tick(self.ticks));
        settings.end_grace = END_GRACE;
        settings
    }
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let bot = arguments.bot(context)?;
    let runtime = arguments.speed.runtime()?;
    let first = context.catalogue.scenario_names().next();
    let first = Path::new(first.unwrap_or("battle"));
    let name = arguments.scenario.as_deref().unwrap_or(first);
    let scenario = arguments.seed.scenario(context, name)?;
    let outputs = arguments.outputs.create(&[name.exists().then_some(name)])?;
    let monitor = Some(MatchMonitor::new(&context.console, outputs).logging_status());

    let interrupt = Interrupt::catch()?;
    let network = arguments.network.start()?;
    let tokio = network.handle();
    let game = &context.game;
    let hosting = Hosting::start(context, tokio, &runtime, arguments.host(), monitor, None)?;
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
        arguments.page.announce(context, way, spectators, text)?;
    }
    let seats = Vec::from_iter(invites.into_iter().flat_map(|all| all.seats).flatten());
    tracing::info!(
        "hosting on {} for {} bots",
        hosting.host.address(),
        seats.len()
    );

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
        Ok(false) => Err(Failure::Demo("its replay has no end".to_owned())),
        other => other.map(drop),
    };
    if verified.is_ok() {
        text += "\nThe replay verifies: simulated again, it gives the same hash on every tick.";
    }
    let fields = fields.and(json!({ "verified": verified.is_ok() }));
    let outcome = hosted.and(played).and(check_agreement(&info)).and(verified);
    context.console.finish(fields, text, outcome)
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
    for bot in bots {
        bot.join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    }
    Ok(())
}

fn check_agreement(info: &MatchInfo) -> Result<(), Failure> {
    let Some(status) = &info.status else {
        return Ok(());
    };
    let last = status.tick;
    // Interrupted in the lobby, a match has no players to agree.
    let confirmed = last == Tick(0) || status.seats.iter().all(|seat| seat.agreed == Some(last));
    if status.desyncs > 0 || !confirmed {
        return Err(Failure::Demo(format!(
            "not every bot agreed up to tick {last}"
        )));
    }
    Ok(())
}
