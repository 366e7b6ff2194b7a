//! What teams have learnt of the units in their way: those that stand, and those that queue.
//!
//! A unit that is held up reports its sector. A census of that sector then puts tolls on its tiles,
//! and is repeated for as long as some route leads by. Tolls make tiles dear and never close them,
//! so they change no island.

mod census;
mod pressing;
mod standing;
mod tolls;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pressing::Pressing;
pub(super) use tolls::Tolls;

use super::graph::SectorId;
use super::surveys::Survey;
use crate::runtime::Workers;
use crate::setup::Map;
use crate::sight::Team;
use crate::state::hash_of;
use crate::world::Core;
use crate::{State, Tick};

/// The ticks from one census of a sector to the next.
const INTERVAL: u32 = 16;
/// A sector keeps its tolls for so many ticks after the last report, or the last route through it.
const LEASE: u32 = 128;
/// So many reports of a queue within an interval call for a first census.
const URGENT: u8 = 6;
/// The most censuses in a tick, and the most that change a toll. Each change has its sector measured again.
const CENSUSES_A_TICK: usize = 8;
const CHANGES_A_TICK: usize = 2;
/// The most sectors with tolls that a team has, and the most at which it still takes on a queue.
const KEPT_SECTORS: usize = 256;
const KEPT_QUEUES: usize = 16;
/// A change of tolls has a survey's routes and flow fields worked out again. To keep that to so many
/// steps a tick on average, a large army's queues get their censuses in rounds, with pauses between.
/// If a pause would be longer than a lease, queues are not worth their cost.
const UPKEEP_STEPS: u32 = 2048;
/// The ticks of such a round.
const ROUND: u32 = (KEPT_QUEUES / CHANGES_A_TICK) as u32;

/// A sector, as the units of one survey find it.
pub(super) type TrafficKey = (Survey, SectorId);

/// A unit's word that it is held up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Holdup {
    pub survey: Survey,
    pub sector: SectorId,
    /// Whether it touches a unit that won't be pushed.
    pub by_standing: bool,
}

/// The reports from one sector since its last census.
#[derive(Clone, Copy, Debug, State)]
struct Watch {
    due: Tick,
    lapses: Tick,
    reports: u8,
    /// Whether a unit there has met standing ones.
    has_met_standing: bool,
    /// Whether any are known or said to be there.
    has_standing: bool,
}

/// The order of a team's censuses: standing units that it has just met, and then the longest overdue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    is_no_new_barrier: bool,
    due: Tick,
    reports: Reverse<u8>,
}

/// The part of [`Traffic`] that is saved.
#[derive(Clone, Debug, Default, State)]
pub(super) struct TrafficState {
    watches: BTreeMap<TrafficKey, Watch>,
    /// Each of these sectors is watched too.
    tolls: BTreeMap<TrafficKey, Tolls>,
    /// The ticks at which a survey's pause between two rounds of censuses begins, and ends.
    pauses: BTreeMap<Survey, (Tick, Tick)>,
    pressing: Pressing,
}

/// The tolls of all teams.
#[derive(Debug, Default)]
pub(super) struct Traffic {
    state: TrafficState,
    /// The sum of the hashes of the tolls.
    hash: u64,
    /// The sectors whose tolls the graphs have yet to get.
    pub changed: Vec<TrafficKey>,
}

impl Traffic {
    pub fn restore(state: TrafficState) -> Self {
        let hashes = state.tolls.iter().map(|(key, it)| hash_of_tolls(key, it));
        Self {
            hash: hashes.fold(0, u64::wrapping_add),
            changed: state.tolls.keys().copied().collect(),
            state,
        }
    }

    pub fn state(&self) -> &TrafficState {
        &self.state
    }

    pub fn hash(&self) -> u64 {
        let state = &self.state;
        let hash = hash_of(hash_of(self.hash, &state.watches), &state.pauses);
        hash_of(hash, &state.pressing)
    }

    pub fn bytes(&self) -> u64 {
        self.state.tolls.values().map(Tolls::bytes).sum()
    }

