//! Shares each tick's path work among the players who ask for it.
//!
//! There is no queue: a unit asks on every tick until it is served, so a request dies with its order.

use super::field::{Field, FieldKey};
use super::leases::{Key, LEASE, Leases};
use super::route::{Route, RouteKey, Search};
use super::survey::Survey;
use crate::runtime::Workers;
use crate::state::hash_of;
use crate::terrain::WIDEST;
use crate::{PlayerId, State, Tick, limits};

/// Route work in a tick, in nodes settled. About 3 ms.
const ROUTE_STEPS: u32 = 32_768;
/// What finding home and the costs around it is charged.
const HOME_STEPS: u32 = 512;
/// The most steps' worth of routes kept at once, at 4 bytes each. One route is always allowed.
const KEPT_STEPS: u64 = 32 << 20;
/// The most routes kept at once, however small.
const KEPT_ROUTES: usize = 8192;
/// Fields filled in a tick. About 2 ms.
const FIELDS_A_TICK: usize = 48;
/// The most fields kept at once, at 4.6 kB each.
const KEPT_FIELDS: usize = 16_384;

impl Key for RouteKey {
    fn player(&self) -> PlayerId {
        self.player
    }
}

impl Key for FieldKey {
    fn player(&self) -> PlayerId {
        self.route.player
    }
}

#[derive(Clone, Copy, Debug, Default, State)]
struct Turns {
    /// The route being searched, and the steps paid for it so far.
    searching: Option<(RouteKey, u32)>,
    /// Whether the terrain has changed since the results were made.
    outdated: bool,
    /// The players who were served last.
    route: PlayerId,
    field: PlayerId,
}

/// The part that is state.
#[derive(Clone, Debug, State)]
pub(crate) struct Ledger {
    turns: Turns,
    routes: Vec<(RouteKey, Tick)>,
    fields: Vec<(FieldKey, Tick)>,
}

#[derive(Debug, Default)]
pub(super) struct Desk {
    turns: Turns,
    routes: Leases<RouteKey, Route>,
    fields: Leases<FieldKey, Field>,
    search: Search,
    /// This tick's unmet requests, sorted.
    wanted: (Vec<RouteKey>, Vec<FieldKey>),
    /// Working memory: the leases on outdated fields, and their keys.
    former: (Vec<(FieldKey, Tick)>, Vec<FieldKey>),
}

fn survey<'a>(surveys: &'a [Survey], key: &RouteKey) -> &'a Survey {
    &surveys[usize::from(key.survey)]
}

fn price(surveys: &[Survey], key: &RouteKey) -> u32 {
    HOME_STEPS + survey(surveys, key).nodes.len() as u32
}

fn is_route(surveys: &[Survey], key: &RouteKey) -> bool {
    let near = |line: i32| (-WIDEST..=limits::MAP_SIDE as i32).contains(&line);
    let survey = surveys.get(usize::from(key.survey));
    survey.is_some_and(|survey| survey.has_island(key.island))
        && near(key.target.0)
        && near(key.target.1)
}

fn is_field(surveys: &[Survey], key: &FieldKey) -> bool {
    is_route(surveys, &key.route)
        && (key.sector as usize) < survey(surveys, &key.route).sectors.len()
}

/// Takes a request of the player after `last`. Which of that player's changes from tick to tick, so
/// none starves behind the others.
fn take_turn<K: Key>(wanted: &mut Vec<K>, last: &mut PlayerId, now: Tick) -> Option<K> {
    let after = wanted.partition_point(|key| key.player() <= *last);
    let first = if after == wanted.len() { 0 } else { after };
    *last = wanted.get(first)?.player();
    let count = wanted[first..].partition_point(|key| key.player() == *last);
    Some(wanted.remove(first + (hash_of(0, &now) % count as u64) as usize))
}

