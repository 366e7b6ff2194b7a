//! A host as `serve` and `demo` use it: with a log, desync lines, and one match that they feature.

mod featured;
mod log;
mod printer;
mod summary;
mod wanted;

use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use phalanx_config::Scenario;
use phalanx_protocol::MatchId;
use phalanx_server::{
    Command, CreateError, DesyncReport, Event, Host, HostSettings, Match, MatchInfo, MatchSettings,
    MatchState, NewMatch, Observer,
};
use phalanx_sim::{Game, Runtime};
use serde_json::json;
use tokio::runtime::Handle;

pub(crate) use self::featured::Featured;
use self::log::Log;
use self::printer::{Printer, Queue, STALL_TIME};
use self::summary::Leftovers;
pub(crate) use self::wanted::Wanted;
use crate::cli::Context;
use crate::cli::console::{Console, Fields};
use crate::cli::failure::Failure;
use crate::cli::interrupt::PATIENCE;
use crate::cli::progress::Progress;
use crate::cli::replay::view::offer_replays;

/// How often the state of a match that is being resumed is looked at.
const RESUME_POLL: Duration = Duration::from_millis(5);

pub(crate) struct Hosting<'a> {
    pub(crate) host: Host,
    console: &'a Console,
    watcher: Arc<Watcher>,
    printer: Printer,
    stops: Receiver<MatchInfo>,
    /// The featured match, once it no longer runs.
    stopped: Option<MatchInfo>,
}

struct Watcher {
    log: Log,
    console: Console,
    lines: Arc<Queue>,
    /// Only for the featured match.
    stops: Sender<MatchInfo>,
    featured: Option<Mutex<Featured>>,
    /// What an earlier run's match must be like to be the featured one. Without this, any will do.
    wanted: Option<Wanted>,
    game: Game,
    units_per_match: u32,
    /// The first such match that opens, if the command features one.
    id: OnceLock<MatchId>,
}

impl<'a> Hosting<'a> {
    pub(crate) fn start(
        context: &'a Context,
        tokio: &Handle,
        runtime: &Runtime,
        settings: HostSettings,
        mut featured: Option<Featured>,
    ) -> Result<Self, Failure> {
        raise_file_limit();
        let printer = Printer::new()?;
        let (sender, stops) = mpsc::channel();
        let watcher = Arc::new(Watcher {
            log: Log::default(),
            console: context.console.clone(),
            lines: printer.queue().clone(),
            stops: sender,
            wanted: featured.as_mut().and_then(Featured::take_wanted),
            featured: featured.map(Mutex::new),
            game: context.game.clone(),
            units_per_match: settings.units_per_match,
            id: OnceLock::new(),
        });
        let host = Host::start(tokio, &context.game, runtime, settings, watcher.clone())?;
        if let Some(site) = host.site() {
            offer_replays(site, &context.game, runtime);
        }
        Ok(Self {
            host,
            console: &context.console,
            watcher,
            printer,
            stops,
            stopped: None,
        })
    }

    /// Waits until the matches that are `wanted` have been resumed, or until it is time to `give_up`.
    pub(crate) fn await_resumption(
        &self,
        wanted: impl Fn(&MatchInfo) -> bool,
        give_up: impl Fn() -> bool,
    ) {
        let is_resuming = |info: &MatchInfo| info.state == MatchState::Resuming;
        for info in self.host.live().iter().filter(|info| wanted(info)) {
            while self.host.show(info.id).as_ref().is_some_and(is_resuming) && !give_up() {
                std::thread::sleep(RESUME_POLL);
            }
        }
    }

    /// Whether this match of an earlier run is what the command asks for.
    pub(crate) fn would_feature(&self, info: &MatchInfo) -> bool {
        self.watcher.is_wanted(info)
    }

    /// The match of an earlier run that has been resumed as the featured one, if there is one.
    pub(crate) fn resumed(&self) -> Option<MatchId> {
        // A match is live a moment before the watcher is told of it.
        for info in self.host.live() {
            if info.state == MatchState::Live {
                self.watcher.consider(&info);
            }
        }
        self.watcher.id.get().copied()
    }

    /// Opens the featured match, of a scenario.
    pub(crate) fn open(
        &self,
        name: &Path,
        scenario: &Scenario,
        settings: MatchSettings,
    ) -> Result<MatchId, Failure> {
        self.feature(request_for(name, scenario, settings), Some(scenario))
    }

    /// Opens the featured match. With its `scenario`, a mistake in that is given its line.
    pub(crate) fn feature(
        &self,
        mut request: NewMatch,
        scenario: Option<&Scenario>,
    ) -> Result<MatchId, Failure> {
        let _progress = Progress::new(self.console, "loading", None);
        request.featured = true;
        match (self.host.create(request), scenario) {
            (Err(CreateError::Setup(error)), Some(scenario)) => Err(scenario.explain(error).into()),
            (created, _) => {
                let id = created?.id;
                Ok(*self.watcher.id.get_or_init(|| id))
            }
        }
    }

    /// Ends the featured match at its present tick. Returns `false` if none runs.
    pub(crate) fn end(&self) -> bool {
        self.command(Command::End)
    }

    /// Has the featured match, which is over, wait no longer for its clients.
    pub(crate) fn close(&self) {
        self.command(Command::Close);
    }

