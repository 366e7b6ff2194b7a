//! Tells an interactive player what is left of its squads, and which units in view are selected.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use phalanx_protocol::{Roster, SquadCount};
use phalanx_sim::view::{Census, Squad, VisibleSet};
use phalanx_sim::{Context, PlayerId};

use super::Cadence;
use super::squads::{Numbered, Squads};
use crate::clock::time_for;
use crate::limits::{CENSUS_PERIOD, COUNTED_UNITS_PER_SECOND};

/// A unit that stays in view costs as much as counting so many of a squad.
const COUNTED_PER_WORK: usize = 8;

/// What one connection has been told of its squads.
pub(super) struct CensusFeed {
    /// The counts of the squads in the slots, by number. One that is being counted has none yet.
    counts: BTreeMap<u32, Option<SquadCount>>,
    selection: u32,
    census_due: Instant,
}

/// What is to be found out along with a view.
pub(super) struct CensusRequest {
    player: PlayerId,
    to_count: Vec<Numbered>,
    selection: Option<Numbered>,
    is_selection_new: bool,
}

impl CensusFeed {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            counts: BTreeMap::new(),
            selection: 0,
            census_due: now,
        }
    }

    /// A new squad is counted at once, and the others now and then. If no other view may follow
    /// soon, no count is left stale.
    pub(super) fn request(&self, now: Instant, squads: &Squads, cadence: Cadence) -> CensusRequest {
        let is_due = !cadence.flows() || now >= self.census_due;
        let needs_count = |(number, _): &&Numbered| is_due || !self.counts.contains_key(number);
        let selection = squads.selection();
        CensusRequest {
            player: squads.player,
            to_count: squads.in_slots().filter(needs_count).cloned().collect(),
            is_selection_new: selection.is_some_and(|(number, _)| *number != self.selection),
            selection: selection.cloned(),
        }
    }

    /// Gives the request for the next view, and records that it is being carried out.
    pub(super) fn begin(
        &mut self,
        now: Instant,
        squads: &Squads,
        cadence: Cadence,
    ) -> CensusRequest {
        let request = self.request(now, squads, cadence);
        let numbers = squads.in_slots().map(|&(number, _)| number);
        let counts = numbers.map(|number| (number, self.counts.remove(&number).flatten()));
        self.counts = counts.collect();
        self.selection = request.selection.as_ref().map_or(0, |&(number, _)| number);
        if now >= self.census_due {
            let cost = time_for(request.extent(), COUNTED_UNITS_PER_SECOND as u64);
            self.census_due = now + CENSUS_PERIOD.max(cost);
        }
        request
    }

    /// Takes out what the client knows. Gives nothing if that is all.
    pub(super) fn news_in(&mut self, mut roster: Roster) -> Option<Roster> {
        roster.squads.retain(|count| {
            let told = self.counts.insert(count.squad, Some(count.clone()));
            told.flatten().as_ref() != Some(count)
        });
        let has_news = roster.complete || !roster.squads.is_empty() || !roster.selected.is_empty();
        has_news.then_some(roster)
    }
}

impl CensusRequest {
    /// The work of counting, in units that stay in view.
    pub(super) fn work(&self) -> usize {
        self.extent() / COUNTED_PER_WORK
    }

    /// `last` is what the client had before `set`.
    pub(super) fn make(
        &self,
        context: &Context<'_>,
        set: &VisibleSet,
        last: Option<&VisibleSet>,
    ) -> Roster {
        let count = |squad: &Arc<Squad>| (Arc::as_ptr(squad), squad.census(context, self.player));
        let counted: BTreeMap<*const Squad, Census> = self.distinct().map(count).collect();
        let mut roster = Roster::default();
        for (number, squad) in &self.to_count {
            let census = counted[&Arc::as_ptr(squad)].clone();
            roster.squads.push(SquadCount::of(*number, census));
        }
        if let Some((number, squad)) = &self.selection {
            roster.selection = *number;
            roster.complete = self.is_selection_new;
            roster.selected = set.ids_in(squad, last.filter(|_| !self.is_selection_new));
        }
        roster
    }

    fn extent(&self) -> usize {
        self.distinct().map(|squad| squad.extent()).sum()
    }

    /// A group that is selected is one squad under two numbers.
    fn distinct(&self) -> impl Iterator<Item = &Arc<Squad>> {
        let squads = || self.to_count.iter().map(|(_, squad)| squad);
        let is_first = move |&(index, squad): &(usize, &Arc<Squad>)| {
            squads().position(|other| Arc::ptr_eq(other, squad)) == Some(index)
        };
        squads()
            .enumerate()
            .filter(is_first)
            .map(|(_, squad)| squad)
    }
}
