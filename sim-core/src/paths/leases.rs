//! Who holds the results of path work, and for how long.
//!
//! The leases are state. The results are not: they follow from their keys.

use crate::lookup::Lookup;
use crate::{PlayerId, State, Tick, limits};

/// How long a result is kept after it was last asked for, in ticks.
pub(super) const LEASE: u32 = 192;

pub(super) trait Key: State + Copy + Eq {
    fn player(&self) -> PlayerId;
}

#[derive(Debug)]
pub(super) struct Leases<K, T> {
    /// Each with the tick at which it lapses.
    pub held: Vec<(K, Tick)>,
    /// A key's position in `held`.
    positions: Lookup<K, usize>,
    /// By lease. Those beyond the last lease keep their memory for reuse.
    pub results: Vec<T>,
}

impl<K, T> Default for Leases<K, T> {
    fn default() -> Self {
        Self {
            held: Vec::new(),
            positions: Lookup::default(),
            results: Vec::new(),
        }
    }
}

impl<K: Key, T: Default> Leases<K, T> {
    /// With blank results. `None` if a key is there twice.
    pub fn restore(held: Vec<(K, Tick)>) -> Option<Self> {
        let mut positions = Lookup::default();
        let distinct = held
            .iter()
            .enumerate()
            .all(|(index, lease)| positions.insert(lease.0, index));
        distinct.then(|| Self {
            results: held.iter().map(|_| T::default()).collect(),
            held,
            positions,
        })
    }

    /// All of it that is state.
    pub fn state(&self) -> &Vec<(K, Tick)> {
        let Self {
            held,
            positions: _,
            results: _,
        } = self;
        held
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<(&T, Tick)> {
        let index = *self.positions.get(key)?;
        Some((&self.results[index], self.held[index].1))
    }

    /// Returns whether the key has a lease.
    pub fn renew(&mut self, key: &K, now: Tick) -> bool {
        self.positions
            .get(key)
            .map(|&index| self.held[index].1 = now.after(LEASE))
            .is_some()
    }

    /// Leases a new key a result, which the caller fills.
    pub fn grant(&mut self, key: K, now: Tick) -> &mut T {
        let index = self.held.len();
        self.held.push((key, now.after(LEASE)));
        self.positions.insert(key, index);
        self.results
            .resize_with(self.results.len().max(index + 1), T::default);
        &mut self.results[index]
    }

    pub fn expire(&mut self, now: Tick) {
        for index in (0..self.held.len()).rev() {
            if self.held[index].1 <= now {
                self.end(index);
            }
        }
    }

    /// Ends the lease that would lapse first, among those of the player who holds the most.
    pub fn evict(&mut self) -> Option<K> {
        let seat = |key: &K| usize::from(key.player().0.min(limits::PLAYERS));
        let mut counts = [0_u32; limits::PLAYERS as usize + 1];
        self.held.iter().for_each(|(key, _)| counts[seat(key)] += 1);
        let rank = |(key, until): &(K, Tick)| (std::cmp::Reverse(counts[seat(key)]), *until);
        let index = (0..self.held.len()).min_by_key(|&index| rank(&self.held[index]))?;
        Some(self.end(index))
    }

    fn end(&mut self, index: usize) -> K {
        let (key, _) = self.held.swap_remove(index);
        self.positions.remove(&key);
        self.results.swap(index, self.held.len());
        if let Some((moved, _)) = self.held.get(index) {
            self.positions.insert(*moved, index);
        }
        key
    }

    pub fn clear(&mut self) {
        self.held.clear();
        self.positions.clear();
    }
}
