//! Who holds the results of path work, and for how long.

use crate::lookup::Lookup;
use crate::state::hash_of;
use crate::{PlayerId, State, Tick, limits};

/// How long a result is kept after it was last asked for, in ticks.
pub(super) const LEASE: u32 = 64;
/// How many leases are compared to choose one that must end early.
const CANDIDATES: usize = 64;

/// A cache of results, each of which lapses unless it is asked for again.
#[derive(Debug, Default)]
pub(super) struct Leases<K, T> {
    /// Each key, with the tick at which its lease lapses.
    pub held: Vec<(K, Tick)>,
    /// A key's position in `held`.
    positions: Lookup<K, usize>,
    /// The results, by lease. Those beyond the last lease keep their memory for reuse.
    pub results: Vec<T>,
}

impl<K: State + Copy + Eq + Default, T: Default> Leases<K, T> {
    /// Replaces all leases by [saved](Self::saved) ones. `set` gives a blank result its part of the
    /// state. False if a key is there twice.
    pub fn restore<S>(&mut self, saved: Vec<(K, Tick, S)>, set: impl Fn(&mut T, S)) -> bool {
        *self = Self::default();
        for (key, until, state) in saved {
            if self.get(&key).is_some() {
                return false;
            }
            let index = self.grant(key, Tick(0));
            self.held[index].1 = until;
            set(&mut self.results[index], state);
        }
        true
    }

    /// Each key with the tick at which it lapses, and its result's state. The order is state too.
    pub fn saved<S>(&self, state: impl Fn(&T) -> S) -> impl Iterator<Item = (K, Tick, S)> {
        let leases = self.held.iter().zip(&self.results);
        leases.map(move |(&(key, until), result)| (key, until, state(result)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &T)> {
        self.held.iter().map(|&(key, _)| key).zip(&self.results)
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<(&T, Tick)> {
        let index = *self.positions.get(key)?;
        Some((&self.results[index], self.held[index].1))
    }

    /// Extends a key's lease, if it has one, and returns its position.
    pub fn renew(&mut self, key: &K, now: Tick) -> Option<usize> {
        let index = *self.positions.get(key)?;
        self.held[index].1 = now.after(LEASE);
        Some(index)
    }

    /// Leases a new key a result, which the caller fills. Returns its position.
    pub fn grant(&mut self, key: K, now: Tick) -> usize {
        let index = self.held.len();
        self.held.push((key, now.after(LEASE)));
        self.positions.insert(key, index);
        self.results
            .resize_with(self.results.len().max(index + 1), T::default);
        index
    }

    pub fn expire(&mut self, now: Tick) {
        self.end_where(|_, until, _| until <= now);
    }

    /// Ends the leases that pass a test of their key, the tick at which they lapse, and their result.
    pub fn end_where(&mut self, test: impl Fn(K, Tick, &T) -> bool) {
        for index in (0..self.held.len()).rev() {
            let (key, until) = self.held[index];
            if test(key, until, &self.results[index]) {
                self.end(index);
            }
        }
    }

    /// Of a sample, ends the lease that would lapse first among those of the player who holds the most.
    pub fn evict(&mut self, now: Tick, player_of: fn(K) -> PlayerId) {
        let len = self.held.len();
        let count = len.min(CANDIDATES);
        let first = (hash_of(len as u64, &(now, self.held[len - 1].0)) % len as u64) as usize;
        let sample = (0..count).map(|turn| (first + turn * len / count) % len);
        let seat = |index: usize| usize::from(player_of(self.held[index].0).0.min(limits::PLAYERS));
        let mut counts = [0_u8; limits::PLAYERS as usize + 1];
        sample.clone().for_each(|index| counts[seat(index)] += 1);
        let rank = |&index: &usize| (std::cmp::Reverse(counts[seat(index)]), self.held[index].1);
        self.end(sample.min_by_key(rank).expect("there is a lease"));
    }

    fn end(&mut self, index: usize) {
        let (key, _) = self.held.swap_remove(index);
        self.positions.remove(&key);
        self.results.swap(index, self.held.len());
        if let Some((moved, _)) = self.held.get(index) {
            self.positions.insert(*moved, index);
        }
    }
}
