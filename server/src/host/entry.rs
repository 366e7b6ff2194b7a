//! What is known of one match outside its thread, so that nobody has to wait for that.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::SystemTime;

use phalanx_protocol::{Dismissal, MatchId};
use phalanx_sim::{Game, Tick};

use super::files::Logs;
use super::folder::{MatchFolder, Outcome, Record};
use super::mailbox::{Mail, Mailbox};
use super::watchdog::Monitor;
use super::{MatchInfo, MatchState};
use crate::post_game::PostGameLobby;
use crate::{ClientId, ConnectionStats, Status, Tokens, locked};

/// One match in the registry, whether it is live or not.
pub(super) struct Entry {
    pub(super) id: MatchId,
    pub(super) folder: MatchFolder,
    pub(super) record: Record,
    pub(super) monitor: Monitor,
    /// The lobby lives while pages of the finished match are connected.
    pub(super) lobby: Mutex<Weak<PostGameLobby>>,
    published: Mutex<Published>,
}

/// What a match has published for other threads. It is locked only to copy something in or out.
#[derive(Default)]
pub(super) struct Published {
    pub(super) state: MatchState,
    pub(super) status: Option<Status>,
    /// The tick rate is known with the status of a match that has run in this process.
    pub(super) tick_rate: u32,
    pub(super) connections: BTreeMap<ClientId, ConnectionStats>,
    pub(super) tokens: Option<Tokens>,
    pub(super) mailbox: Option<Arc<Mailbox>>,
    /// The open files, which the syncer puts on the disk.
    pub(super) logs: Option<Arc<Logs>>,
    pub(super) closed: Option<SystemTime>,
    /// Why the server has ended the match before its time.
    pub(super) cut_short: Option<String>,
    /// Whether the operator has asked for the match's end.
    pub(super) is_end_wanted: bool,
    /// Whether the match's result has yet to be delivered.
    pub(super) owed: bool,
    /// The game that it has been [reloaded](super::Host::reload) with.
    pub(super) reloaded: Option<Game>,
    /// The size of the match's files, once they no longer change.
    bytes: Option<u64>,
}

impl Entry {
    pub(super) fn new(id: MatchId, folder: MatchFolder, record: Record, state: MatchState) -> Self {
        let published = Published {
            state,
            ..Published::default()
        };
        Self {
            id,
            folder,
            record,
            monitor: Monitor::default(),
            lobby: Mutex::default(),
            published: Mutex::new(published),
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Published> {
        locked(&self.published)
    }

    pub(super) fn close(&self, outcome: Outcome) {
        let mut published = self.lock();
        published.state = outcome
            .failure
            .map_or(MatchState::Finished, MatchState::Failed);
        published.status = outcome.status;
        published.closed = Some(outcome.closed);
        published.owed = outcome.owed;
        published.cut_short = outcome.cut_short;
    }

    pub(super) fn info(&self) -> MatchInfo {
        let is_stuck = self.monitor.is_stuck();
        let published = self.lock();
        MatchInfo {
            id: self.id,
            label: self.record.label.clone(),
            featured: self.record.featured,
            settings: self.record.settings.clone(),
            created: self.record.created,
            closed: published.closed,
            state: published.state.clone(),
            cut_short: published.cut_short.clone(),
            is_stuck,
            status: published.status.clone(),
            connections: published.connections.clone(),
            storage_error: published.logs.as_ref().and_then(|logs| logs.error()),
            replay: self.folder.journal(),
        }
    }

    /// Mail for a match that does not run is dropped.
    pub(super) fn post(&self, mail: Mail) {
        if let Ok(mailbox) = self.mailbox() {
            mailbox.post(mail);
        }
    }

    /// The match's mailbox, or what a client is told if it has none.
    pub(super) fn mailbox(&self) -> Result<Arc<Mailbox>, Dismissal> {
        let published = self.lock();
        if let Some(mailbox) = &published.mailbox {
            return Ok(mailbox.clone());
        }
        Err(match published.state {
            MatchState::Resuming => Dismissal::Busy("the match is being resumed".to_owned()),
            // Another build may yet resume it, and should then find its players.
            MatchState::Suspended | MatchState::Unreadable(_) => Dismissal::Suspended,
            MatchState::Live | MatchState::Finished => Dismissal::NoMatch,
            MatchState::Failed(_) | MatchState::Quarantined(_) => Dismissal::Failed,
        })
    }

    /// How much of the journal spectators may see, unless the match has closed and hides nothing.
    pub(super) fn public_bytes(&self) -> Option<u64> {
        let info = self.info();
        if info.is_secret() {
            return Some(0);
        }
        let hides = info.closed.is_none() && !info.settings.spectator_delay.is_zero();
        hides.then(|| info.status.map_or(0, |status| status.public_bytes))
    }

    /// The last tick that spectators may see, unless the match hides nothing.
    pub(super) fn public_tick(&self) -> Option<Tick> {
        let published = self.lock();
        let delay = self.record.settings.spectator_delay;
        let status = published.status.as_ref();
        let is_over =
            published.closed.is_some() || status.is_some_and(|status| status.end.is_some());
        let behind = (delay.as_nanos() * u128::from(published.tick_rate)).div_ceil(1_000_000_000);
        let behind = u32::try_from(behind).unwrap_or(u32::MAX);
        let public = |now: &Status| Tick(now.tick.0.saturating_sub(behind)).max(now.first_tick);
        (!is_over && !delay.is_zero()).then(|| status.map_or(Tick(0), public))
    }

    pub(super) fn bytes(&self) -> u64 {
        let is_final = self.lock().closed.is_some();
        let known = self.lock().bytes;
        let bytes = known.unwrap_or_else(|| self.folder.bytes());
        self.lock().bytes = is_final.then_some(bytes);
        bytes
    }
}