    pub fn tolls(&self, key: TrafficKey) -> Option<&Tolls> {
        self.state.tolls.get(&key)
    }

    pub fn has_tolls(&self, survey: Survey) -> bool {
        let mut onward = self.state.tolls.range((survey, SectorId(0))..);
        onward.next().is_some_and(|(key, _)| key.0 == survey)
    }

    pub fn watched(&self) -> impl Iterator<Item = TrafficKey> {
        self.state.watches.keys().copied()
    }

    /// Whether a restored state is one that a match could have made, if its surveys are.
    pub fn is_sound(&self, map: &Map, teams: usize) -> bool {
        let TrafficState { watches, tolls, .. } = &self.state;
        tolls.len() <= KEPT_SECTORS * teams
            && watches.keys().all(|key| key.1.is_on(map))
            && tolls
                .iter()
                .all(|(key, it)| watches.contains_key(key) && it.is_sound(map))
    }

    fn watch(&mut self, key: TrafficKey, now: Tick) -> &mut Watch {
        self.state.watches.entry(key).or_insert(Watch {
            due: now,
            lapses: now,
            reports: 0,
            has_met_standing: false,
            has_standing: false,
        })
    }

    /// Forgets the sectors that have had too few reports for a census, and all that is over.
    fn forget(&mut self, now: Tick) {
        let state = &mut self.state;
        state.pressing.forget(now);
        state.pauses.retain(|_, &mut (_, end)| now < end);
        state.watches.retain(|key, watch| {
            watch.has_standing || state.tolls.contains_key(key) || now < watch.due.after(INTERVAL)
        });
    }

    /// How urgent a sector's census is, if it is due.
    fn urgency(&self, key: TrafficKey, watch: &Watch, now: Tick) -> Option<Urgency> {
        let is_known = self.state.tolls.contains_key(&key);
        let pause = self.state.pauses.get(&key.0);
        let is_paused = pause.is_some_and(|&(start, _)| start <= now);
        let is_queue = (is_known || watch.reports >= URGENT) && !is_paused;
        (watch.due <= now && (watch.has_standing || is_queue)).then_some(Urgency {
            is_no_new_barrier: is_known || !watch.has_standing,
            due: watch.due,
            reports: Reverse(watch.reports),
        })
    }

    /// The next sectors that are due, but for those of a `busy` survey. The teams take turns.
    fn due(&self, now: Tick, busy: Option<Survey>) -> Vec<TrafficKey> {
        let watches = self
            .state
            .watches
            .iter()
            .filter(|(key, _)| Some(key.0) != busy);
        let mut due =
            Vec::from_iter(watches.filter_map(|(&key, watch)| {
                Some((key.0.team, self.urgency(key, watch, now)?, key))
            }));
        due.sort_unstable();
        let by_team = due.chunk_by(|a, b| a.0 == b.0);
        let mut turns = Vec::from_iter(by_team.flat_map(|of_team| {
            let first = of_team.iter().take(CENSUSES_A_TICK).enumerate();
            first.map(|(turn, &(team, _, key))| (turn, hash_of(0, &(team, now)), key))
        }));
        turns.sort_unstable();
        turns.truncate(CENSUSES_A_TICK);
        turns.into_iter().map(|(_, _, key)| key).collect()
    }

    /// Whether a team may have tolls in one more sector.
    fn has_room(&self, team: Team, for_standing: bool) -> bool {
        let own = self
            .state
            .tolls
            .iter()
            .filter(|(key, _)| key.0.team == team);
        let queues = own.clone().filter(|(_, tolls)| !tolls.has_standing());
        own.count() < KEPT_SECTORS && (for_standing || queues.count() < KEPT_QUEUES)
    }

