//! What is known of one match outside its thread, so that nobody has to wait for that.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::SystemTime;

use phalanx_protocol::{Dismissal, MatchId};
use phalanx_sim::Tick;

use super::files::Logs;
use super::folder::{MatchFolder, Outcome, Record};
use super::mailbox::{Mail, Mailbox};
use super::watchdog::Watch;
use super::{MatchInfo, MatchState, info, locked};
use crate::post_game::PostGameLobby;
use crate::{ClientId, Link, Status, Tokens};

pub(super) struct Entry {
    pub(super) id: MatchId,
    pub(super) folder: MatchFolder,
    pub(super) record: Record,
    pub(super) watch: Watch,
    /// It is there while pages of the finished match are connected.
    pub(super) lobby: Mutex<Weak<PostGameLobby>>,
    view: Mutex<View>,
}

/// It is only ever locked to copy something in or out.
pub(super) struct View {
    pub(super) state: MatchState,
    pub(super) status: Option<Status>,
    /// Known with the status of a match that has run in this process.
    pub(super) tick_rate: u32,
    pub(super) links: BTreeMap<ClientId, Link>,
    pub(super) tokens: Option<Tokens>,
    pub(super) mailbox: Option<Arc<Mailbox>>,
    /// While it has them, the syncer looks after them.
    pub(super) logs: Option<Arc<Logs>>,
    pub(super) closed: Option<SystemTime>,
    /// Why the server has ended it before its time.
    pub(super) cut_short: Option<String>,
    /// Whether its result has yet to be delivered.
    pub(super) owed: bool,
    /// The size of its files, once they no longer change.
    bytes: Option<u64>,
}

impl Entry {
    pub(super) fn new(id: MatchId, folder: MatchFolder, record: Record, state: MatchState) -> Self {
        let view = Mutex::new(View {
            state,
            status: None,
            tick_rate: 0,
            links: BTreeMap::new(),
            tokens: None,
            mailbox: None,
            logs: None,
            closed: None,
            cut_short: None,
            owed: false,
            bytes: None,
        });
        Self {
            id,
            folder,
            record,
            watch: Watch::default(),
            lobby: Mutex::default(),
            view,
        }
    }

    pub(super) fn view(&self) -> MutexGuard<'_, View> {
        locked(&self.view)
    }

    pub(super) fn close(&self, outcome: Outcome) {
        let mut view = self.view();
        view.state = outcome
            .failure
            .map_or(MatchState::Finished, MatchState::Failed);
        view.status = outcome.status;
        view.closed = Some(outcome.closed);
        view.owed = outcome.owed;
        view.cut_short = outcome.cut_short;
    }

    pub(super) fn info(&self) -> MatchInfo {
        let is_stuck = self.watch.is_stuck();
        let view = self.view();
        MatchInfo {
            id: self.id,
            label: self.record.label.clone(),
            featured: self.record.featured,
            settings: self.record.settings.clone(),
            created: self.record.created,
            closed: view.closed,
            state: view.state.clone(),
            cut_short: view.cut_short.clone(),
            is_stuck,
            status: view.status.clone(),
            links: view.links.clone(),
            storage_error: view.logs.as_ref().and_then(|logs| logs.error()),
            replay: self.folder.journal(),
        }
    }

    /// Mail for a match that does not run is dropped.
    pub(super) fn post(&self, mail: Mail) {
        if let Ok(mailbox) = self.mailbox() {
            mailbox.post(mail);
        }
    }

    /// The way in, or what a client is told in its place.
    pub(super) fn mailbox(&self) -> Result<Arc<Mailbox>, Dismissal> {
        let view = self.view();
        view.mailbox.clone().ok_or_else(|| match view.state {
            MatchState::Resuming => Dismissal::Busy("the match is being resumed".to_owned()),
            // Another build may yet resume it, and should then find its players.
            MatchState::Suspended | MatchState::Unreadable(_) => Dismissal::Suspended,
            MatchState::Live | MatchState::Finished => Dismissal::NoMatch,
            MatchState::Failed(_) | MatchState::SetAside(_) => Dismissal::Failed,
        })
    }

    /// See [`MatchInfo::is_secret`].
    pub(super) fn is_secret(&self) -> bool {
        let view = self.view();
        info::is_secret(&self.record.settings, view.closed, view.status.as_ref())
    }

    /// How much of the journal spectators may see, unless the match has closed and hides nothing.
    pub(super) fn public_bytes(&self) -> Option<u64> {
        if self.is_secret() {
            return Some(0);
        }
        let view = self.view();
        let hides = view.closed.is_none() && !self.record.settings.spectator_delay.is_zero();
        let known = view.status.as_ref().map(|status| status.public_bytes);
        hides.then(|| known.unwrap_or(0))
    }

    /// The last tick that spectators may see, unless the match hides nothing.
    pub(super) fn public_tick(&self) -> Option<Tick> {
        let view = self.view();
        let delay = self.record.settings.spectator_delay;
        let status = view.status.as_ref();
        let is_over = view.closed.is_some() || status.is_some_and(|it| it.end.is_some());
        let behind = (delay.as_nanos() * u128::from(view.tick_rate)).div_ceil(1_000_000_000);
        let behind = u32::try_from(behind).unwrap_or(u32::MAX);
        let public = |it: &Status| Tick(it.tick.0.saturating_sub(behind)).max(it.first_tick);
        (!is_over && !delay.is_zero()).then(|| status.map_or(Tick(0), public))
    }

    pub(super) fn bytes(&self) -> u64 {
        let (known, is_final) = {
            let view = self.view();
            (view.bytes, view.closed.is_some())
        };
        let bytes = known.unwrap_or_else(|| self.folder.bytes());
        self.view().bytes = is_final.then_some(bytes);
        bytes
    }
}
