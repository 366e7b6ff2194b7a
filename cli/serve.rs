//! `phalanx serve`: hosts matches, and with a scenario or a replay opens or resumes one of its own.

mod announcement;
mod lifecycle;
mod saved;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Arg, ArgGroup, Args};
use phalanx_config::Scenario;
use phalanx_protocol::MatchId;
use phalanx_server::{Api, MatchDefaults, MatchSettings, NewMatch};
use serde_json::json;

use crate::cli::hosting::{Hosting, MatchMonitor, ResumeCriteria, request_for};
use crate::cli::interrupt::Interrupt;
use crate::cli::matches::{by_seat, seat_and};
use crate::cli::options::{SeedOption, SpeedOptions, start_network};
use crate::cli::outputs::OutputFileOptions;
use crate::cli::settings::{Fleet, ServeOptions, ServerSettings};
use crate::cli::{Context, Failure, Fields};

/// How long a server without a scenario resumes matches before it says that it listens.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// The flags that are about the server's own match.
const NEED_A_MATCH: [&str; 6] = ["once", "bot", "hashes", "dump", "events", "picture"];

/// The group of the two arguments that give the server a match of its own.
const OWN_MATCH: &str = "own_match";

#[derive(Args)]
#[command(mut_args(need_a_match), group = ArgGroup::new(OWN_MATCH))]
pub(crate) struct Arguments {
    /// Open a match of this scenario, a file or a built-in name, or resume an unfinished one with the same settings
    #[arg(group = OWN_MATCH)]
    scenario: Option<PathBuf>,
    /// Open or resume a match that plays on from this replay, which is only read; this loads a saved game
    #[arg(long, value_name = "REPLAY", group = OWN_MATCH)]
    from: Option<PathBuf>,
    /// The replay's tick to play on from [default: its last]
    #[arg(long, value_name = "N", requires = "from", conflicts_with = "scenario")]
    tick: Option<u32>,
    /// Give the loaded game the kinds of this scenario, so that a balance patch reaches it
    #[arg(
        long,
        value_name = "SCENARIO",
        requires = "from",
        conflicts_with = "scenario"
    )]
    kinds: Option<PathBuf>,
    /// Exit when the clients have acknowledged the end, or 5 s after it unless --end-grace is set
    #[arg(long)]
    once: bool,
    /// Have the server play this seat with this bot; may be repeated
    #[arg(long, value_name = "SEAT=NAME", value_parser = seat_and::<String>)]
    bot: Vec<(u16, String)>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    settings: ServeOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    outputs: OutputFileOptions,
}

fn need_a_match(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "seed" => flag.requires("scenario").conflicts_with("from"),
        id if NEED_A_MATCH.contains(&id) => flag.requires(OWN_MATCH),
        _ => flag,
    }
}

impl Arguments {
    /// The settings of the server's own match.
    fn match_settings(&self, server: &ServerSettings) -> Result<MatchSettings, Failure> {
        let mut settings = server.defaults.clone();
        settings.bots = by_seat("--bot", &self.bot)?;
        settings.open_invite = server.open_invite.unwrap_or(true);
        if self.once {
            settings.end_grace = lifecycle::exit_grace(server);
        }
        Ok(settings)
    }

    /// The request for a match of `scenario`, and what an earlier match must be like to replace it.
    fn request(
        &self,
        context: &Context,
        server: &ServerSettings,
        name: &Path,
        scenario: &Scenario,
        settings: MatchSettings,
    ) -> Result<(NewMatch, ResumeCriteria), Failure> {
        let mut request = request_for(name, scenario, settings);
        let mut criteria = ResumeCriteria::new(&context.game, server, &request);
        let is_built_in = context.built_in(name).is_some();
        criteria.is_seed_drawn = !self.seed.is_given()
            && request
                .draw_seed_if_secret(is_built_in)
                .map_err(Failure::system("draw a seed"))?;
        Ok((request, criteria))
    }
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let console = &context.console;
    let settings = arguments.settings.resolve()?;
    let own_settings = arguments.match_settings(&settings)?;
    let fleet = Fleet::from_environment()?;
    let runtime = arguments.speed.runtime()?;
    let name = arguments.scenario.as_deref();
    let load = |name| arguments.seed.scenario(context, name);
    let scenario = name.map(load).transpose()?;
    let saved = arguments.saved(&settings)?;
    let inputs = [name.filter(|name| name.exists()), saved];
    let outputs = arguments.outputs.create(&inputs)?;

