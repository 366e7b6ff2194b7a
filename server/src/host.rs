//! Many matches in one process: each on its own thread, with its own files, behind one gateway.

mod address;
mod appender;
mod archive;
mod clients;
mod closing;
mod creation;
mod driver;
mod entry;
mod error;
mod files;
mod folder;
mod heartbeat;
mod info;
mod machine;
mod mailbox;
mod match_thread;
mod memory;
mod observer;
mod registry;
mod reload;
mod reports;
mod restart;
mod retention;
mod settings;
mod stats;
mod supervisor;
mod syncer;
mod watchdog;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use phalanx_protocol::{Fingerprint, Invite, MatchId};
use phalanx_sim::{Game, Runtime, World};
use tokio::runtime::Handle;

use self::entry::Entry;
pub use self::error::{ControlError, CreateError};
use self::folder::{DataFolder, Lock};
use self::heartbeat::Heartbeat;
pub use self::info::{Created, Health, Invites, Load, MatchInfo, MatchState};
pub(crate) use self::machine::lower_priority;
use self::mailbox::Mail;
use self::memory::MemoryBudget;
pub use self::observer::Observer;
use self::registry::Registry;
pub use self::reload::ReloadError;
pub use self::settings::{HostSettings, NewMatch};
use self::stats::Counters;
pub use self::stats::HostStats;
pub use self::supervisor::Cancellation;
use self::syncer::Disk;
use crate::gateway::Gateway;
use crate::identity::{self, Identity};
use crate::periodic::PeriodicTask;
use crate::quic::Listener;
use crate::{Command, Match, MatchSettings, ServerError, WebServer};

/// How long a command waits for its match: many times the slowest tick that is still playable.
const ANSWER_TIME: Duration = Duration::from_secs(10);

/// How often a match that reads no mail is looked at, to see whether it has ended.
const END_POLL: Duration = Duration::from_millis(10);

/// How long suspending waits for the matches. That is within the 30 s that service managers give.
const SUSPEND_TIME: Duration = Duration::from_secs(20);

/// A server of matches. Clones are handles to the same one.
///
/// Its methods may wait for the disk, so call them outside of async tasks. Dropping the last handle
/// [suspends](Self::suspend) the matches, closes the port and unlocks the data folder.
#[derive(Clone)]
pub struct Host(Arc<Running>);

/// What only the handles hold, so that it ends with the last of them.
struct Running {
    shared: Arc<Shared>,
    gateway: Arc<Gateway>,
    listener: Listener,
    web_server: Option<WebServer>,
    /// The invite of which all others are copies, each with its own token.
    public: Invite,
    tasks: Vec<PeriodicTask>,
    lock: Option<Lock>,
}

/// What the threads of matches and periodic tasks work with.
struct Shared {
    game: Game,
    runtime: Runtime,
    settings: HostSettings,
    observer: Arc<dyn Observer>,
    data: DataFolder,
    registry: Arc<Registry>,
    memory: Arc<MemoryBudget>,
    disk: Disk,
    counters: Counters,
    heartbeat: Arc<Heartbeat>,
}

