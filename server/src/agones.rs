//! A host as one server of an Agones fleet: it reports to the sidecar, and retires when it should.

mod rooms;
mod sidecar;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use self::rooms::{Rooms, Update};
pub use self::sidecar::Sidecar;
use crate::periodic::PeriodicTask;
use crate::{Host, ServerError};

/// The period of the reports, well within the 5 s in which Agones expects a sign of health by default.
const PERIOD: Duration = Duration::from_millis(500);

/// How often a server that stops tries to say so. If it fails, Agones sees the process end.
const SHUTDOWN_TRIES: u32 = 5;

/// How long a server of a fleet waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FleetSettings {
    /// How long an allocated room is held for its match to be created. By default a minute.
    pub room_time: Duration,
    /// How long a server that has been allocated stays without any match. By default 30 minutes.
    pub idle_time: Duration,
}

impl Default for FleetSettings {
    fn default() -> Self {
        Self {
            room_time: Duration::from_secs(60),
            idle_time: Duration::from_secs(30 * 60),
        }
    }
}

/// A host's part in a fleet. Dropping it has Agones delete the server, so deliver its results first.
pub struct Membership {
    sidecar: Sidecar,
    has_retired: Arc<AtomicBool>,
    task: Option<PeriodicTask>,
}

impl Membership {
    /// Reports `host` as ready once it is, and from then on its health and its rooms.
    pub fn start(
        host: &Host,
        sidecar: Sidecar,
        settings: &FleetSettings,
    ) -> Result<Self, ServerError> {
        let has_retired = Arc::new(AtomicBool::new(false));
        let mut reporter = Reporter {
            host: host.clone(),
            sidecar: sidecar.clone(),
            rooms: Rooms::new(settings, host.settings().matches),
            has_retired: has_retired.clone(),
            has_said_ready: false,
            is_failing: false,
        };
        let task = PeriodicTask::start("phalanx-fleet", PERIOD, move || reporter.round())?;
        Ok(Self {
            sidecar,
            has_retired,
            task: Some(task),
        })
    }

    /// Whether the host has drained for good, and its last match is over.
    pub fn has_retired(&self) -> bool {
        self.has_retired.load(Relaxed)
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.task = None;
        for _ in 0..SHUTDOWN_TRIES {
            match self.sidecar.report("/shutdown") {
                Ok(()) => return,
                Err(error) => tracing::warn!(%error, "cannot tell Agones to shut this server down"),
            }
            thread::sleep(PERIOD);
        }
    }
}

/// Tells the sidecar of the host's state, once each period.
struct Reporter {
    host: Host,
    sidecar: Sidecar,
    rooms: Rooms,
    has_retired: Arc<AtomicBool>,
    has_said_ready: bool,
    is_failing: bool,
}

impl Reporter {
    fn round(&mut self) {
        let outcome = self.report();
        match &outcome {
            Err(error) if !self.is_failing => tracing::warn!(%error, "the Agones sidecar fails"),
            Ok(()) if self.is_failing => tracing::info!("the Agones sidecar works again"),
            _ => {}
        }
        self.is_failing = outcome.is_err();
        if self.rooms.is_closed() {
            self.host.drain();
        }
        let has_retired = self.host.load().is_draining && self.host.active() == 0;
        self.has_retired.store(has_retired, Relaxed);
    }

    fn report(&mut self) -> Result<(), ureq::Error> {
        let health = self.host.health();
        if health.alive {
            self.sidecar.report("/health")?;
        }
        // The matches come before the counter, so that each is seen no sooner than its allocation.
        let load = self.host.load();
        let server = self.sidecar.game_server()?;
        // To an allocated server, `ready` would mean that it may be deleted.
        if !self.has_said_ready && health.ready && !server.is_allocated() {
            self.sidecar.report("/ready")?;
            tracing::info!("told Agones that this server is ready");
        }
        self.has_said_ready |= health.ready;
        if load.matches > 0 && server.is_ready() {
            // This keeps a scale-down away from a server whose match came without an allocation.
            self.sidecar.report("/allocate")?;
        }
        if server.is_allocated() {
            self.rooms.mark_used(Instant::now());
        }
        if server.is_unwanted() {
            self.rooms.retire("the fleet wants it gone");
        }
        let counter = self.sidecar.rooms();
        let now = Instant::now();
        let seen = counter.as_ref().ok().copied();
        for update in self.rooms.reconcile(now, load, seen) {
            self.sidecar.update_rooms(update)?;
            if let Update::CountBy(change) = update {
                self.rooms.confirm(change);
            }
        }
        counter.map(drop)
    }
}
