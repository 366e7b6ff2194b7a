//! The server's recent hashes, kept for as long as a replica may take to report its own.

use std::collections::VecDeque;

use phalanx_sim::{StateHash, Tick};

use crate::limits::LAG_TICKS;

pub(super) struct History {
    oldest: Tick,
    hashes: VecDeque<StateHash>,
}

impl History {
    pub(super) fn new(tick: Tick, hash: StateHash) -> Self {
        Self {
            oldest: tick,
            hashes: VecDeque::from([hash]),
        }
    }

    /// Adds the hash of the next tick.
    pub(super) fn push(&mut self, hash: StateHash) {
        if self.hashes.len() == LAG_TICKS as usize {
            self.hashes.pop_front();
            self.oldest.0 += 1;
        }
        self.hashes.push_back(hash);
    }

    pub(super) fn get(&self, tick: Tick) -> Option<StateHash> {
        self.hashes
            .get(tick.0.checked_sub(self.oldest.0)? as usize)
            .copied()
    }
}
