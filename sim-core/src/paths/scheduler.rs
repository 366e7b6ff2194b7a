//! Spends each tick's path work on the fields that units ask for.
//!
//! A field is exact if it comes from its own route over the terrain as it is now. Otherwise it is
//! rough: borrowed from a route that ends near its goal, or made before the terrain changed. Units
//! follow a rough field, and ask for a better one.

use super::field::{FieldKey, FlowField, Seed};
use super::graph::PortalGraph;
use super::leases::{Key, LEASE, Leases};
use super::queue::{Need, Queue};
use super::route::{Home, Route, RouteKey};
use crate::runtime::Workers;
use crate::setup::Map;
use crate::state::hash_of;
use crate::{PlayerId, State, Tick};

/// Steps of searching in a tick. A step is one portal, or work that takes as long: about 2 ms in all.
const SEARCH_STEPS: u32 = 28_672;
/// Steps in a tick for finding out what can serve a request.
const LOOK_STEPS: u32 = 12_288;
/// The steps that any request is charged, and how many routes it tries as lenders for one step
/// more.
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

/// What the scheduler carries from one tick to the next. Its field names are shown in diffs.
#[derive(Clone, Copy, Debug, Default, State)]
struct SchedulerState {
    /// Counts the changes of terrain.
    epoch: u32,
    /// Whether the terrain changed since the last tick's work, so that this tick has paid for
    /// updating the graphs.
    resurveyed: bool,
    /// A search that ran out of steps, and the subsector that it was to reach.
    unfinished: Option<FieldKey>,
    /// Who last had steps of search.
    player: PlayerId,
}

/// The part of the [`PathScheduler`] that is hashed and saved. The results are worked out again
/// from it.
#[derive(Clone, Debug, State)]
pub(crate) struct PathCacheState {
    turns: SchedulerState,
    /// Each route's key, the tick at which its lease lapses, and the steps that it has been
    /// searched for.
    routes: Vec<(RouteKey, Tick, u32)>,
    fields: Vec<(FieldKey, Tick, Seed)>,
}

/// What is left of a tick's work. One task may overdraw it.
struct Budget {
    search: u32,
    look: u32,
}

/// Keeps routes and flow fields under leases, and shares each tick's budget among the players.
#[derive(Debug, Default)]
pub(crate) struct PathScheduler {
    turns: SchedulerState,
    routes: Leases<RouteKey, Route>,
    fields: Leases<FieldKey, FlowField>,
    queue: Queue,
    /// The fields that were seeded in this tick, each with the index that it returns to once it is
    /// filled.
    seeded: Vec<(usize, FlowField)>,
}

fn graph<'a>(graphs: &'a [PortalGraph], key: &RouteKey) -> &'a PortalGraph {
    &graphs[usize::from(key.survey)]
}

/// How many routes are kept at once. The memory of one may come to hold any other.
fn route_capacity(graphs: &[PortalGraph]) -> usize {
    let portals = graphs.iter().map(|graph| graph.nodes.len());
    (KEPT_PORTALS / portals.fold(1, usize::max)).clamp(2, KEPT_ROUTES)
}

impl PathScheduler {
    /// A field if there is one, and whether to ask for it: to get it, improve it or renew its
    /// lease.
    #[inline]
    pub fn field(&self, key: &FieldKey, now: Tick) -> (Option<&FlowField>, bool) {
        let lease = self.fields.get(key);
        let ask = lease.is_none_or(|(field, until)| {
            field.seed().epoch != self.turns.epoch || until <= now.after(LEASE / 2)
        });
        (lease.map(|lease| lease.0), ask)
    }

    /// The terrain has changed: every route is void, and every field rough.
    pub fn invalidate(&mut self) {
        self.turns.epoch = self.turns.epoch.wrapping_add(1);
        self.turns.resurveyed = true;
        self.turns.unfinished = None;
        self.routes.clear();
    }

