//! Keeps the events between two views, or a fair sample of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Sight;
use super::ids::stand_in;
use super::view_rules::{Rename, value_of};
use crate::game::TableId;
use crate::reflect::SmolStr;
use crate::state::{Value, hash_of};
use crate::{Context, State, Tick};

/// Gives the event's value, once the ids of the next view are known.
type Kept = Arc<dyn Fn(Rename<'_>) -> Value + Send + Sync>;

/// The events that wait for a client's next view.
#[derive(Clone, Default)]
pub struct EventSamples(Vec<Sample>);

/// The order in which a step's events are offered to samples. It is the same for every client.
pub struct EventRanks(Vec<Ranks>);

impl EventRanks {
    /// Ranks the events of the last step.
    pub fn of(context: &Context<'_>) -> Self {
        let types = context.game().0.view_rules.events.iter();
        let ranks = types.map(|shown| (shown.ranks)(context, shown.table));
        Self(ranks.collect())
    }

    /// Keeps a fair sample of so many of each type.
    pub fn truncate(&mut self, most: usize) {
        self.0.iter_mut().for_each(|ranks| ranks.truncate(most));
    }
}

impl EventSamples {
    pub(super) fn add(&mut self, sight: &Sight<'_>, ranks: &EventRanks, most: usize) {
        let types = &sight.context.game().0.view_rules.events;
        self.0.resize_with(types.len(), Sample::default);
        for ((shown, sample), ranks) in types.iter().zip(&mut self.0).zip(&ranks.0) {
            (shown.collect)(sample, sight, ranks, most);
        }
    }

    /// Each event's tick, name and value.
    pub(super) fn values(
        &self,
        context: &Context<'_>,
        rename: Rename<'_>,
    ) -> Vec<(Tick, SmolStr, Value)> {
        let mut values = Vec::new();
        for (shown, sample) in context.game().0.view_rules.events.iter().zip(&self.0) {
            let name = context.game().0.name_of(shown.table);
            let kept = sample.kept.values();
            values.extend(kept.map(|(tick, value)| (*tick, name.into(), value(rename))));
        }
        values
    }
}

/// The events of one type.
#[derive(Clone, Default)]
pub(super) struct Sample {
    /// The events, by a hash of what the client will see of each, so nothing hidden decides which
    /// are kept.
    kept: BTreeMap<(u64, usize), (Tick, Kept)>,
    offered: usize,
}

/// Each event's rank and its index among the step's, sorted by rank.
pub(super) type Ranks = Vec<(u64, usize)>;

pub(super) fn ranks<T: State>(context: &Context<'_>, table: TableId) -> Ranks {
    let rank = |(index, event): (usize, &T)| {
        let mut blank = event.clone();
        blank.rewrite(&mut |_| stand_in(0));
        (hash_of(context.tick().0.into(), &blank), index)
    };
    let events = context.events_by_id::<T>(table);
    let mut ranks: Ranks = events.iter().enumerate().map(rank).collect();
    ranks.sort_unstable();
    ranks
}

impl Sample {
    /// Offers the step's events by rank. It stops at the first that a full sample has no room for.
    pub(super) fn add<T: State>(
        &mut self,
        sight: &Sight<'_>,
        table: TableId,
        is_shown: impl Fn(&T, &Sight<'_>) -> bool,
        ranks: &Ranks,
        most: usize,
    ) {
        let tick = sight.context.tick();
        let events = sight.context.events_by_id::<T>(table);
        for &(rank, index) in ranks {
            let is_beaten = |(&(worst, _), _): (&(u64, usize), _)| worst <= rank;
            if self.kept.len() >= most && self.kept.last_key_value().is_none_or(is_beaten) {
                return;
            }
            let event = &events[index];
            if !is_shown(event, sight) {
                continue;
            }
            let event = event.clone();
            let kept: Kept = Arc::new(move |rename| value_of(event.clone(), rename));
            self.offered += 1;
            self.kept.insert((rank, self.offered), (tick, kept));
            if self.kept.len() > most {
                self.kept.pop_last();
            }
        }
    }
}
