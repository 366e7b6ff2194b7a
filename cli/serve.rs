//! `phalanx serve`: hosts matches, and with a scenario or a replay opens or resumes one of its own.

mod announcement;
mod saved;

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Arg, ArgGroup, Args};
use phalanx_config::Scenario;
use phalanx_protocol::MatchId;
use phalanx_server::{Host, HostSettings, MatchSettings, Membership, NewMatch, Sidecar};
use phalanx_sim::Tick;
use serde_json::json;

use self::saved::Saved;
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::hosting::{Featured, Hosting, Wanted, request_for};
use crate::cli::interrupt::{Signal, Signals};
use crate::cli::options::{NetworkOptions, SeedOption, SpeedOptions};
use crate::cli::settings::{OnTerm, Resolved, ServeOptions};
use crate::cli::trail::TrailOptions;

/// How long after the end a server that is about to exit waits for its clients, unless the operator
/// has chosen a time.
const EXIT_GRACE: Duration = Duration::from_secs(5);

/// A wait after Ctrl-C that is longer than this is explained.
const NOTICE_TIME: Duration = Duration::from_millis(500);

/// How long a server without a scenario resumes matches before it says that it listens.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// The flags that are about the server's own match.
const NEED_A_MATCH: [&str; 6] = ["once", "bot", "hashes", "dump", "events", "picture"];

/// The group of the two arguments that give it one.
const OWN_MATCH: &str = "own_match";

#[derive(Args)]
#[command(mut_args(need_a_match), group = ArgGroup::new(OWN_MATCH))]
pub(crate) struct Arguments {
    /// Open a match of this scenario, a file or a built-in name, or resume an unfinished one with the same settings
    #[arg(group = OWN_MATCH)]
    scenario: Option<PathBuf>,
    /// Likewise, but play on from this replay, which is only read; this loads a saved game
    #[arg(long, value_name = "REPLAY", group = OWN_MATCH)]
    from: Option<PathBuf>,
    /// The replay's tick to play on from [default: its last]
    #[arg(long, value_name = "N", requires = "from", conflicts_with = "scenario")]
    tick: Option<u32>,
    /// Exit when the clients have acknowledged the end, or 5 s after it unless --end-grace is set
    #[arg(long)]
    once: bool,
    /// Have the server play this seat with this bot; may be repeated
    #[arg(long, value_name = "SEAT=NAME", value_parser = seat_and_bot)]
    bot: Vec<(u16, String)>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    settings: ServeOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

fn need_a_match(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "seed" => flag.requires("scenario").conflicts_with("from"),
        id if NEED_A_MATCH.contains(&id) => flag.requires(OWN_MATCH),
        _ => flag,
    }
}

fn seat_and_bot(text: &str) -> Result<(u16, String), &'static str> {
    let parts = text.split_once('=');
    let parsed = parts.and_then(|(seat, name)| Some((seat.parse().ok()?, name.to_owned())));
    parsed.ok_or("write it as SEAT=NAME, such as 1=rush")
}

impl Arguments {
    fn check_bots(&self) -> Result<(), Failure> {
        let mut seats = BTreeSet::new();
        match self.bot.iter().find(|(seat, _)| !seats.insert(seat)) {
            Some((seat, _)) => Err(Failure::Setting(format!("--bot names seat {seat} twice"))),
            None => Ok(()),
        }
    }

    fn match_settings(&self, resolved: &Resolved) -> MatchSettings {
        let mut settings = resolved.defaults.clone();
        settings.bots.extend(self.bot.iter().cloned());
        settings.open_invite = resolved.open_invite.unwrap_or(true);
        if self.once {
            settings.end_grace = exit_grace(resolved);
        }
        settings
    }

    fn request(
        &self,
        context: &Context,
        name: &Path,
        scenario: &Scenario,
        settings: MatchSettings,
    ) -> Result<(NewMatch, Wanted), Failure> {
        let mut request = request_for(name, scenario, settings);
        let mut built_in = context.catalogue.scenario_names();
        let is_built_in = built_in.any(|known| name.as_os_str() == known);
        let is_seed_drawn = !self.seed.is_given()
            && request
                .draw_seed_if_secret(is_built_in)
                .map_err(Failure::system("draw a seed"))?;
        let wanted = Wanted::of_scenario(&request, is_seed_drawn);
        Ok((request, wanted))
    }