    /// Gives a sector other tolls, or none. Returns whether that changes the cost of a tile.
    fn set(&mut self, key: TrafficKey, new: Option<Tolls>) -> bool {
        let old = self.state.tolls.remove(&key);
        let is_change = match (&old, &new) {
            (Some(old), Some(new)) => !old.costs_the_same(new),
            (old, new) => old.is_some() != new.is_some(),
        };
        if let Some(old) = old {
            self.hash = self.hash.wrapping_sub(hash_of_tolls(&key, &old));
        }
        if let Some(new) = new {
            self.hash = self.hash.wrapping_add(hash_of_tolls(&key, &new));
            self.state.tolls.insert(key, new);
        }
        if is_change {
            self.changed.push(key);
        }
        is_change
    }
}

fn hash_of_tolls(key: &TrafficKey, tolls: &Tolls) -> u64 {
    hash_of(hash_of(0, key), tolls)
}

impl Core {
    /// Takes one tick's reports and censuses. Returns how many censuses that were.
    pub fn update_traffic(&mut self, holdups: &[Holdup], workers: Workers) -> u64 {
        let now = self.tick;
        let traffic = &mut self.paths.traffic;
        for alike in holdups.chunk_by(|a, b| a == b) {
            let holdup = alike[0];
            let watch = traffic.watch((holdup.survey, holdup.sector), now);
            watch.reports = watch
                .reports
                .saturating_add(alike.len().try_into().unwrap_or(u8::MAX));
            watch.has_met_standing |= holdup.by_standing;
            watch.has_standing |= holdup.by_standing;
        }
        traffic.forget(now);
        // A change would start such a search again, and it might never end.
        let busy = self.paths.scheduler.long_search();
        let mut censuses = 0;
        let mut changes = 0;
        for key in self.paths.traffic.due(now, busy) {
            workers.check_halt();
            censuses += 1;
            changes += usize::from(self.take_census(key));
            if changes == CHANGES_A_TICK {
                break;
            }
        }
        if changes > 0 {
            self.update_path_graphs(workers);
        }
        censuses
    }

    /// Returns whether the cost of a tile has changed.
    fn take_census(&mut self, key: TrafficKey) -> bool {
        let now = self.tick;
        let (survey, sector) = key;
        let paths = &self.paths;
        let mut watch = paths.traffic.state.watches[&key];
        let old = paths.traffic.tolls(key);
        if watch.reports > 0 || paths.is_routed_through(survey, sector) {
            watch.lapses = now.after(LEASE);
        } else if old.is_some() && now < watch.lapses {
            // Nobody goes by these tolls, so they may grow stale.
            watch.due = now.after(INTERVAL);
            self.paths.traffic.state.watches.insert(key, watch);
            return false;
        }
        let pause = paths.scheduler.steps_of(survey) / UPKEEP_STEPS;
        let is_too_dear = pause > LEASE && !watch.has_standing;
        let has_room = old.is_some() || paths.traffic.has_room(survey.team, watch.has_standing);
        let is_wanted = has_room && !is_too_dear && now < watch.lapses;
        let new = is_wanted.then(|| census::take(self, key, old)).flatten();

        let traffic = &mut self.paths.traffic;
        // A row of standing units that runs on into the next sector is learnt as a whole.
        if let Some(new) = new.as_ref().filter(|_| watch.has_met_standing) {
            let beyond = new.taken_borders().filter_map(|step| sector.beside(step));
            for other in beyond.filter(|it| it.is_on(self.terrain.map())) {
                if traffic.tolls((survey, other)).is_none() {
                    let beside = traffic.watch((survey, other), now);
                    beside.has_standing = true;
                    beside.lapses = now.after(LEASE);
                }
            }
        }
        watch.due = now.after(INTERVAL);
        watch.reports = 0;
        watch.has_met_standing = false;
        watch.has_standing = new.as_ref().is_some_and(Tolls::has_standing);
        traffic.state.watches.insert(key, watch);
        let is_change = traffic.set(key, new);
        if is_too_dear || is_change && pause > ROUND {
            let start = now.after(ROUND);
            let pause = (start, start.after(pause.min(LEASE)));
            traffic.state.pauses.entry(survey).or_insert(pause);
        }
        is_change
    }
}
