//! The order in which one tick's requests are attended to.
//!
//! It lasts a tick: a unit asks again until it is served, so a request dies with its order.

use std::ops::Range;

use super::field::FieldKey;
use crate::state::hash_of;
use crate::{PlayerId, Tick};

/// A prime above any number of requests, so that steps of it visit each once, in scattered order.
const STRIDE: u64 = 2_654_435_761;
/// On one tick in so many the roles are swapped, so that no stream of new orders keeps a field rough.
const ROUGH_FIRST: u32 = 4;

/// How badly a field is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Its units have no field, or one whose own sector has changed.
    Urgent,
    /// Its units have a rough field.
    Rough,
}

/// A player's requests of one need.
#[derive(Clone, Debug)]
struct PlayerQueue {
    keys: Range<usize>,
    taken: usize,
}

/// One tick's requests, which the players take turns at.
#[derive(Debug, Default)]
pub(super) struct Queue {
    /// The requests by need, sorted.
    keys: [Vec<FieldKey>; 2],
    /// The players who still wait, in order.
    players: Vec<(PlayerId, [PlayerQueue; 2])>,
    now: Tick,
}

impl Queue {
    /// Starts a tick with these requests, which must be sorted.
    pub fn fill(&mut self, requests: impl Iterator<Item = (FieldKey, Need)>, now: Tick) {
        self.now = now;
        self.keys.iter_mut().for_each(Vec::clear);
        self.players.clear();
        for (key, need) in requests {
            let player = key.route.player;
            if self.players.last().is_none_or(|last| last.0 != player) {
                let queues = self.keys.each_ref().map(|keys| PlayerQueue {
                    keys: keys.len()..keys.len(),
                    taken: 0,
                });
                self.players.push((player, queues));
            }
            let last = self.players.len() - 1;
            self.players[last].1[need as usize].keys.end += 1;
            self.keys[need as usize].push(key);
        }
    }

    /// How many requests the tick began with.
    pub fn len(&self) -> usize {
        self.keys.iter().map(Vec::len).sum()
    }

    /// A request of the first player after `last`. Which one changes from tick to tick, so none starves.
    pub fn take(&mut self, last: PlayerId) -> Option<(FieldKey, Need)> {
        let after = self.players.partition_point(|player| player.0 <= last);
        let turn = after.checked_rem(self.players.len())?;
        let queues = &mut self.players[turn].1;
        let is_left = |queue: &PlayerQueue| queue.taken < queue.keys.len();
        let [urgent, rough] = queues.each_ref().map(is_left);
        let need = if !urgent || rough && self.now.0.is_multiple_of(ROUGH_FIRST) {
            Need::Rough
        } else {
            Need::Urgent
        };
        let queue = &mut queues[need as usize];
        let offset = (hash_of(0, &self.now) >> 32) + queue.taken as u64 * STRIDE;
        let index = queue.keys.start + (offset % queue.keys.len() as u64) as usize;
        queue.taken += 1;
        if !queues.iter().any(is_left) {
            self.players.remove(turn);
        }
        Some((self.keys[need as usize][index], need))
    }
}