    fn saved(&self, host: &HostSettings) -> Result<Option<Saved<'_>>, Failure> {
        let tick = self.tick.map(Tick);
        match self.from.as_deref() {
            Some(path) if host.would_resume(path) => Err(Failure::Usage(format!(
                "{} is the journal of an unfinished match in this data folder, and a start would \
                 go on with that; to branch off from it, give another folder with --data",
                path.display()
            ))),
            path => Ok(path.map(|path| Saved { path, tick })),
        }
    }
}

fn exit_grace(resolved: &Resolved) -> Duration {
    match resolved.is_given("match.end_grace") {
        true => resolved.defaults.end_grace,
        false => EXIT_GRACE,
    }
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let settings = arguments.settings.resolve()?;
    arguments.check_bots()?;
    let sidecar = sidecar()?;
    let runtime = arguments.speed.runtime()?;
    let name = arguments.scenario.as_deref();
    let scenario = name.map(|name| arguments.seed.scenario(context, name));
    let scenario = scenario.transpose()?;
    let saved = arguments.saved(&settings.host)?;
    let trail = arguments
        .trail
        .create(&[name.filter(|it| it.exists()), arguments.from.as_deref()])?;

    let signals = Signals::catch()?;
    let chosen = arguments.match_settings(&settings);
    let own = match (name.zip(scenario.as_ref()), saved) {
        (Some((name, scenario)), _) => Some(arguments.request(context, name, scenario, chosen)?),
        (None, Some(saved)) => {
            match saved.request(context, &runtime, chosen, || signals.is_pending()) {
                Ok(own) => own,
                Err(failure) => return refuse(context, failure),
            }
        }
        (None, None) => None,
    };
    let (request, wanted) = own.unzip();
    let featured = wanted.map(|mut wanted: Wanted| {
        wanted.derived.longest = !settings.is_given("match.longest");
        wanted.derived.deserted_time = !settings.is_given("match.deserted_time");
        Featured::new(&context.console, trail).resuming_only(wanted)
    });

    let network = NetworkOptions::default().start()?;
    let mut host = settings.host.clone();
    if sidecar
        .as_ref()
        .is_some_and(|it| !it.locate(&mut host, || signals.is_pending()))
    {
        return context.console.finish(
            Fields::of_nothing(),
            "Stopped before the sidecar was up",
            Ok(()),
        );
    }
    let mut hosting = Hosting::start(context, network.handle(), &runtime, host, featured)?;
    let services = settings.start_services(context, &hosting.host, sidecar)?;
    let began = Instant::now();
    hosting.await_resumption(|_| true, || began.elapsed() >= SETTLING_TIME);

    let opened = match request {
        Some(request) => resume_or_open(&hosting, &signals, request, scenario.as_ref())?,
        None => None,
    };
    let (fields, text) = announcement::of(&hosting.host, opened);
    let api = services.api.url();
    let text = format!("The API is at {api}. {text}");
    context
        .console
        .report("listening", fields.and(json!({ "api": api })), text)?;

    let fleet = services.fleet.as_ref();
    serve(&mut hosting, &signals, &settings, fleet, arguments.once);
    signals.release();
    hosting.suspend();
    drop(services);
    let (fields, text, outcome) = hosting.summary();
    context.console.finish(fields, text, outcome)
}

/// Gives the server's own match and whether it was resumed, unless a signal came first.
fn resume_or_open(
    hosting: &Hosting,
    signals: &Signals,
    request: NewMatch,
    scenario: Option<&Scenario>,
) -> Result<Option<(MatchId, bool)>, Failure> {
    hosting.await_resumption(|info| hosting.would_feature(info), || signals.is_pending());
    let resumed = hosting.resumed();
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
        None if signals.is_pending() => Ok(None),
        None => Ok(Some((hosting.feature(request, scenario)?, false))),
    }
}

