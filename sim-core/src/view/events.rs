//! Keeps the events of one type between two views, or a fair sample of them.

use std::collections::BTreeMap;

use super::Sight;
use super::ids::stand_in;
use super::showing::{Rename, value_of};
use crate::state::{Value, hash_of};
use crate::{Context, State, Tick};

/// Gives the event's value, once the ids of the next view are known.
type Kept = Box<dyn FnOnce(Rename<'_>) -> Value + Send>;

#[derive(Default)]
pub(super) struct Sample {
    /// By a hash of what the client will see of each, so no hidden thing decides which are kept.
    kept: BTreeMap<(u64, usize), (Tick, Kept)>,
    offered: usize,
}

/// Each event's rank and its place among the step's, by rank.
pub(super) type Ranks = Vec<(u64, usize)>;

/// It is the same for every viewer.
pub(super) fn ranks<T: State>(context: &Context<'_>) -> Ranks {
    let rank = |(place, event): (usize, &T)| {
        let mut blank = event.clone();
        blank.rewrite(&mut |_| stand_in(0));
        (hash_of(context.tick().0.into(), &blank), place)
    };
    let mut ranks: Ranks = context.events::<T>().iter().enumerate().map(rank).collect();
    ranks.sort_unstable();
    ranks
}

impl Sample {
    /// It stops at the first event that a full sample has no room for.
    pub(super) fn add<T: State>(
        &mut self,
        sight: &Sight<'_>,
        is_shown: fn(&T, &Sight<'_>) -> bool,
        ranks: &Ranks,
        most: usize,
    ) {
        let (tick, events) = (sight.context.tick(), sight.context.events::<T>());
        for &(rank, place) in ranks {
            let is_beaten = |(&(worst, _), _): (&(u64, usize), _)| worst <= rank;
            if self.kept.len() >= most && self.kept.last_key_value().is_none_or(is_beaten) {
                return;
            }
            let event = &events[place];
            if !is_shown(event, sight) {
                continue;
            }
            let event = event.clone();
            let kept: Kept = Box::new(move |rename| value_of(event, rename));
            self.offered += 1;
            self.kept.insert((rank, self.offered), (tick, kept));
            if self.kept.len() > most {
                self.kept.pop_last();
            }
        }
    }

    pub(super) fn take(&mut self) -> impl Iterator<Item = (Tick, Kept)> + use<> {
        std::mem::take(self).kept.into_values()
    }
}