impl Host {
    /// Locks the data folder, starts to listen, and begins to resume the unfinished matches.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time. `runtime` gives the kernel and
    /// the tuning of every match, and the number of threads that a large one gets for itself.
    ///
    /// # Errors
    ///
    /// If the address, the key or the data folder cannot be used, or another server has the folder.
    pub fn start(
        tokio: &Handle,
        game: &Game,
        runtime: &Runtime,
        settings: HostSettings,
        observer: Arc<dyn Observer>,
    ) -> Result<Self, ServerError> {
        settings.check()?;
        let last_use = identity::last_unsettled_use(&settings.data);
        let (data, lock) = DataFolder::open(&settings.data)?;
        let certificate = settings.network.certificate.as_ref();
        let identity = Identity::open(&settings.data, last_use, certificate)?;
        let registry = Arc::new(Registry::new(restart::scan(&data, &settings)?));
        let network = &settings.network;
        let address = network.listen;
        let unusable = |cause| ServerError::Listen { address, cause };
        let gateway = Gateway::new(network);
        let listener = Listener::bind(tokio, network, &identity, gateway.clone(), registry.clone())
            .map_err(unusable)?;
        let chosen = settings.public_address.as_deref();
        address::warn_if_unreachable(chosen, listener.address);
        let public = address::blank_invite(chosen, listener.address, identity.fingerprint)?;
        let host = chosen.map(|_| public.host.as_str());
        let shared = Arc::new(Shared {
            game: game.host(),
            runtime: runtime.clone(),
            memory: MemoryBudget::new(settings.memory_budget()),
            settings: settings.clone(),
            observer,
            data,
            registry: registry.clone(),
            disk: Disk::default(),
            counters: Counters::default(),
            heartbeat: Heartbeat::start(tokio),
        });
        let web_server = settings.web.as_ref().map(|web| {
            let gateway = gateway.clone();
            let archive = shared.clone();
            WebServer::for_matches(tokio, web, &settings, host, gateway, registry, archive)
        });
        let web_server = web_server.transpose()?;
        let tasks = vec![
            syncer::start(&shared)?,
            retention::start(&shared)?,
            watchdog::start(&shared)?,
        ];
        restart::start(&shared)?;
        Ok(Self(Arc::new(Running {
            shared,
            gateway,
            listener,
            web_server,
            public,
            tasks,
            lock: Some(lock),
        })))
    }

    /// The UDP address that the host listens on.
    pub fn address(&self) -> SocketAddr {
        self.0.listener.address
    }

    /// The host's public HTTP side, if it has one.
    pub fn web_server(&self) -> Option<&WebServer> {
        self.0.web_server.as_ref()
    }

    /// The fingerprint of the host's key.
    pub fn fingerprint(&self) -> Fingerprint {
        self.0.public.fingerprint
    }

    /// The settings with which the host was started.
    pub fn settings(&self) -> &HostSettings {
        &self.0.shared.settings
    }

    /// Builds the world and opens the match's lobby. It returns once the match is on the disk.
    ///
    /// # Errors
    ///
    /// If the request is bad, or the server cannot take it now. Nothing is left of the match then.
    pub fn create(&self, request: NewMatch) -> Result<Created, CreateError> {
        let shared = &self.0.shared;
        creation::create(shared, request).inspect_err(|error| shared.counters.refused_match(error))
    }

    /// Whether a match of so many units could fit the memory budget, on the plainest map.
    pub(crate) fn could_hold(
        &self,
        units: u64,
        settings: &MatchSettings,
    ) -> Result<(), CreateError> {
        let shared = &self.0.shared;
        let estimate = Match::memory_for(World::estimate_memory(None, units), settings);
        let fits = shared.memory.could_hold(estimate);
        fits.inspect_err(|error| shared.counters.refused_match(error))
    }

    /// The match that an earlier request with this [key and digest](NewMatch::idempotency) has made.
    ///
    /// # Errors
    ///
    /// If the key came with another digest.
    pub fn recall(
        &self,
        (key, digest): &(String, [u8; 32]),
    ) -> Result<Option<Created>, CreateError> {
        let found = self.registry().recall(&(key.clone(), hex::encode(digest)));
        let found = found.inspect_err(|error| self.0.shared.counters.refused_match(error))?;
        Ok(found.map(|id| Created { id, fresh: false }))
    }

    /// Every match in the data folder, oldest first. This waits for none of them.
    pub fn list(&self) -> Vec<MatchInfo> {
        let entries = self.registry().all();
        let mut matches: Vec<_> = entries.iter().map(|entry| entry.info()).collect();
        matches.sort_by_key(|info| info.created);
        matches
    }

    /// The matches that are live or have yet to be resumed. This waits for none of them.
    pub fn live(&self) -> Vec<MatchInfo> {
        let entries = self.registry().active();
        entries.iter().map(|entry| entry.info()).collect()
    }