    /// Does one tick's path work. The requests must be sorted and distinct.
    pub fn serve(
        &mut self,
        graphs: &[PortalGraph],
        requests: &[FieldKey],
        now: Tick,
        workers: Workers,
    ) {
        self.take_requests(graphs, requests, now);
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
            self.search(graph(graphs, &key.route), key, &mut budget, now);
        }
        budget.search += half_search;
        let mut last = self.turns.player;
        while budget.look > 0 && self.seeded.len() < fields {
            let Some((key, need)) = self.queue.take(last) else {
                break;
            };
            last = key.player();
            // Improving a rough field is in no hurry, and never ends while buildings keep going up.
            if need == Need::Rough
                && (budget.search < half_search || self.seeded.len() >= fields / 2)
            {
                continue;
            }
            if budget.search > 0 {
                self.turns.player = last;
            }
            self.serve_request(graphs, key, need, &mut budget, now);
        }
        workers.each(&mut self.seeded, |_, (_, field)| field.fill());
        for (index, field) in self.seeded.drain(..) {
            self.fields.results[index] = field;
        }
    }

    /// Renews the leases that are asked for, and queues the requests that they don't meet.
    fn take_requests(&mut self, graphs: &[PortalGraph], requests: &[FieldKey], now: Tick) {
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
            } else if seed.open == graph(graphs, &key.route).open[key.room.sector as usize] {
                Some((*key, Need::Rough))
            } else {
                Some((*key, Need::Urgent))
            }
        });
        self.queue.fill(unmet, now);
    }

    /// Seeds a field, if its own route or a borrowed one can be searched as far as its subsector
    /// within the budget.
    fn serve_request(
        &mut self,
        graphs: &[PortalGraph],
        key: FieldKey,
        need: Need,
        budget: &mut Budget,
        now: Tick,
    ) {
        let graph = graph(graphs, &key.route);
        let own = self.routes.get(&key.route).map(|lease| lease.0);
        let (home, steps) = own.map_or_else(|| Home::find(graph, key.route), |own| (own.home, 0));
        budget.look = budget.look.saturating_sub(LOOK_PRICE + steps);
        let borrows = need == Need::Urgent
            && (self.queue.len() > FEW_REQUESTS || budget.search == 0)
            && !own.is_some_and(|own| own.covers(graph, key.room));
        let lender = borrows.then(|| self.lender(graph, key, home, budget));
        let route = lender.flatten().unwrap_or(key.route);
        if self.routes.get(&route).is_none() && budget.search > 0 {
            while self.routes.held.len() >= route_capacity(graphs) {
                self.routes.evict(now);
            }
            let index = self.routes.grant(route, now);
            let steps = self.routes.results[index].begin(graph, home);
            budget.search = budget.search.saturating_sub(steps);
        }
        let Some(found) = self.search(graph, FieldKey { route, ..key }, budget, now) else {
            return;
        };
        let epoch = self.turns.epoch.wrapping_sub((route != key.route).into());
        let seed = Seed::new(graph, &self.routes.results[found], key.room, home, epoch);
        let index = self.fields.renew(&key, now);
        let index = index.unwrap_or_else(|| self.fields.grant(key, now));
        let mut field = std::mem::take(&mut self.fields.results[index]);
        field.set_seed(seed);
        self.seeded.push((index, field));
    }

    /// The route, of any player, that ends nearest to a request's home, if that is far from its units.
    fn lender(
        &self,
        graph: &PortalGraph,
        key: FieldKey,
        home: Home,
        budget: &mut Budget,
    ) -> Option<RouteKey> {
        let price = self.routes.held.len() / LENDERS_A_STEP;
        budget.look = budget.look.saturating_sub(price as u32);
        let mut best = None;
        let mut least = u32::MAX;
        let start = graph.exits(key.room).next()?;
        let end = graph.exits(home.subsector).next()?;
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

    /// Searches a route on toward a subsector. Returns the route's index once it covers that.
    fn search(
        &mut self,
        graph: &PortalGraph,
        key: FieldKey,
        budget: &mut Budget,
        now: Tick,
    ) -> Option<usize> {
        let index = self.routes.renew(&key.route, now)?;
        let covers = self.routes.results[index].reach(graph, key.room, &mut budget.search);
        if !covers {
            self.turns.unfinished.get_or_insert(key);
        }
        covers.then_some(index)
    }

    /// Without `..`, so that a new field doesn't compile until it is listed or called derived.
    fn state(
        &self,
    ) -> (
        SchedulerState,
        &Leases<RouteKey, Route>,
        &Leases<FieldKey, FlowField>,
    ) {
        let Self {
            turns,
            routes,
            fields,
            queue: _,
            seeded: _,
        } = self;
        (*turns, routes, fields)
    }

    /// The memory of the routes and the fields, also of those that wait for reuse.
    pub fn bytes(&self) -> u64 {
        let routes: u64 = self.routes.results.iter().map(Route::bytes).sum();
        routes
            + self
                .fields
                .results
                .iter()
                .map(FlowField::bytes)
                .sum::<u64>()
    }

    pub fn cache_state(&self) -> PathCacheState {
        let (turns, routes, fields) = self.state();
        let routes = routes.iter();
        let fields = fields.iter();
        PathCacheState {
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

    /// A scheduler whose results are still to be worked out. `None` if there are too many keys, or
    /// one is there twice.
    pub fn adopt(cache_state: PathCacheState) -> Option<Self> {
        let PathCacheState {
            turns,
            routes,
            fields,
        } = cache_state;
        (fields.len() <= KEPT_FIELDS && routes.len() <= KEPT_ROUTES).then_some(())?;
        Some(Self {
            turns,
            routes: Leases::restore(routes, |route: &mut Route, steps| route.steps = steps)?,
            fields: Leases::restore(fields, FlowField::set_seed)?,
            ..Self::default()
        })
    }

    /// Whether the adopted state is one that a match on this terrain could have made.
    pub fn is_sound(&self, map: &Map, graphs: &[PortalGraph]) -> bool {
        let is_route = |key: &RouteKey| {
            let graph = graphs.get(usize::from(key.survey));
            graph.is_some_and(|graph| key.fits(graph))
        };
        self.routes.held.len() <= route_capacity(graphs)
            && self.routes.held.iter().all(|lease| is_route(&lease.0))
            && self.fields.iter().all(|lease| lease.2.seed().is_sound(map))
            && self.turns.unfinished.is_none_or(|key| {
                is_route(&key.route) && graph(graphs, &key.route).island_of(key.room).is_some()
            })
    }

    /// Works out again the results that a sound, adopted state says are ready.
    pub fn recompute(&mut self, graphs: &[PortalGraph], workers: Workers) {
        let held = &self.routes.held;
        workers.each(&mut self.routes.results, |index, route| {
            let key = held[index].0;
            let steps = route.steps;
            let graph = graph(graphs, &key);
            route.begin(graph, Home::find(graph, key).0);
            route.advance(graph, steps);
        });
        workers.each(&mut self.fields.results, |_, field| field.fill());
    }
}
