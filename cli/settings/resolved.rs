//! A server's settings once they are read: their defaults, and the rules between them.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use phalanx_lockstep::limits::SPECTATOR_DELAY;
use phalanx_server::{AcmeSettings, ApiSettings, HostSettings, MatchSettings, WebSettings};

use super::fleet::FleetSettings;
use super::webhook::WebhookOptions;
use crate::cli::Failure;
use crate::cli::options::DEFAULT_DATA;

const DEFAULT_PORT: u16 = 7420;

/// A match has two players, each of whom has two connections for a moment when it reconnects.
const CONNECTIONS_PER_MATCH: usize = 4;

/// The ticks a second that are assumed, since no scenario is known when the settings are read.
const USUAL_TICK_RATE: u32 = 30;

/// What SIGTERM does to the matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum OnTerm {
    /// They play to their ends, for at most the drain's time, and no new ones are taken.
    Drain,
    /// They stop at once, and go on at the next start.
    Suspend,
}

/// Every setting of a server. The `pub(super)` fields are as the operator gives them, and
/// [`complete`](Self::complete) carries them into the settings of the host and its services.
pub(crate) struct ServerSettings {
    pub(crate) host: HostSettings,
    pub(crate) defaults: MatchSettings,
    /// Unless this is set, only the server's own match has an open invite.
    pub(crate) open_invite: Option<bool>,
    pub(crate) on_term: OnTerm,
    pub(crate) drain_time: Duration,
    pub(crate) api: ApiSettings,
    pub(crate) webhook: WebhookOptions,
    pub(crate) fleet: FleetSettings,
    pub(super) web: WebSettings,
    pub(super) no_http: bool,
    pub(super) allow_plain_http: bool,
    pub(super) use_acme: bool,
    pub(super) acme: AcmeSettings,
    pub(super) cert: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
    pub(super) no_segmentation_offload: bool,
    pub(super) backlog_bytes: u64,
    pub(super) checkpoint_work: u32,
    pub(super) keep_matches: Option<usize>,
    /// The keys of the settings that the operator has chosen.
    pub(super) given: BTreeSet<&'static str>,
}

impl Default for ServerSettings {
    fn default() -> Self {
        let listen = SocketAddr::from((Ipv4Addr::LOCALHOST, DEFAULT_PORT));
        let host = HostSettings::new(listen, DEFAULT_DATA);
        let defaults = MatchSettings::default();
        Self {
            checkpoint_work: defaults.checkpoint_work.try_into().unwrap_or(u32::MAX),
            backlog_bytes: host.backlog_bytes as u64,
            keep_matches: Some(host.keep_matches),
            given: BTreeSet::new(),
            host,
            defaults,
            open_invite: None,
            on_term: OnTerm::Suspend,
            drain_time: Duration::from_secs(3600),
            api: ApiSettings::default(),
            fleet: FleetSettings::default(),
            web: WebSettings::new(phalanx_web::FILES),
            no_http: false,
            allow_plain_http: false,
            use_acme: false,
            acme: AcmeSettings::default(),
            webhook: WebhookOptions::default(),
            cert: None,
            key: None,
            no_segmentation_offload: false,
        }
    }
}

impl ServerSettings {
    /// Whether the operator has chosen the setting of this key.
    pub(crate) fn is_given(&self, key: &str) -> bool {
        self.given.contains(key)
    }

    /// Refuses what a start would, short of trying the ports and the data folder.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        self.host.check()?;
        self.webhook.check()
    }

    /// Refuses settings that do not go together.
    fn refuse_conflicts(&self) -> Result<(), Failure> {
        let cause = if self.cert.is_some() != self.key.is_some() {
            "--cert and --key (network.cert and network.key) must be given together"
        } else if self.use_acme && self.cert.is_some() {
            "--acme (http.acme) gets its own certificate; drop it, or --cert and --key"
        } else if !self.acme.directory.is_secure() {
            "--acme-directory (http.acme_directory) must be https"
        } else if self.web.tls && !self.no_http && !self.use_acme && self.cert.is_none() {
            "--http-tls (http.tls) needs --cert and --key; --acme needs neither"
        } else if self.defaults.spectator_delay > SPECTATOR_DELAY {
            let most = humantime::format_duration(SPECTATOR_DELAY);
            &format!("--spectator-delay (match.spectator_delay) is at most {most}")
        } else {
            return Ok(());
        };
        Err(Failure::usage(cause))
    }

    /// Derives what depends on several settings.
    pub(super) fn complete(mut self) -> Result<Self, Failure> {
        self.refuse_conflicts()?;
        self.raise_defaults();
        super::webhook::complete(&mut self)?;
        self.host.keep_matches = self.keep_matches.unwrap_or(usize::MAX);
        self.web.acme = self.use_acme.then(|| self.acme.clone());
        self.web.allow_plain_http = self.allow_plain_http;
        self.api.allow_plain_http = self.allow_plain_http;
        self.host.network.certificate = self.cert.clone().zip(self.key.clone());
        self.host.network.segmentation_offload = !self.no_segmentation_offload;
        self.host.web = (!self.no_http).then(|| self.web.clone());
        self.host.backlog_bytes = self.backlog_bytes.try_into().unwrap_or(usize::MAX);
        self.defaults.open_invite = self.open_invite.unwrap_or(false);
        self.defaults.checkpoint_work = self.checkpoint_work.into();
        Ok(self)
    }

    /// Raises each limit that was not given to what the others need, so that no default undercuts
    /// a limit which the operator gave.
    fn raise_defaults(&mut self) {
        let is_default = |key| !self.given.contains(key);
        let host = &mut self.host;
        let matches = &mut self.defaults;

        let has_retention = host.keep_for.is_some() || host.keep_bytes.is_some();
        if is_default("retention.keep_matches") && has_retention {
            self.keep_matches = None;
        }
        if is_default("network.connections") {
            let for_matches =
                CONNECTIONS_PER_MATCH * host.matches + usize::from(matches.spectators);
            let network = &mut host.network;
            raise(&mut network.connections, for_matches);
            raise(&mut network.connections, network.connections_per_address);
        }
        if is_default("http.connections") {
            let web = &mut self.web;
            raise(&mut web.connections, web.connections_per_address);
        }
        if is_default("api.connections") {
            // As many connections again are left for other calls.
            raise(&mut self.api.connections, 2 * self.api.creations);
        }
        if is_default("api.upload_units") && !is_default("limits.units_per_match") {
            raise(&mut self.api.upload_units, host.units_per_match);
        }
        if is_default("match.deserted_time") {
            raise(&mut matches.deserted_time, matches.grace);
        }
        if is_default("match.longest") {
            let ticks = matches.tick_limit.map_or(0, |tick| tick.0);
            let playing = Duration::from_secs((ticks / USUAL_TICK_RATE).into());
            for part in [
                playing,
                matches.pause_budget,
                matches.deserted_time,
                matches.step_timeout,
            ] {
                // A match also spends time on the others, and slows down when ticks are late.
                raise(&mut matches.longest, 2 * part);
            }
        }
    }
}

fn raise<T: Ord + Copy>(limit: &mut T, needed: T) {
    *limit = needed.max(*limit);
}