    let interrupt = Interrupt::catch_each()?;
    let own = if let Some((name, scenario)) = name.zip(scenario.as_ref()) {
        Some(arguments.request(context, &settings, name, scenario, own_settings)?)
    } else if let Some(path) = saved {
        match arguments.play_on(context, &settings, &runtime, path, own_settings, &interrupt) {
            // A replay that is wrong is a finding, and gets a summary. Bad input gets none.
            Err(Failure::Replay(error)) if error.is_wrong_replay() => {
                let fields =
                    Fields::of_nothing().and_some("first_bad_tick", error.first_bad_tick());
                return console.finish(fields, "Opened no match", Err(error.into()));
            }
            own => own?,
        }
    } else {
        None
    };
    let (request, criteria) = own.unzip();
    let has_match = request.is_some();
    let monitor = has_match.then(|| MatchMonitor::new(console, outputs));

    let network = start_network()?;
    let Some(host) = fleet.host_settings(&settings, || interrupt.is_raised()) else {
        let text = "Stopped before the sidecar was up";
        return console.finish(Fields::of_nothing(), text, Ok(()));
    };
    let mut hosting = Hosting::start(context, network.handle(), &runtime, host, monitor, criteria)?;
    let defaults = MatchDefaults::new(&context.game, &context.catalogue, &settings.defaults);
    // These are dropped in order: the API closes, the last deliveries are tried, and then the
    // server leaves its fleet.
    let services = (
        Api::start(&hosting.host, defaults, &settings.api)?,
        settings.webhook.start(&hosting.host)?,
        fleet.join(&hosting.host, &settings.fleet)?,
    );
    let (api, _, fleet) = &services;
    let began = Instant::now();
    hosting.await_resumption(|_| true, || began.elapsed() >= SETTLING_TIME);

    let opened = match request {
        Some(request) => resume_or_open(&hosting, &interrupt, request, scenario.as_ref())?,
        None => None,
    };
    let (fields, text) = announcement::of(&hosting.host, opened);
    let api = api.url();
    let text = format!("The API is at {api}. {text}");
    console.report("listening", fields.and(json!({ "api": api })), text)?;

    lifecycle::run(&mut hosting, &interrupt, &settings, fleet, arguments.once);
    interrupt.release();
    hosting.suspend();
    drop(services);
    let (fields, text, outcome) = hosting.summary();
    console.finish(fields, text, outcome)
}

/// Gives the server's own match and whether it was resumed, unless a signal came first.
fn resume_or_open(
    hosting: &Hosting,
    interrupt: &Interrupt,
    request: NewMatch,
    scenario: Option<&Scenario>,
) -> Result<Option<(MatchId, bool)>, Failure> {
    let resumed = hosting.resumed(|| interrupt.is_raised());
    for other in hosting.host.live() {
        if other.featured && Some(other.id) != resumed {
            tracing::info!(
                "the unfinished match {id} ({label}) has another scenario or other settings, and \
                 goes on beside this one; `phalanx match end {id}` ends it",
                id = other.id,
                label = other.label,
            );
        }
    }
    match resumed {
        Some(id) => Ok(Some((id, true))),
        None if interrupt.is_raised() => Ok(None),
        None => Ok(Some((hosting.open(request, scenario)?, false))),
    }
}
