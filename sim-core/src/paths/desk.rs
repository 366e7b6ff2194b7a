//! Spends each tick's path work on the fields that units ask for.
//!
//! A field is exact if it comes from its own route over the terrain as it is now. Otherwise it is
//! rough: borrowed from a route that ends near its goal, or made before the terrain changed. Units
//! follow a rough field, and ask for a better one.

use super::field::{Field, FieldKey, Seed};
use super::leases::{Key, LEASE, Leases};
use super::queue::{Need, Queue};
use super::route::{Home, Route, RouteKey};
use super::survey::Survey;
use crate::runtime::Workers;
use crate::setup::Map;
use crate::state::hash_of;
use crate::{PlayerId, State, Tick};

/// Steps of searching in a tick. A step is one portal, or work that takes as long: about 2 ms in all.
const SEARCH_STEPS: u32 = 28_672;
/// Steps in a tick for finding out what can serve a request.
const LOOK_STEPS: u32 = 12_288;
/// What any look is charged, and how many routes it tries as lenders for one step more.
const LOOK_PRICE: u32 = 16;
const LENDERS_A_STEP: usize = 16;
/// Fields filled in a tick. About 2 ms.
const FIELDS_A_TICK: usize = 64;
/// Up to so many requests in a tick get their own routes at once. More would wait, so they borrow first.
const FEW_REQUESTS: usize = 8;
/// The most portals' worth of routes kept at once, at 4 bytes each.
const KEPT_PORTALS: usize = 32 << 20;
/// The most routes kept at once, however small.
const KEPT_ROUTES: usize = 4096;
/// The most fields kept at once, at 5.3 kB each.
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
    /// Counts the changes of terrain.
    epoch: u32,
    /// Whether there was one since the last tick's work, so that this tick has paid for a resurvey.
    resurveyed: bool,
    /// A search that ran out of steps, and the room that it was to reach.
    unfinished: Option<FieldKey>,
    /// Who last had steps of search.
    player: PlayerId,
}

/// The part that is state.
#[derive(Clone, Debug, State)]
pub(crate) struct Ledger {
    turns: Turns,
    /// Each with the steps that it has been searched for.
    routes: Vec<(RouteKey, Tick, u32)>,
    fields: Vec<(FieldKey, Tick, Seed)>,
}

/// What is left of a tick's work. One task may overdraw it.
struct Budget {
    search: u32,
    look: u32,
}

#[derive(Debug, Default)]
pub(super) struct Desk {
    turns: Turns,
    routes: Leases<RouteKey, Route>,
    fields: Leases<FieldKey, Field>,
    queue: Queue,
    /// The fields that were sown in this tick, out of their places while they are filled.
    sown: Vec<(usize, Field)>,
}

fn survey<'a>(surveys: &'a [Survey], key: &RouteKey) -> &'a Survey {
    &surveys[usize::from(key.survey)]
}

/// How many routes are kept at once. The memory of one may come to hold any other.
fn route_capacity(surveys: &[Survey]) -> usize {
    let portals = surveys.iter().map(|survey| survey.nodes.len());
    (KEPT_PORTALS / portals.fold(1, usize::max)).clamp(2, KEPT_ROUTES)
}

impl Desk {
    /// A field if there is one, and whether to ask for it: to get it, better it or keep it.
    #[inline]
    pub fn field(&self, key: &FieldKey, now: Tick) -> (Option<&Field>, bool) {
        let lease = self.fields.get(key);
        let ask = lease.is_none_or(|(field, until)| {
            field.seed().epoch != self.turns.epoch || until <= now.after(LEASE / 2)
        });
        (lease.map(|lease| lease.0), ask)
    }

    /// The terrain has changed: every route is void, and every field rough.
    pub fn outdate(&mut self) {
        self.turns.epoch = self.turns.epoch.wrapping_add(1);
        self.turns.resurveyed = true;
        self.turns.unfinished = None;
        self.routes.clear();
    }