/// Agones sets the variable in every pod of a fleet.
fn sidecar() -> Result<Option<Sidecar>, Failure> {
    let name = Sidecar::PORT_VARIABLE;
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    match text.to_str().and_then(|text| text.trim().parse().ok()) {
        Some(port @ 1..) => Ok(Some(Sidecar::new(port))),
        _ => Err(Failure::Setting(format!(
            "{name}: expected a port from 1 to 65535"
        ))),
    }
}

/// A replay that is wrong is a finding, and gets a summary. Bad input gets none.
fn refuse(context: &Context, failure: Failure) -> Result<(), Failure> {
    let (Failure::WrongReplay { .. } | Failure::ReplayPanics { .. }) = failure else {
        return Err(failure);
    };
    let fields = Fields::of_nothing().and_first_bad_tick(failure.first_bad_tick());
    context
        .console
        .finish(fields, "Opened no match", Err(failure))
}

/// What the server waits for before it suspends the rest.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    Serving,
    /// The clients of the server's own match, which was ended at this moment.
    Ending {
        since: Instant,
        is_explained: bool,
    },
    /// The close of that match, which waits for them no longer.
    Closing,
    /// The close of every match and the delivery of its result, since this moment.
    Draining(Instant),
}

impl Course {
    /// Explains a wait for clients that is long enough to notice, and ends it after `grace`.
    fn after_waiting(self, hosting: &Hosting, grace: Duration) -> Self {
        let Self::Ending {
            since,
            is_explained,
        } = self
        else {
            return self;
        };
        if hosting.stopped().is_some() {
            return self;
        }
        if !is_explained && since.elapsed() >= NOTICE_TIME {
            let most = humantime::format_duration(grace);
            tracing::info!(
                "waiting up to {most} for the clients to take the end; Ctrl-C stops at once"
            );
            return Self::Ending {
                since,
                is_explained: true,
            };
        }
        if since.elapsed() >= grace {
            hosting.close();
            return Self::Closing;
        }
        self
    }
}

/// Returns when whatever still runs is to be suspended.
fn serve(
    hosting: &mut Hosting,
    signals: &Signals,
    settings: &Resolved,
    fleet: Option<&Membership>,
    once: bool,
) {
    let exit_grace = exit_grace(settings);
    let mut course = Course::Serving;
    let mut was_signalled = false;
    loop {
        let had_stopped = hosting.stopped().is_some();
        hosting.poll();
        let signal = signals.next();
        course = match signal {
            // Nothing hurries a server that retires, so the drain's time is all for its results.
            None if course == Course::Serving && fleet.is_some_and(Membership::has_retired) => {
                Course::Draining(Instant::now())
            }
            None => course.after_waiting(hosting, exit_grace),
            Some(_) if was_signalled => return,
            Some(Signal::CtrlC) if hosting.end() => Course::Ending {
                since: Instant::now(),
                is_explained: false,
            },
            Some(Signal::Term) if settings.on_term == OnTerm::Drain => {
                hosting.host.drain();
                let matches = hosting.host.active();
                tracing::info!(matches, "draining; a second signal suspends the matches");
                Course::Draining(Instant::now())
            }
            Some(_) => return,
        };
        was_signalled |= signal.is_some();
        let has_stopped = hosting.stopped().is_some();
        let is_done = match course {
            Course::Serving => once && has_stopped,
            Course::Ending { .. } | Course::Closing => has_stopped,
            Course::Draining(since) => {
                is_drained(&hosting.host) || since.elapsed() >= settings.drain_time
            }
        };
        if is_done {
            return;
        }
        if has_stopped && !had_stopped && course == Course::Serving {
            tracing::info!("the server stays up until Ctrl-C; with --once it would exit now");
        }
    }
}

/// A match owes its result before it stops being active, so none slips between the two looks.
fn is_drained(host: &Host) -> bool {
    host.active() == 0 && (!host.settings().webhook || host.undelivered().is_empty())
}