impl Desk {
    /// A field if it is ready, and whether to ask for it: to get it, or to keep it.
    #[inline]
    pub fn field(&self, key: &FieldKey, now: Tick) -> (Option<&Field>, bool) {
        let lease = self.fields.get(key);
        (
            lease.map(|lease| lease.0),
            lease.is_none_or(|(_, until)| until <= now.after(LEASE / 2)),
        )
    }

    pub fn outdate(&mut self) {
        self.turns.outdated = true;
    }

    /// After a change of terrain, makes as many of the fields again as one tick's work allows, before
    /// any unit misses them. The rest have to be asked for.
    pub fn catch_up(&mut self, surveys: &[Survey], now: Tick, workers: Workers) {
        if !std::mem::take(&mut self.turns.outdated) {
            return;
        }
        let (mut leases, mut keys) = std::mem::take(&mut self.former);
        leases.extend(
            self.fields
                .held
                .iter()
                .filter(|lease| is_field(surveys, &lease.0)),
        );
        leases.sort_unstable();
        keys.extend(leases.iter().map(|lease| lease.0));
        self.routes.clear();
        self.fields.clear();
        self.turns.searching = None;
        self.serve(surveys, &keys, now, workers);
        // Nobody has asked, so they lapse when they would have.
        for (key, until) in &mut self.fields.held {
            *until = keys
                .binary_search(key)
                .map_or(*until, |index| leases[index].1);
        }
        leases.clear();
        keys.clear();
        self.former = (leases, keys);
    }

    /// Does one tick's path work. The requests must be sorted and distinct.
    pub fn serve(
        &mut self,
        surveys: &[Survey],
        requests: &[FieldKey],
        now: Tick,
        workers: Workers,
    ) {
        self.routes.expire(now);
        self.fields.expire(now);
        let (routes, fields) = &mut self.wanted;
        routes.clear();
        fields.clear();
        for key in requests {
            let (has_route, has_field) = (
                self.routes.renew(&key.route, now),
                self.fields.renew(key, now),
            );
            fields.extend((!has_field).then_some(*key));
            routes.extend((!has_field && !has_route).then_some(key.route));
        }
        routes.dedup();
        self.serve_routes(surveys, now);
        self.serve_fields(surveys, now, workers);
    }

    fn serve_routes(&mut self, surveys: &[Survey], now: Tick) {
        if let Some((key, _)) = self.turns.searching {
            match self.wanted.0.binary_search(&key) {
                Ok(index) => _ = self.wanted.0.remove(index),
                Err(_) => self.turns.searching = None,
            }
        }
        let mut budget = ROUTE_STEPS;
        while budget > 0 {
            let begun = self.turns.searching.take().or_else(|| {
                let key = take_turn(&mut self.wanted.0, &mut self.turns.route, now)?;
                self.search.begin(survey(surveys, &key), key);
                Some((key, 0))
            });
            let Some((key, paid)) = begun else { return };
            let (price, steps) = (
                price(surveys, &key),
                budget.min(price(surveys, &key) - paid),
            );
            self.search.advance(survey(surveys, &key), steps);
            budget -= steps;
            if paid + steps < price {
                self.turns.searching = Some((key, paid + steps));
            } else {
                while !self.has_room(surveys, 1, price) && self.routes.evict().is_some() {}
                std::mem::swap(self.routes.grant(key, now), &mut self.search.route);
            }
        }
    }

    /// Whether so many more routes, of so many steps, can be kept.
    fn has_room(&self, surveys: &[Survey], routes: usize, steps: u32) -> bool {
        let kept: u64 = self
            .routes
            .held
            .iter()
            .map(|lease| u64::from(price(surveys, &lease.0)))
            .sum();
        self.routes.held.len() + routes <= KEPT_ROUTES && kept + u64::from(steps) <= KEPT_STEPS
    }