    /// Does one tick's path work. The requests must be sorted and distinct.
    pub fn serve(
        &mut self,
        surveys: &[Survey],
        requests: &[FieldKey],
        now: Tick,
        workers: Workers,
    ) {
        self.take_requests(surveys, requests, now);
        while self.fields.held.len() + self.queue.len().min(FIELDS_A_TICK) > KEPT_FIELDS {
            self.fields.evict(now);
        }
        let parts = 1 + u32::from(std::mem::take(&mut self.turns.resurveyed));
        let half_search = SEARCH_STEPS / parts / 2;
        let fields = FIELDS_A_TICK / parts as usize;
        let mut budget = Budget {
            search: half_search,
            look: LOOK_STEPS,
        };
        // With half of the steps, so that a long search both ends and lets others through.
        if let Some(key) = self.turns.unfinished.take() {
            self.search(survey(surveys, &key.route), key, &mut budget, now);
        }
        budget.search += half_search;
        let mut last = self.turns.player;
        while budget.look > 0 && self.sown.len() < fields {
            let Some((key, need)) = self.queue.take(last) else {
                break;
            };
            last = key.player();
            // Bettering is in no hurry, and never ends while buildings keep going up.
            if need == Need::Rough && (budget.search < half_search || self.sown.len() >= fields / 2)
            {
                continue;
            }
            if budget.search > 0 {
                self.turns.player = last;
            }
            self.attend(surveys, key, need, &mut budget, now);
        }
        workers.each(&mut self.sown, |_, (_, field)| field.fill());
        for (index, field) in self.sown.drain(..) {
            self.fields.results[index] = field;
        }
    }

    /// Renews the leases that are asked for, and queues the requests that they don't meet.
    fn take_requests(&mut self, surveys: &[Survey], requests: &[FieldKey], now: Tick) {
        self.routes.expire(now);
        self.fields.expire(now);
        let unmet = requests.iter().filter_map(|key| {
            self.routes.renew(&key.route, now);
            let Some(index) = self.fields.renew(key, now) else {
                return Some((*key, Need::Urgent));
            };
            let seed = self.fields.results[index].seed();
            if seed.epoch == self.turns.epoch {
                None
            } else if seed.open == survey(surveys, &key.route).open[key.room.sector as usize] {
                Some((*key, Need::Rough))
            } else {
                Some((*key, Need::Urgent))
            }
        });
        self.queue.fill(unmet, now);
    }

    /// Sows a field, if its own route or a lender can be brought to its room within the budget.
    fn attend(
        &mut self,
        surveys: &[Survey],
        key: FieldKey,
        need: Need,
        budget: &mut Budget,
        now: Tick,
    ) {
        let survey = survey(surveys, &key.route);
        let own = self.routes.get(&key.route).map(|lease| lease.0);
        let (home, steps) = own.map_or_else(|| Home::find(survey, key.route), |own| (own.home, 0));
        budget.look = budget.look.saturating_sub(LOOK_PRICE + steps);
        let borrows = need == Need::Urgent
            && (self.queue.len() > FEW_REQUESTS || budget.search == 0)
            && !own.is_some_and(|own| own.covers(survey, key.room));
        let lender = borrows.then(|| self.lender(survey, key, home, budget));
        let route = lender.flatten().unwrap_or(key.route);
        if self.routes.get(&route).is_none() && budget.search > 0 {
            while self.routes.held.len() >= route_capacity(surveys) {
                self.routes.evict(now);
            }
            let index = self.routes.grant(route, now);
            let steps = self.routes.results[index].begin(survey, home);
            budget.search = budget.search.saturating_sub(steps);
        }
        let Some(found) = self.search(survey, FieldKey { route, ..key }, budget, now) else {
            return;
        };
        let epoch = self.turns.epoch.wrapping_sub((route != key.route).into());
        let seed = Seed::new(survey, &self.routes.results[found], key.room, home, epoch);
        let index = self.fields.renew(&key, now);
        let index = index.unwrap_or_else(|| self.fields.grant(key, now));
        let mut field = std::mem::take(&mut self.fields.results[index]);
        field.sow(seed);
        self.sown.push((index, field));
    }

