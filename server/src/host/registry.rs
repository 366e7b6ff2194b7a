//! Which matches a host has, which of them take up a slot, and whether it accepts more.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use phalanx_protocol::{Dismissal, MatchId};

use super::entry::Entry;
use super::mailbox::Mail;
use super::{Cancellation, CreateError, Load, MatchState};
use crate::gateway::{Inbox, Router};
use crate::locked;

/// All of a host's matches by id. `changed` wakes whoever waits for a creation or a suspension.
pub(super) struct Registry {
    lists: Mutex<Lists>,
    changed: Condvar,
}

#[derive(Default)]
struct Lists {
    entries: BTreeMap<MatchId, Arc<Entry>>,
    /// The matches that have a thread, or wait to be resumed.
    active: BTreeMap<MatchId, Arc<Entry>>,
    keys: HashMap<String, MatchId>,
    /// The matches that are being created.
    opening: Vec<Arc<Opening>>,
    created: u64,
    draining: bool,
    suspending: bool,
}

/// A creation that is under way.
struct Opening {
    key: Option<String>,
    cancellation: Arc<Cancellation>,
}

impl Lists {
    fn add(&mut self, entry: Arc<Entry>) {
        if let Some((key, _)) = &entry.record.idempotency {
            self.keys.insert(key.clone(), entry.id);
        }
        if matches!(entry.lock().state, MatchState::Resuming | MatchState::Live) {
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

    fn occupied(&self) -> usize {
        self.active.len() + self.opening.len()
    }

    fn check_capacity(&self, limit: usize) -> Result<(), CreateError> {
        if self.draining {
            Err(CreateError::Draining)
        } else if self.occupied() >= limit {
            Err(CreateError::Full(limit))
        } else {
            Ok(())
        }
    }
}

/// The registry's answer to a request for a match.
pub(super) enum Admission<'a> {
    /// The same request has made this match before.
    Repeat(MatchId),
    New(MatchSlot<'a>),
}

/// The slot of a match that is being created, and the sole use of its key. Dropping it frees both.
pub(super) struct MatchSlot<'a> {
    registry: &'a Registry,
    opening: Arc<Opening>,
    entry: Option<Arc<Entry>>,
}

impl MatchSlot<'_> {
    pub(super) fn fill(mut self, entry: Arc<Entry>) {
        self.entry = Some(entry);
    }
}

impl Drop for MatchSlot<'_> {
    fn drop(&mut self) {
        let is_another = |open: &Arc<Opening>| !Arc::ptr_eq(open, &self.opening);
        self.registry.change(|lists| {
            lists.opening.retain(is_another);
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

    pub(super) fn occupied(&self) -> usize {
        self.lists().occupied()
    }

    pub(super) fn load(&self, can_store: bool) -> Load {
        let lists = self.lists();
        Load {
            matches: lists.active.len(),
            created: lists.created,
            is_draining: lists.draining,
            can_store,
        }
    }

    pub(super) fn check_capacity(&self, limit: usize) -> Result<(), CreateError> {
        self.lists().check_capacity(limit)
    }

    pub(super) fn is_active(&self, id: MatchId) -> bool {
        self.lists().active.contains_key(&id)
    }

    /// Whether any match is being resumed that is not stuck in that.
    pub(super) fn is_resuming(&self) -> bool {
        let mut active = self.active().into_iter();
        active.any(|entry| !entry.monitor.is_stuck() && entry.lock().state == MatchState::Resuming)
    }

    /// A repeat waits for the request that it repeats, and is answered even when there is no free slot.
    pub(super) fn admit(
        &self,
        idempotency: Option<&(String, String)>,
        cancellation: &Arc<Cancellation>,
        limit: usize,
    ) -> Result<Admission<'_>, CreateError> {
        let key = idempotency.map(|(key, _)| key.clone());
        let mut lists = self.lists_after_creation(&key);
        if let Some(id) = idempotency.map_or(Ok(None), |key| lists.made_by(key))? {
            return Ok(Admission::Repeat(id));
        }
        lists.check_capacity(limit)?;
        let cancellation = cancellation.clone();
        let opening = Arc::new(Opening { key, cancellation });
        lists.opening.push(opening.clone());
        Ok(Admission::New(MatchSlot {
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
        self.lists_after_creation(&Some(idempotency.0.clone()))
            .made_by(idempotency)
    }

    /// The lists, once no match is being created with this key.
    fn lists_after_creation(&self, key: &Option<String>) -> MutexGuard<'_, Lists> {
        let is_taken =
            |lists: &mut Lists| key.is_some() && lists.opening.iter().any(|open| open.key == *key);
        let lists = self.changed.wait_while(self.lists(), is_taken);
        lists.unwrap_or_else(PoisonError::into_inner)
    }

    /// The match no longer takes up a slot.
    pub(super) fn release(&self, id: MatchId) {
        self.change(|lists| drop(lists.active.remove(&id)));
    }

    pub(super) fn forget(&self, id: MatchId) {
        let mut lists = self.lists();
        if let Some(entry) = lists.entries.remove(&id)
            && let Some((key, _)) = &entry.record.idempotency
        {
            lists.keys.remove(key);
        }
    }

    pub(super) fn drain(&self) {
        self.lists().draining = true;
    }

    /// Tells every match to suspend, and gives those that have not done so within `timeout`.
    ///
    /// A match that has no mailbox yet looks at the flag once it has one. Only the first call waits.
    pub(super) fn suspend(&self, mut timeout: Duration) -> Vec<Arc<Entry>> {
        self.change(|lists| {
            if lists.suspending {
                timeout = Duration::ZERO;
            }
            lists.draining = true;
            lists.suspending = true;
            for opening in &lists.opening {
                opening.cancellation.cancel();
            }
        });
        for entry in self.active() {
            entry.post(Mail::Suspend);
        }
        self.wait(timeout, |lists| lists.occupied() == 0);
        self.active()
    }

    /// Whether the host is suspending, or begins to within `timeout`.
    pub(super) fn is_suspending(&self, timeout: Duration) -> bool {
        self.wait(timeout, |lists| lists.suspending)
    }

    fn wait(&self, timeout: Duration, condition: impl Fn(&Lists) -> bool) -> bool {
        let waited = self
            .changed
            .wait_timeout_while(self.lists(), timeout, |lists| !condition(lists));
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
        let post = move |client, event| mailbox.post(Mail::Client(client, event));
        Ok(Arc::new(post))
    }
}