    fn command(&self, command: Command) -> bool {
        let Some(&id) = self.watcher.id.get().filter(|_| self.stopped.is_none()) else {
            return false;
        };
        // It may be over already, or on its way there.
        if let Err(error) = self.host.command(id, command) {
            tracing::debug!(%error, "could not end the match");
        }
        true
    }

    /// Waits a moment for the featured match to stop. Desyncs are printed from the first call on.
    pub(crate) fn poll(&mut self) {
        self.printer.begin();
        self.note_stop(PATIENCE);
    }

    /// The featured match, once it no longer runs.
    pub(crate) fn stopped(&self) -> Option<&MatchInfo> {
        self.stopped.as_ref()
    }

    /// Suspends whatever still runs.
    pub(crate) fn suspend(&mut self) {
        self.host.suspend();
        self.note_stop(Duration::ZERO);
    }

    /// Prints the last desyncs. Gives the summary as fields and as text, and the worst failure.
    pub(crate) fn summary(&mut self) -> (Fields, String, Result<(), Failure>) {
        let printed = self
            .printer
            .finish(STALL_TIME, || self.console.abandon_results());
        let figures = self.host.figures();
        let leftovers = Leftovers {
            unstored: figures.unstored_matches,
            undelivered: self.host.undelivered().len(),
            skipped_lines: self.printer.queue().skipped(),
        };
        if leftovers.undelivered > 0 {
            let results = leftovers.undelivered;
            tracing::warn!(
                results,
                "undelivered results wait for the next start with a webhook"
            );
        }
        // A match that is stuck may hold the lock for good.
        let featured = self.watcher.featured.as_ref();
        let mut featured = featured.and_then(|featured| featured.try_lock().ok());
        let running = || self.host.show(*self.watcher.id.get()?);
        let info = self.stopped.clone().or_else(running);
        let (fields, text) = leftovers.add_to(match &info {
            Some(info) => summary::of_match(info, featured.as_ref().map(|it| it.times())),
            None => summary::of_host(&figures),
        });
        let cause = info.as_ref().and_then(MatchInfo::fault);
        let failure = cause
            .map(|cause| Failure::Match(cause.to_owned()))
            .or((leftovers.unstored > 0).then_some(Failure::Unstored(leftovers.unstored)))
            .or_else(|| featured.as_mut()?.take_failure());
        (fields, text, failure.map_or(printed, Err))
    }

    fn note_stop(&mut self, patience: Duration) {
        if let Ok(info) = self.stops.recv_timeout(patience) {
            self.stopped = Some(info);
        }
    }
}

/// A request for a match of the scenario with this name or path.
pub(crate) fn request_for(name: &Path, scenario: &Scenario, settings: MatchSettings) -> NewMatch {
    let label = name.file_stem().unwrap_or_default().to_string_lossy();
    NewMatch::new(scenario.setup.clone(), settings, label)
}

/// Each match keeps two files open, and the usual soft limit is far below the hard one.
pub(crate) fn raise_file_limit() {
    #[cfg(unix)]
    {
        use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};

        if let Ok((soft, hard)) = getrlimit(RLIMIT_NOFILE) {
            // macOS has no hard limit, but refuses more than the second number.
            for wanted in [hard, 10_240] {
                if wanted <= soft || setrlimit(RLIMIT_NOFILE, wanted, hard).is_ok() {
                    return;
                }
            }
        }
    }
}

impl Watcher {
    fn is_wanted(&self, info: &MatchInfo) -> bool {
        let is_like = |wanted: &Wanted| wanted.is(info, &self.game, self.units_per_match);
        info.featured && self.featured.is_some() && self.wanted.as_ref().is_none_or(is_like)
    }

    /// Makes this match the featured one, if there is none yet and it is what the command asks for.
    fn consider(&self, info: &MatchInfo) {
        if self.id.get().is_none() && self.is_wanted(info) {
            self.id.get_or_init(|| info.id);
        }
    }

    fn feature(&self, id: MatchId, work: impl FnOnce(&mut Featured)) {
        let featured = self
            .featured
            .as_ref()
            .filter(|_| self.id.get() == Some(&id));
        if let Some(Ok(mut featured)) = featured.map(Mutex::lock) {
            work(&mut featured);
        }
    }

    fn print(&self, id: MatchId, report: &DesyncReport) {
        let console = self.console.clone();
        let report = report.clone();
        self.lines.push(move || {
            let fields = Fields::of(report.to_json()).and(json!({ "match": id.to_string() }));
            console.report("desync", fields, summary::of_desync(id, &report))
        });
    }
}

impl Observer for Watcher {
    fn opened(&self, info: &MatchInfo) {
        self.consider(info);
        self.feature(info.id, |featured| featured.open(info));
    }

    fn event(&self, hosted: &Match, event: &Event) {
        self.log.write(event);
        if let Event::Desync(report) = event {
            self.print(hosted.id(), report);
        }
        self.feature(hosted.id(), |featured| featured.note(hosted, event));
    }

    fn ticked(&self, hosted: &Match, took: Duration) {
        self.feature(hosted.id(), |featured| featured.time(took));
    }

    fn stopped(&self, info: &MatchInfo) {
        self.feature(info.id, Featured::close);
        if self.id.get() == Some(&info.id) {
            // Nobody listens once the command has failed.
            let _ = self.stops.send(info.clone());
        }
    }
}
