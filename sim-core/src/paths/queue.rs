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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Its units have no field, or one whose own sector has changed.
    Urgent,
    /// They have a rough one.
    Rough,
}

/// A player's requests of one need.
#[derive(Clone, Debug)]
struct Line {
    keys: Range<usize>,
    taken: usize,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// By need, and sorted.
    keys: [Vec<FieldKey>; 2],
    /// Those who still wait, in order.
    players: Vec<(PlayerId, [Line; 2])>,
    now: Tick,
}

impl Queue {
    /// The requests must be sorted.
    pub fn fill(&mut self, requests: impl Iterator<Item = (FieldKey, Need)>, now: Tick) {
        self.now = now;
        self.keys.iter_mut().for_each(Vec::clear);
        self.players.clear();
        for (key, need) in requests {
            let player = key.route.player;
            if self.players.last().is_none_or(|last| last.0 != player) {
                let lines = self.keys.each_ref().map(|keys| Line {
                    keys: keys.len()..keys.len(),
                    taken: 0,
                });
                self.players.push((player, lines));
            }
            let last = self.players.len() - 1;
            self.players[last].1[need as usize].keys.end += 1;
            self.keys[need as usize].push(key);
        }
    }

    /// How many were put in.
    pub fn len(&self) -> usize {
        self.keys.iter().map(Vec::len).sum()
    }

    /// A request of the first player after `last`. Which one changes from tick to tick, so none starves.
    pub fn take(&mut self, last: PlayerId) -> Option<(FieldKey, Need)> {
        let after = self.players.partition_point(|player| player.0 <= last);
        let turn = after.checked_rem(self.players.len())?;
        let lines = &mut self.players[turn].1;
        let is_left = |line: &Line| line.taken < line.keys.len();
        let [urgent, rough] = lines.each_ref().map(is_left);
        let need = if !urgent || rough && self.now.0.is_multiple_of(ROUGH_FIRST) {
            Need::Rough
        } else {
            Need::Urgent
        };
        let line = &mut lines[need as usize];
        let place = (hash_of(0, &self.now) >> 32) + line.taken as u64 * STRIDE;
        let index = line.keys.start + (place % line.keys.len() as u64) as usize;
        line.taken += 1;
        if !lines.iter().any(is_left) {
            self.players.remove(turn);
        }
        Some((self.keys[need as usize][index], need))
    }
}
