//! A host as `serve`, `play` and `demo` use it: with a log, desync lines, and a match of their own.
//!
//! The own match is the one that the command was started for. The host marks it as `featured`.

mod log;
mod monitor;
mod printer;
mod resume;
mod summary;

use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use phalanx_config::Scenario;
use phalanx_protocol::MatchId;
use phalanx_server::{
    Command, CreateError, Event, Host, HostSettings, Match, MatchInfo, MatchSettings, MatchState,
    NewMatch, Observer,
};
use phalanx_sim::Runtime;
use serde_json::json;
use tokio::runtime::Handle;

use self::log::Log;
pub(crate) use self::monitor::MatchMonitor;
use self::printer::{Printer, Queue, STALL_TIME};
pub(crate) use self::resume::ResumeCriteria;
use crate::cli::interrupt::PATIENCE;
use crate::cli::replay::view::offer_replays;
use crate::cli::{Console, Context, Failure, Fields, Progress};

/// How often the state of a match that is being resumed is looked at.
const RESUME_POLL: Duration = Duration::from_millis(5);

/// A running host, and what its command follows of it.
pub(crate) struct Hosting {
    pub(crate) host: Host,
    observer: Arc<HostObserver>,
    printer: Printer,
    stops: Receiver<MatchInfo>,
    /// The own match, once it no longer runs.
    stopped: Option<MatchInfo>,
}

/// The host tells this what happens in every match, on that match's thread.
struct HostObserver {
    log: Log,
    console: Console,
    lines: Arc<Queue>,
    /// Tells [`Hosting`] that the own match has stopped.
    stops: Sender<MatchInfo>,
    /// There is one if the command has a match of its own.
    monitor: Option<Mutex<MatchMonitor>>,
    /// What an earlier run's match must be like to become the own one. Without this, any will do.
    criteria: Option<ResumeCriteria>,
    /// The own match, once it is open.
    own_id: OnceLock<MatchId>,
}

impl Hosting {
    pub(crate) fn start(
        context: &Context,
        tokio: &Handle,
        runtime: &Runtime,
        settings: HostSettings,
        monitor: Option<MatchMonitor>,
        criteria: Option<ResumeCriteria>,
    ) -> Result<Self, Failure> {
        raise_file_limit();
        let printer = Printer::new()?;
        let (sender, stops) = mpsc::channel();
        let observer = Arc::new(HostObserver {
            log: Log::default(),
            console: context.console.clone(),
            lines: printer.queue.clone(),
            stops: sender,
            monitor: monitor.map(Mutex::new),
            criteria,
            own_id: OnceLock::new(),
        });
        let host = Host::start(tokio, &context.game, runtime, settings, observer.clone())?;
        if let Some(web_server) = host.web_server() {
            offer_replays(web_server, &context.game, runtime);
        }
        Ok(Self {
            host,
            observer,
            printer,
            stops,
            stopped: None,
        })
    }

    /// Waits until the matches that pass `filter` have been resumed, or until it is time to `give_up`.
    pub(crate) fn await_resumption(
        &self,
        filter: impl Fn(&MatchInfo) -> bool,
        give_up: impl Fn() -> bool,
    ) {
        let is_resuming = |info: &MatchInfo| info.state == MatchState::Resuming;
        for info in self.host.live().iter().filter(|info| filter(info)) {
            while self.host.show(info.id).as_ref().is_some_and(is_resuming) && !give_up() {
                std::thread::sleep(RESUME_POLL);
            }
        }
    }

    /// The match of an earlier run that has been resumed as the own one, if there is one by the
    /// time to `give_up`.
    pub(crate) fn resumed(&self, give_up: impl Fn() -> bool) -> Option<MatchId> {
        self.await_resumption(|info| self.observer.could_be_own(info), give_up);
        // A match is live a moment before the observer is told of it.
        for info in self.host.live() {
            if info.state == MatchState::Live {
                self.observer.consider(&info);
            }
        }
        self.observer.own_id.get().copied()
    }

    /// Opens the own match. With its `scenario`, a mistake in that is given its line.
    pub(crate) fn open(
        &self,
        mut request: NewMatch,
        scenario: Option<&Scenario>,
    ) -> Result<MatchId, Failure> {
        let _progress = Progress::new(&self.observer.console, "loading", None);
        request.featured = true;
        match (self.host.create(request), scenario) {
            (Err(CreateError::Setup(error)), Some(scenario)) => Err(scenario.explain(error).into()),
            (created, _) => {
                let id = created?.id;
                Ok(*self.observer.own_id.get_or_init(|| id))
            }
        }
    }

    /// Sends a command to the own match. Returns `false` if none runs.
    pub(crate) fn command(&self, command: Command) -> bool {
        let own_id = self.observer.own_id.get();
        let Some(&id) = own_id.filter(|_| !self.has_stopped()) else {
            return false;
        };
        // It may be over already, or on its way there.
        if let Err(error) = self.host.command(id, command) {
            tracing::debug!(%error, "could not end the match");
        }
        true
    }

