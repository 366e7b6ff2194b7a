//! Who waits for path work, and who holds its results for how long.
//!
//! The queue and the leases are state. The results are not: they follow from their keys.

use std::collections::VecDeque;

use crate::lookup::Lookup;
use crate::{State, Tick};

/// How long a result is kept after it was last asked for, in ticks.
pub(super) const LEASE: u32 = 192;
/// The longest queue. A unit that finds it full asks again.
const WAITING: usize = 16_384;

#[derive(Clone, Debug, State)]
pub(super) struct Ledger<K> {
    pub waiting: VecDeque<K>,
    /// Each with the tick at which it lapses.
    pub leases: Vec<(K, Tick)>,
}

impl<K> Default for Ledger<K> {
    fn default() -> Self {
        Self {
            waiting: VecDeque::new(),
            leases: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Desk<K, T> {
    pub ledger: Ledger<K>,
    /// A key's position among the leases, or `None` while it waits.
    known: Lookup<K, Option<usize>>,
    /// By lease. Those beyond the last lease keep their memory for reuse.
    pub results: Vec<T>,
}

impl<K, T> Default for Desk<K, T> {
    fn default() -> Self {
        Self {
            ledger: Ledger::default(),
            known: Lookup::default(),
            results: Vec::new(),
        }
    }
}

impl<K: State + Copy + Eq, T: Default> Desk<K, T> {
    /// With blank results. `None` if a key is there twice.
    pub fn restore(ledger: Ledger<K>) -> Option<Self> {
        let mut known = Lookup::default();
        let leased = ledger
            .leases
            .iter()
            .enumerate()
            .map(|(index, lease)| (lease.0, Some(index)));
        let mut keys = leased.chain(ledger.waiting.iter().map(|key| (*key, None)));
        let sound =
            ledger.waiting.len() <= WAITING && keys.all(|(key, place)| known.insert(key, place));
        sound.then(|| Self {
            results: ledger.leases.iter().map(|_| T::default()).collect(),
            ledger,
            known,
        })
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<(&T, Tick)> {
        let index = (*self.known.get(key)?)?;
        Some((&self.results[index], self.ledger.leases[index].1))
    }

    /// Extends a lease and returns true, or else queues the key.
    pub fn ask(&mut self, key: K, now: Tick) -> bool {
        match self.known.get(&key) {
            Some(&Some(index)) => {
                self.ledger.leases[index].1 = now.after(LEASE);
                return true;
            }
            None if self.ledger.waiting.len() < WAITING => {
                self.known.insert(key, None);
                self.ledger.waiting.push_back(key);
            }
            _ => {}
        }
        false
    }

    /// Leases the first in the queue a result, which the caller fills.
    pub fn grant(&mut self, now: Tick) -> Option<&mut T> {
        let (key, index) = (self.ledger.waiting.pop_front()?, self.ledger.leases.len());
        self.ledger.leases.push((key, now.after(LEASE)));
        self.known.insert(key, Some(index));
        self.results
            .resize_with(self.results.len().max(index + 1), T::default);
        Some(&mut self.results[index])
    }

    pub fn turn_away_first(&mut self) {
        if let Some(key) = self.ledger.waiting.pop_front() {
            self.known.remove(&key);
        }
    }

    pub fn expire(&mut self, now: Tick) {
        let leases = &mut self.ledger.leases;
        for index in (0..leases.len()).rev() {
            if leases[index].1 <= now {
                self.known.remove(&leases.swap_remove(index).0);
                self.results.swap(index, leases.len());
                if let Some((moved, _)) = leases.get(index) {
                    self.known.insert(*moved, Some(index));
                }
            }
        }
    }

    pub fn clear(&mut self) {
        self.ledger.waiting.clear();
        self.ledger.leases.clear();
        self.known.clear();
    }
}