    fn serve_fields(&mut self, surveys: &[Survey], now: Tick, workers: Workers) {
        let wanted = &mut self.wanted.1;
        wanted.retain(|key| self.routes.get(&key.route).is_some());
        let count = wanted.len().min(FIELDS_A_TICK);
        while self.fields.held.len() + count > KEPT_FIELDS {
            self.fields.evict();
        }
        let first = self.fields.held.len();
        for key in std::iter::from_fn(|| take_turn(wanted, &mut self.turns.field, now)).take(count)
        {
            self.fields.grant(key, now);
        }
        let held = &self.fields.held[first..];
        workers.each(
            &mut self.fields.results[first..first + count],
            |index, field| {
                let FieldKey { route: key, sector } = held[index].0;
                let (route, _) = self
                    .routes
                    .get(&key)
                    .expect("only fields with a route were kept");
                field.fill(survey(surveys, &key), route, sector as usize);
            },
        );
    }

    /// Without `..`, so that a new field doesn't compile until it is listed or called derived.
    #[expect(clippy::type_complexity, reason = "the parts of a Ledger, borrowed")]
    fn state(&self) -> (&Turns, &Vec<(RouteKey, Tick)>, &Vec<(FieldKey, Tick)>) {
        let Self {
            turns,
            routes,
            fields,
            search: _,
            wanted: _,
            former: _,
        } = self;
        (turns, routes.state(), fields.state())
    }

    pub fn ledger(&self) -> Ledger {
        let (turns, routes, fields) = self.state();
        Ledger {
            turns: *turns,
            routes: routes.clone(),
            fields: fields.clone(),
        }
    }

    pub fn hash(&self) -> u64 {
        let (turns, routes, fields) = self.state();
        hash_of(hash_of(hash_of(0, turns), routes), fields)
    }

    /// With blank results. `None` if there are too many keys, or one is there twice.
    pub fn adopt(
        Ledger {
            turns,
            routes,
            fields,
        }: Ledger,
    ) -> Option<Self> {
        (fields.len() <= KEPT_FIELDS && routes.len() <= KEPT_ROUTES).then_some(())?;
        Some(Self {
            turns,
            routes: Leases::restore(routes)?,
            fields: Leases::restore(fields)?,
            ..Self::default()
        })
    }

    /// Whether an adopted ledger is one that a match on this terrain could have made.
    pub fn is_sound(&self, surveys: &[Survey]) -> bool {
        if self.turns.outdated {
            return true;
        }
        self.routes
            .held
            .iter()
            .all(|lease| is_route(surveys, &lease.0))
            && self
                .fields
                .held
                .iter()
                .all(|lease| is_field(surveys, &lease.0))
            && self
                .turns
                .searching
                .is_none_or(|(key, paid)| is_route(surveys, &key) && paid < price(surveys, &key))
            && (self.routes.held.len() <= 1 || self.has_room(surveys, 0, 0))
    }

    /// Works out again what a sound, adopted ledger says is ready.
    pub fn recompute(&mut self, surveys: &[Survey], workers: Workers) {
        if self.turns.outdated {
            return;
        }
        let search = |key: RouteKey, steps: u32| {
            let mut search = Search::default();
            search.begin(survey(surveys, &key), key);
            search.advance(survey(surveys, &key), steps);
            search
        };
        let held = &self.routes.held;
        workers.each(&mut self.routes.results, |index, route| {
            *route = search(held[index].0, u32::MAX).route
        });
        if let Some((key, paid)) = self.turns.searching {
            self.search = search(key, paid);
        }
        let mut fields: Vec<_> = self
            .fields
            .held
            .iter()
            .map(|lease| lease.0)
            .zip(&mut self.fields.results)
            .collect();
        fields.sort_unstable_by_key(|(key, _)| *key);
        let mut by_route: Vec<_> = fields.chunk_by_mut(|a, b| a.0.route == b.0.route).collect();
        workers.each(&mut by_route, |_, fields| {
            // A field can outlast its route.
            let (key, mut again) = (fields[0].0.route, None);
            let route = self
                .routes
                .get(&key)
                .map_or_else(|| &again.insert(search(key, u32::MAX)).route, |held| held.0);
            fields.iter_mut().for_each(|(own, field)| {
                field.fill(survey(surveys, &key), route, own.sector as usize)
            });
        });
    }
}
