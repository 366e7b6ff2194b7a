//! What an operator chooses for a server, and what it takes to ask for a match.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::Fingerprint;
use phalanx_sim::limits::ENTITIES;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Snapshot, World};

use super::address::blank_invite;
use super::{Cancellation, folder, machine};
use crate::limits::IDLE_TIME;
use crate::tls::Certificate;
use crate::{MatchSettings, NetworkSettings, ServerError, WebSettings};

/// Where a server listens and keeps its files, and how much it takes on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostSettings {
    /// The UDP side, and the limits on all clients.
    pub network: NetworkSettings,
    /// The public HTTP side, with the browser client and the WebSocket. By default there is none.
    pub web: Option<WebSettings>,
    /// The folder for the key and the matches. It is made if it is missing.
    pub data: PathBuf,
    /// `HOST` or `HOST:PORT` for invites. By default they name the address that is listened on.
    pub public_address: Option<String>,
    /// The most matches at a time. By default 256, whose files fit the usual 1,024 descriptors.
    pub matches: usize,
    /// The most entities in one match. A setup that starts with more is refused. One that may grow
    /// beyond it has its `max_entities` lowered, which changes its hashes. By default the engine's
    /// own limit, which changes nothing.
    pub units_per_match: u32,
    /// The bytes that all matches together may take. By default three quarters of the machine's
    /// memory, or of its cgroup's limit.
    pub memory: Option<u64>,
    /// A match whose tick takes longer is ended before that tick. By default a minute.
    pub longest_tick: Duration,
    /// After so long in one tick, or in being read, a match holds up neither its end, nor a stop,
    /// nor readiness. By default 3 s, which leaves time to end it within 5.
    pub stuck_time: Duration,
    /// After the network's threads have stood still for so long, the host is no longer
    /// [alive](crate::Health::alive). By default 10 s, in which every connection times out.
    pub network_stuck_time: Duration,
    /// How long a finished match is kept. By default for good.
    pub keep_for: Option<Duration>,
    /// The size of all matches' files above which the oldest finished ones are deleted.
    pub keep_bytes: Option<u64>,
    /// How many finished matches are kept. Each takes about 1 kB of memory. By default 10,000,
    /// so set it to [`usize::MAX`] if only the two limits above are to count.
    pub keep_matches: usize,
    /// Whether results stay pending, and safe from retention, until they are
    /// [marked as delivered](crate::Host::mark_delivered). Earlier ones stay pending either way.
    pub delivers_results: bool,
    /// What a match may keep in memory while the disk fails, before it is suspended. By default
    /// 64 MiB, which is hours of a usual match.
    pub backlog_bytes: usize,
    /// Whether unfinished matches in the folder are resumed, as by default, or left suspended.
    pub resume: bool,
}

impl HostSettings {
    /// The defaults, for this UDP address and data folder. Port 0 picks a free one.
    pub fn new(listen: SocketAddr, data: impl Into<PathBuf>) -> Self {
        Self {
            network: NetworkSettings::new(listen),
            web: None,
            data: data.into(),
            public_address: None,
            matches: 256,
            units_per_match: ENTITIES,
            memory: None,
            longest_tick: Duration::from_secs(60),
            stuck_time: Duration::from_secs(3),
            network_stuck_time: IDLE_TIME,
            keep_for: None,
            keep_bytes: None,
            keep_matches: 10_000,
            delivers_results: false,
            backlog_bytes: 64 << 20,
            resume: true,
        }
    }

    /// Checks what can be checked without the port and the data folder.
    ///
    /// # Errors
    ///
    /// If a start would refuse the public address or the certificate.
    pub fn check(&self) -> Result<(), ServerError> {
        let mut bound = self.network.listen;
        bound.set_port(bound.port().max(1));
        let chosen = self.public_address.as_deref();
        let public = blank_invite(chosen, bound, Fingerprint([0; 32]))?;
        if let Some((chain, key)) = &self.network.certificate {
            Certificate::read(chain, key)?;
        }
        match &self.web {
            Some(web) => web.check(&self.network, chosen.map(|_| public.host.as_str())),
            None => Ok(()),
        }
    }

    /// The rest of the memory is for the clients' queues, for uploads, and for what estimates miss.
    pub(super) fn memory_budget(&self) -> u64 {
        let usual = || machine::memory().map_or(u64::MAX, |bytes| bytes / 4 * 3);
        self.memory.unwrap_or_else(usual)
    }

    /// Whether `file` is the journal of an unfinished match, to which a start would append.
    pub fn would_resume(&self, file: &Path) -> bool {
        self.resume && folder::is_unfinished_journal(&self.data, file)
    }
}

/// A request for a match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewMatch {
    /// The setup that the match starts from.
    pub setup: Setup,
    /// How the match is joined, paused and ended.
    pub settings: MatchSettings,
    /// What lists call the match, such as its scenario's name.
    pub label: String,
    /// A key and a digest of the request. While the match is kept, the same pair gives it again.
    pub idempotency: Option<(String, [u8; 32])>,
    /// Marks the match that the server was started for, so that it is found again after a restart.
    pub featured: bool,
    /// Stops the creation from another thread. The host uses it too, when it suspends.
    pub cancellation: Arc<Cancellation>,
    pub(super) saved: Option<SavedState>,
}

/// A state of the setup's world, to play on from.
#[derive(Clone, Debug)]
pub(super) struct SavedState {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) units: u64,
}

impl NewMatch {
    /// A request without an idempotency key.
    pub fn new(setup: Setup, settings: MatchSettings, label: impl Into<String>) -> Self {
        Self {
            setup,
            settings,
            label: label.into(),
            idempotency: None,
            featured: false,
            cancellation: Arc::default(),
            saved: None,
        }
    }

    /// A request to play on from `world`, at whatever tick it is. Its setup must stay as it is.
    pub fn playing_on(world: &World, settings: MatchSettings, label: impl Into<String>) -> Self {
        let saved = SavedState {
            snapshot: Arc::new(world.snapshot()),
            units: world.unit_count() as u64,
        };
        Self {
            saved: Some(saved),
            ..Self::new(Setup::clone(world.setup()), settings, label)
        }
    }
}