    /// Waits a moment for the own match to stop. Desyncs are printed from the first call on.
    pub(crate) fn poll(&mut self) {
        self.printer.begin();
        self.receive_stop(PATIENCE);
    }

    /// Waits until the own match has stopped. It is ended as soon as `should_end` says so.
    pub(crate) fn run_to_end(&mut self, should_end: impl Fn() -> bool) -> MatchInfo {
        let mut is_ending = false;
        loop {
            self.poll();
            if let Some(info) = &self.stopped {
                return info.clone();
            }
            is_ending = is_ending || should_end() && self.command(Command::End);
        }
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    /// Suspends whatever still runs.
    pub(crate) fn suspend(&mut self) {
        self.host.suspend();
        self.receive_stop(Duration::ZERO);
    }

    /// Prints the last desyncs. Gives the summary as fields and as text, and the worst failure.
    pub(crate) fn summary(&mut self) -> (Fields, String, Result<(), Failure>) {
        let abandon = || self.observer.console.abandon_results();
        let printed = self.printer.finish(STALL_TIME, abandon);
        let stats = self.host.stats();
        let unstored = stats.unstored_matches;
        let undelivered = self.host.undelivered().len() as u64;
        if undelivered > 0 {
            let message = "undelivered results wait for the next start with a webhook";
            tracing::warn!(results = undelivered, "{message}");
        }
        // A match that is stuck may hold the lock for good.
        let monitor = self.observer.monitor.as_ref();
        let mut monitor = monitor.and_then(|monitor| monitor.try_lock().ok());
        let running = || self.host.show(*self.observer.own_id.get()?);
        let info = self.stopped.clone().or_else(running);
        let (mut fields, mut text) = match &info {
            Some(info) => summary::of_match(info, monitor.as_ref().map(|monitor| &monitor.times)),
            None => summary::of_host(&stats),
        };
        let skipped = self.printer.queue.skipped();
        let unfinished = [
            (
                "unstored",
                "Matches whose last turns the disk did not take",
                unstored,
            ),
            (
                "undelivered",
                "Results that the webhook has yet to take",
                undelivered,
            ),
            ("skipped_lines", "Desync lines that were skipped", skipped),
        ];
        for (name, words, count) in unfinished {
            fields = fields.and(json!({ name: count }));
            if count > 0 {
                text += &format!("\n{words}: {count}");
            }
        }
        let failure = match info.as_ref().and_then(MatchInfo::fault) {
            Some(cause) => Some(Failure::Finding(format!("the match failed: {cause}"))),
            None if unstored > 0 => Some(Failure::Finding(format!(
                "the disk did not take the last turns of {unstored} of the matches, which resume \
                 without them"
            ))),
            None => monitor.as_mut().and_then(|monitor| monitor.failure.take()),
        };
        (fields, text, failure.map_or(printed, Err))
    }

    fn receive_stop(&mut self, timeout: Duration) {
        if let Ok(info) = self.stops.recv_timeout(timeout) {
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

impl HostObserver {
    fn could_be_own(&self, info: &MatchInfo) -> bool {
        let criteria = self.criteria.as_ref();
        info.featured && self.monitor.is_some() && criteria.is_none_or(|all| all.are_met_by(info))
    }

    /// Makes this match the own one, if there is none yet and it is what the command asks for.
    fn consider(&self, info: &MatchInfo) {
        if self.own_id.get().is_none() && self.could_be_own(info) {
            self.own_id.get_or_init(|| info.id);
        }
    }

    /// Runs `work` if `id` is the own match.
    fn with_monitor(&self, id: MatchId, work: impl FnOnce(&mut MatchMonitor)) {
        if self.own_id.get() == Some(&id)
            && let Some(Ok(mut monitor)) = self.monitor.as_ref().map(Mutex::lock)
        {
            work(&mut monitor);
        }
    }
}

impl Observer for HostObserver {
    fn opened(&self, info: &MatchInfo) {
        self.consider(info);
        self.with_monitor(info.id, |monitor| monitor.open(info));
    }

    fn event(&self, hosted: &Match, event: &Event) {
        self.log.write(event);
        if let Event::Desync(report) = event {
            let id = hosted.id();
            let console = self.console.clone();
            let report = report.clone();
            self.lines.push(move || {
                let fields = Fields::of(report.to_json()).and(json!({ "match": id.to_string() }));
                console.report("desync", fields, summary::of_desync(id, &report))
            });
        }
        self.with_monitor(hosted.id(), |monitor| monitor.on_event(hosted, event));
    }

    fn ticked(&self, hosted: &Match, took: Duration) {
        self.with_monitor(hosted.id(), |monitor| monitor.record_time(took));
    }

    fn stopped(&self, info: &MatchInfo) {
        self.with_monitor(info.id, MatchMonitor::close);
        if self.own_id.get() == Some(&info.id) {
            // Nobody listens once the command has failed.
            let _ = self.stops.send(info.clone());
        }
    }
}
