//! Which matches a host has, which of them take up a place, and whether it accepts more.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use phalanx_protocol::{Dismissal, MatchId};

use super::entry::Entry;
use super::mailbox::Mail;
use super::{Cancellation, CreateError, MatchState, locked};
use crate::door::{Inbox, Router};

pub(super) struct Registry {
    lists: Mutex<Lists>,
    changed: Condvar,
}

/// How much of a host is taken, at one instant.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    /// Those that are live or have yet to be resumed.
    pub(crate) matches: usize,
    /// The matches that have been created since the start.
    pub(crate) created: u64,
    pub(crate) is_draining: bool,
    pub(crate) can_store: bool,
}

#[derive(Default)]
struct Lists {
    entries: BTreeMap<MatchId, Arc<Entry>>,
    /// Those that have a thread, or wait to be resumed.
    active: BTreeMap<MatchId, Arc<Entry>>,
    keys: HashMap<String, MatchId>,
    /// The matches that are being created.
    opening: Vec<Arc<Opening>>,
    created: u64,
    draining: bool,
    suspending: bool,
}

struct Opening {
    key: Option<String>,
    cancellation: Arc<Cancellation>,
}

impl Lists {
    fn add(&mut self, entry: Arc<Entry>) {
        if let Some((key, _)) = &entry.record.idempotency {
            self.keys.insert(key.clone(), entry.id);
        }
        if matches!(entry.view().state, MatchState::Resuming | MatchState::Live) {
            self.active.insert(entry.id, entry.clone());
        }
        self.entries.insert(entry.id, entry);
    }

    fn made_by(&self, idempotency: &(String, String)) -> Result<Option<MatchId>, CreateError> {
        let is_same =
            |id: &MatchId| self.entries[id].record.idempotency.as_ref() == Some(idempotency);
        match self.keys.get(&idempotency.0) {
            Some(id) if !is_same(id) => Err(CreateError::KeyReused),
            found => Ok(found.copied()),
        }
    }

    fn load(&self) -> usize {
        self.active.len() + self.opening.len()
    }

    fn has_room(&self, limit: usize) -> Result<(), CreateError> {
        if self.draining {
            Err(CreateError::Draining)
        } else if self.load() >= limit {
            Err(CreateError::Full(limit))
        } else {
            Ok(())
        }
    }
}

pub(super) enum Admission<'a> {
    /// The same request has made this match before.
    Repeat(MatchId),
    New(Place<'a>),
}

/// Room for one match, and the sole use of its key. Dropping it gives both back.
pub(super) struct Place<'a> {
    registry: &'a Registry,
    opening: Arc<Opening>,
    entry: Option<Arc<Entry>>,
}

impl Place<'_> {
    pub(super) fn fill(mut self, entry: Arc<Entry>) {
        self.entry = Some(entry);
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.registry.change(|lists| {
            lists.opening.retain(|it| !Arc::ptr_eq(it, &self.opening));
            if let Some(entry) = self.entry.take() {
                lists.created += 1;
                lists.add(entry);
            }
        });
    }
}

impl Registry {
    pub(super) fn new(entries: Vec<Entry>) -> Self {
        let mut lists = Lists::default();
        for entry in entries {
            lists.add(Arc::new(entry));
        }
        Self {
            lists: Mutex::new(lists),
            changed: Condvar::new(),
        }
    }

    pub(super) fn get(&self, id: MatchId) -> Option<Arc<Entry>> {
        self.lists().entries.get(&id).cloned()
    }

    pub(super) fn all(&self) -> Vec<Arc<Entry>> {
        self.lists().entries.values().cloned().collect()
    }

    pub(super) fn active(&self) -> Vec<Arc<Entry>> {
        self.lists().active.values().cloned().collect()
    }

    pub(super) fn load(&self) -> usize {
        self.lists().load()
    }

    pub(super) fn survey(&self, can_store: bool) -> Load {
        let lists = self.lists();
        Load {
            matches: lists.active.len(),
            created: lists.created,
            is_draining: lists.draining,
            can_store,
        }
    }

    pub(super) fn has_room(&self, limit: usize) -> Result<(), CreateError> {
        self.lists().has_room(limit)
    }