    /// The latest info on one match. This does not wait for the match.
    pub fn show(&self, id: MatchId) -> Option<MatchInfo> {
        Some(self.registry().get(id)?.info())
    }

    /// The invites that are valid now, if the match is live.
    pub fn invites(&self, id: MatchId) -> Option<Invites> {
        let tokens = self.registry().get(id)?.lock().tokens.clone()?;
        let page = self.web_server().and_then(WebServer::url_for_links);
        let invite = |token| Invite {
            token,
            ..self.0.public.clone()
        };
        Some(Invites {
            seats: tokens.seats.iter().map(|seat| seat.map(invite)).collect(),
            spectator: invite(tokens.spectator),
            open: tokens.open.map(invite),
            page: page.cloned(),
        })
    }

    /// Has a live match carry out `command`. On return its status and invites show the effect, and
    /// its files are on the disk. A [stuck](MatchInfo::is_stuck) match can still be ended.
    ///
    /// # Errors
    ///
    /// If there is no such live match, it refuses or does not answer, or the disk fails.
    pub fn command(&self, id: MatchId, command: Command) -> Result<(), ControlError> {
        let entry = self.registry().get(id).ok_or(ControlError::NoMatch)?;
        let was_active = self.registry().is_active(id);
        let is_end = command == Command::End;
        if is_end {
            entry.lock().is_end_wanted = true;
        }
        let (reply, answer) = mpsc::channel();
        entry.post(Mail::Command(command, reply));
        let logs = match answer.recv_timeout(ANSWER_TIME) {
            Ok(outcome) => outcome?,
            Err(mpsc::RecvTimeoutError::Timeout) => return Err(ControlError::NoAnswer),
            Err(mpsc::RecvTimeoutError::Disconnected) if is_end && was_active => {
                return await_end(&entry);
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(ControlError::NotLive(entry.lock().state.name()));
            }
        };
        logs.sync()
            .map_err(|error| ControlError::Storage(error.to_string()))
    }

    /// The path of a match's replay, and how many of its bytes may be given out.
    ///
    /// While the match may go on, those are what its spectators may see, or with `undelayed` all.
    /// Of a [secret](MatchInfo::is_secret) match, that is none.
    pub fn replay(&self, id: MatchId, undelayed: bool) -> Option<(PathBuf, u64)> {
        let entry = self.registry().get(id)?;
        let path = entry.folder.journal();
        let bytes = fs::metadata(&path).ok()?.len();
        let public = entry.public_bytes().filter(|_| !undelayed);
        Some((path, public.map_or(bytes, |public| public.min(bytes))))
    }

    /// The first desync reports of each seat of a match and of its spectators, oldest first.
    ///
    /// While the match may go on, only those of ticks that spectators may see, or with `undelayed` all.
    /// Of a [secret](MatchInfo::is_secret) match, that is none.
    pub fn desync_reports(&self, id: MatchId, undelayed: bool) -> Option<Vec<serde_json::Value>> {
        let entry = self.registry().get(id)?;
        if !undelayed && entry.info().is_secret() {
            return Some(Vec::new());
        }
        let mut reports = reports::read(&entry.folder);
        if let Some(public) = entry.public_tick().filter(|_| !undelayed) {
            reports.retain(|report| report["tick"].as_u64() <= Some(public.0.into()));
        }
        Some(reports)
    }

    /// The finished and failed matches whose results have yet to be delivered, in the order in which
    /// they closed. A host that [delivers](HostSettings::delivers_results) none keeps earlier ones.
    pub fn undelivered(&self) -> Vec<MatchId> {
        let entries = self.registry().all();
        let mut owed = Vec::from_iter(entries.iter().filter(|entry| entry.lock().owed));
        owed.sort_by_cached_key(|entry| entry.lock().closed);
        owed.iter().map(|entry| entry.id).collect()
    }

    /// Notes that a result has been delivered. If that cannot be stored, a restart owes it again.
    pub fn mark_delivered(&self, id: MatchId) {
        let Some(entry) = self.registry().get(id).filter(|entry| entry.lock().owed) else {
            return;
        };
        if let Err(error) = entry.folder.mark_delivered() {
            self.0.shared.report_storage(&error);
        }
        entry.lock().owed = false;
    }