    /// The route, of any player, that ends nearest to a request's home, if that is far from its units.
    fn lender(
        &self,
        survey: &Survey,
        key: FieldKey,
        home: Home,
        budget: &mut Budget,
    ) -> Option<RouteKey> {
        let price = self.routes.held.len() / LENDERS_A_STEP;
        budget.look = budget.look.saturating_sub(price as u32);
        let mut best = None;
        let mut least = u32::MAX;
        let start = survey.exits(key.room).next()?;
        let end = survey.exits(home.room).next()?;
        for (other, _, route) in self.routes.iter() {
            if (other.survey, other.island) == (key.route.survey, key.route.island)
                && home.apart(route.home) < least
                && let Some(miss) = route.miss(start, end).filter(|&miss| miss < least)
            {
                best = Some(other);
                least = miss;
            }
        }
        best
    }

    /// Searches a route on toward a room. Returns the route's position once it covers that.
    fn search(
        &mut self,
        survey: &Survey,
        key: FieldKey,
        budget: &mut Budget,
        now: Tick,
    ) -> Option<usize> {
        let index = self.routes.renew(&key.route, now)?;
        let covers = self.routes.results[index].reach(survey, key.room, &mut budget.search);
        if !covers {
            self.turns.unfinished.get_or_insert(key);
        }
        covers.then_some(index)
    }

    /// Without `..`, so that a new field doesn't compile until it is listed or called derived.
    fn state(&self) -> (Turns, &Leases<RouteKey, Route>, &Leases<FieldKey, Field>) {
        let Self {
            turns,
            routes,
            fields,
            queue: _,
            sown: _,
        } = self;
        (*turns, routes, fields)
    }

    /// The memory of the routes and the fields, also of those that wait for reuse.
    pub fn bytes(&self) -> u64 {
        let routes: u64 = self.routes.results.iter().map(Route::bytes).sum();
        routes + self.fields.results.iter().map(Field::bytes).sum::<u64>()
    }

    pub fn ledger(&self) -> Ledger {
        let (turns, routes, fields) = self.state();
        let routes = routes.iter();
        let fields = fields.iter();
        Ledger {
            turns,
            routes: routes
                .map(|(key, until, route)| (key, until, route.steps))
                .collect(),
            fields: fields
                .map(|(key, until, field)| (key, until, *field.seed()))
                .collect(),
        }
    }

    pub fn hash(&self) -> u64 {
        let (turns, routes, fields) = self.state();
        let hash = hash_of(0, &(turns, routes.held.len() as u32));
        let hash = routes.iter().fold(hash, |hash, (key, until, route)| {
            hash_of(hash, &(key, until, route.steps))
        });
        fields.iter().fold(hash, |hash, (key, until, field)| {
            hash_of(hash, &(key, until, field.seed_hash()))
        })
    }

    /// With results still to be worked out. `None` if there are too many keys, or one is there twice.
    pub fn adopt(ledger: Ledger) -> Option<Self> {
        let Ledger {
            turns,
            routes,
            fields,
        } = ledger;
        (fields.len() <= KEPT_FIELDS && routes.len() <= KEPT_ROUTES).then_some(())?;
        Some(Self {
            turns,
            routes: Leases::restore(routes, |route: &mut Route, steps| route.steps = steps)?,
            fields: Leases::restore(fields, Field::sow)?,
            ..Self::default()
        })
    }

    /// Whether an adopted ledger is one that a match on this terrain could have made.
    pub fn is_sound(&self, map: &Map, surveys: &[Survey]) -> bool {
        let is_route = |key: &RouteKey| {
            let survey = surveys.get(usize::from(key.survey));
            survey.is_some_and(|survey| key.fits(survey))
        };
        self.routes.held.len() <= route_capacity(surveys)
            && self.routes.held.iter().all(|lease| is_route(&lease.0))
            && self.fields.iter().all(|lease| lease.2.seed().is_sound(map))
            && self.turns.unfinished.is_none_or(|key| {
                is_route(&key.route) && survey(surveys, &key.route).island_of(key.room).is_some()
            })
    }

    /// Works out again what a sound, adopted ledger says is ready.
    pub fn recompute(&mut self, surveys: &[Survey], workers: Workers) {
        let held = &self.routes.held;
        workers.each(&mut self.routes.results, |index, route| {
            let key = held[index].0;
            let steps = route.steps;
            let survey = survey(surveys, &key);
            route.begin(survey, Home::find(survey, key).0);
            route.advance(survey, steps);
        });
        workers.each(&mut self.fields.results, |_, field| field.fill());
    }
}