    pub(super) fn is_active(&self, id: MatchId) -> bool {
        self.lists().active.contains_key(&id)
    }

    /// Whether any match is being resumed that is not stuck in that.
    pub(super) fn is_resuming(&self) -> bool {
        let is_resuming = |entry: &Entry| entry.view().state == MatchState::Resuming;
        let active = self.active();
        active
            .iter()
            .any(|it| is_resuming(it) && !it.watch.is_stuck())
    }

    /// A repeat waits for the request that it repeats, and is answered even when there is no room.
    pub(super) fn admit(
        &self,
        idempotency: Option<&(String, String)>,
        cancellation: &Arc<Cancellation>,
        limit: usize,
    ) -> Result<Admission<'_>, CreateError> {
        let key = idempotency.map(|(key, _)| key.clone());
        let mut lists = self.settled(&key);
        if let Some(id) = idempotency.map_or(Ok(None), |it| lists.made_by(it))? {
            return Ok(Admission::Repeat(id));
        }
        lists.has_room(limit)?;
        let cancellation = cancellation.clone();
        let opening = Arc::new(Opening { key, cancellation });
        lists.opening.push(opening.clone());
        Ok(Admission::New(Place {
            registry: self,
            opening,
            entry: None,
        }))
    }

    /// The match that this request has made, or is making.
    pub(super) fn recall(
        &self,
        idempotency: &(String, String),
    ) -> Result<Option<MatchId>, CreateError> {
        self.settled(&Some(idempotency.0.clone()))
            .made_by(idempotency)
    }

    /// The lists, once no match is being created with this key.
    fn settled(&self, key: &Option<String>) -> MutexGuard<'_, Lists> {
        let is_taken =
            |lists: &mut Lists| key.is_some() && lists.opening.iter().any(|it| it.key == *key);
        let lists = self.changed.wait_while(self.lists(), is_taken);
        lists.unwrap_or_else(PoisonError::into_inner)
    }

    /// The match no longer takes up a place.
    pub(super) fn release(&self, id: MatchId) {
        self.change(|lists| drop(lists.active.remove(&id)));
    }

    pub(super) fn forget(&self, id: MatchId) {
        let mut lists = self.lists();
        let entry = lists.entries.remove(&id);
        if let Some((key, _)) = entry.as_ref().and_then(|it| it.record.idempotency.as_ref()) {
            lists.keys.remove(key);
        }
    }

    pub(super) fn drain(&self) {
        self.lists().draining = true;
    }

    /// Tells every match to suspend, and gives those that have not done so within `patience`.
    ///
    /// A match that has no mailbox yet looks at the flag once it has one. Only the first call waits.
    pub(super) fn suspend(&self, mut patience: Duration) -> Vec<Arc<Entry>> {
        self.change(|lists| {
            if lists.suspending {
                patience = Duration::ZERO;
            }
            lists.draining = true;
            lists.suspending = true;
            lists.opening.iter().for_each(|it| it.cancellation.cancel());
        });
        for entry in self.active() {
            entry.post(Mail::Suspend);
        }
        self.wait(patience, |lists| lists.load() == 0);
        self.active()
    }

    /// Whether the host is suspending, or begins to within `patience`.
    pub(super) fn is_suspending(&self, patience: Duration) -> bool {
        self.wait(patience, |lists| lists.suspending)
    }

    fn wait(&self, patience: Duration, condition: impl Fn(&Lists) -> bool) -> bool {
        let waited = self
            .changed
            .wait_timeout_while(self.lists(), patience, |it| !condition(it));
        condition(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    fn change(&self, change: impl FnOnce(&mut Lists)) {
        change(&mut self.lists());
        self.changed.notify_all();
    }

    fn lists(&self) -> MutexGuard<'_, Lists> {
        locked(&self.lists)
    }
}

impl Router for Registry {
    fn route(&self, id: MatchId) -> Result<Inbox, Dismissal> {
        let mailbox = self.get(id).ok_or(Dismissal::NoMatch)?.mailbox()?;
        Ok(Arc::new(move |arrival| {
            mailbox.post(Mail::Arrival(arrival))
        }))
    }
}