    /// Adds one to [`HostStats::refused_deliveries`].
    pub fn count_refused_delivery(&self) {
        self.0.shared.counters.lock().refused_deliveries += 1;
    }

    /// How many matches are live or have yet to be resumed. A drain is over when there are none.
    pub fn active(&self) -> usize {
        self.registry().occupied()
    }

    /// Totals since the start.
    pub fn stats(&self) -> HostStats {
        stats::collect(&self.0.shared, self.0.gateway.counters.stats())
    }

    /// Whether the server works, and takes new matches.
    pub fn health(&self) -> Health {
        let shared = &self.0.shared;
        let fault = if !self.0.tasks.iter().all(PeriodicTask::is_running) {
            Some("a thread that looks after the matches or the data folder has failed")
        } else if shared.heartbeat.age() >= shared.settings.network_stuck_time {
            Some("the network's threads are stuck")
        } else {
            None
        };
        let reason = if let Some(fault) = fault {
            Some(fault.to_owned())
        } else if let Some(error) = shared.disk.error() {
            Some(format!("the disk fails: {error}"))
        } else if let Err(error) = shared.registry.check_capacity(shared.settings.matches) {
            Some(error.to_string())
        } else if shared.registry.is_resuming() {
            Some("matches are being resumed".to_owned())
        } else {
            None
        };
        Health {
            alive: fault.is_none(),
            ready: reason.is_none(),
            reason,
        }
    }

    /// Takes no new matches from now on. The present ones go on, and clients may still join them.
    pub fn drain(&self) {
        self.registry().drain();
    }

    /// Drains, and suspends every match for the next start. It returns when their files are on the
    /// disk, or after 20 s if the disk does not answer. A [stuck](MatchInfo::is_stuck) tick is
    /// abandoned, and tried again at the next start.
    pub fn suspend(&self) {
        self.0.suspend();
    }

    /// How much of the host is taken, for whoever sends it matches.
    pub fn load(&self) -> Load {
        self.registry().load(self.0.shared.disk.error().is_none())
    }

    fn registry(&self) -> &Registry {
        &self.0.shared.registry
    }
}

impl Running {
    fn suspend(&self) {
        for stuck in self.shared.registry.suspend(SUSPEND_TIME) {
            tracing::warn!(id = %stuck.id, "a match does not stop");
            if stuck.lock().state == MatchState::Resuming {
                // This process ends by a stop, which must not count as a crash of the match.
                stuck.folder.clear_crash_log();
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.suspend();
        self.listener.wait_until_idle();
        if self.shared.registry.occupied() > 0 {
            // A stuck match may write again, so the folder stays locked while the process lives.
            mem::forget(self.lock.take());
        }
    }
}

impl Shared {
    /// Has the server refuse new matches until the disk works again.
    fn report_storage(&self, error: &io::Error) {
        tracing::error!(%error, "cannot write to the data folder");
        self.counters.lock().storage_errors += 1;
        self.disk.record_failure(error);
    }
}

/// Waits for the end of a match that reads no mail, since it is being resumed or was abandoned.
fn await_end(entry: &Entry) -> Result<(), ControlError> {
    let began = Instant::now();
    while began.elapsed() < ANSWER_TIME {
        let info = entry.info();
        let has_ended = info.status.is_some_and(|status| status.end.is_some());
        match info.state {
            MatchState::Finished | MatchState::Failed(_) => return Ok(()),
            MatchState::Live if has_ended && info.cut_short.is_none() => return Ok(()),
            MatchState::Live | MatchState::Resuming => thread::sleep(END_POLL),
            other => {
                // A match that waits for its disk goes on later, and the end has been refused.
                entry.lock().is_end_wanted = false;
                return Err(ControlError::NotLive(other.name()));
            }
        }
    }
    Err(ControlError::NoAnswer)
}
