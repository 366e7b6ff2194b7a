//! Spends each tick's path work on the fields that units ask for.
//!
//! A field is exact if it comes from its own route over the terrain as it is now. Otherwise it is
//! rough: borrowed from a route that ends near its goal, or made before the terrain changed. Units
//! follow a rough field, and ask for a better one.

use super::field::{FieldKey, FlowField, Seed};
use super::graph::PortalGraph;
use super::leases::{LEASE, Leases};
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
#[derive(Clone, Debug, Default, State)]
pub(crate) struct PathCacheState {
    turns: SchedulerState,
    /// Each route's key, the tick at which its lease lapses, and the steps that it has been
    /// searched for.
    routes: Vec<(RouteKey, Tick, u32)>,
    fields: Vec<(FieldKey, Tick, Seed)>,
}

/// One tick's work, with the steps that are left for it. One task may overdraw them.
struct Work<'a> {
    graphs: &'a [PortalGraph],
    now: Tick,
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
            self.fields.evict(now, |key| key.route.player);
        }
        let parts = 1 + u32::from(std::mem::take(&mut self.turns.resurveyed));
        let half_search = SEARCH_STEPS / parts / 2;
        let fields = FIELDS_A_TICK / parts as usize;
        let mut work = Work {
            graphs,
            now,
            search: half_search,
            look: LOOK_STEPS,
        };
        // With half of the steps, so that a long search both ends and lets others through.
        if let Some(key) = self.turns.unfinished.take() {
            self.search(key, &mut work);
        }
        work.search += half_search;
        let mut last = self.turns.player;
        while work.look > 0 && self.seeded.len() < fields {
            let Some((key, need)) = self.queue.take(last) else {
                break;
            };
            last = key.route.player;
            // Improving a rough field is in no hurry, and never ends while buildings keep going up.
            if need == Need::Rough && (work.search < half_search || self.seeded.len() >= fields / 2)
            {
                continue;
            }
            if work.search > 0 {
                self.turns.player = last;
            }
            self.serve_request(key, need, &mut work);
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
            } else if seed.open == key.route.graph(graphs).open[key.room.sector as usize] {
                Some((*key, Need::Rough))
            } else {
                Some((*key, Need::Urgent))
            }
        });
        self.queue.fill(unmet, now);
    }

    /// Seeds a field, if its own route or a borrowed one can be searched as far as its subsector
    /// within the budget.
    fn serve_request(&mut self, key: FieldKey, need: Need, work: &mut Work<'_>) {
        let graph = key.route.graph(work.graphs);
        let own = self.routes.get(&key.route).map(|lease| lease.0);
        let (home, steps) = own.map_or_else(|| Home::find(graph, key.route), |own| (own.home, 0));
        work.look = work.look.saturating_sub(LOOK_PRICE + steps);
        let borrows = need == Need::Urgent
            && (self.queue.len() > FEW_REQUESTS || work.search == 0)
            && !own.is_some_and(|own| own.covers(graph, key.room));
        let lender = borrows.then(|| self.lender(key, home, work));
        let route = lender.flatten().unwrap_or(key.route);
        if self.routes.get(&route).is_none() && work.search > 0 {
            while self.routes.held.len() >= route_capacity(work.graphs) {
                self.routes.evict(work.now, |key| key.player);
            }
            let index = self.routes.grant(route, work.now);
            let steps = self.routes.results[index].begin(graph, home);
            work.search = work.search.saturating_sub(steps);
        }
        let Some(found) = self.search(FieldKey { route, ..key }, work) else {
            return;
        };
        let epoch = self.turns.epoch.wrapping_sub((route != key.route).into());
        let seed = Seed::new(graph, &self.routes.results[found], key.room, home, epoch);
        let index = self.fields.renew(&key, work.now);
        let index = index.unwrap_or_else(|| self.fields.grant(key, work.now));
        let mut field = std::mem::take(&mut self.fields.results[index]);
        field.set_seed(seed);
        self.seeded.push((index, field));
    }

    /// The route, of any player, that ends nearest to a request's home, if that is far from its units.
    fn lender(&self, key: FieldKey, home: Home, work: &mut Work<'_>) -> Option<RouteKey> {
        let graph = key.route.graph(work.graphs);
        let price = self.routes.held.len() / LENDERS_A_STEP;
        work.look = work.look.saturating_sub(price as u32);
        let mut best = None;
        let mut least = u32::MAX;
        let start = graph.exits(key.room).next()?;
        let end = graph.exits(home.subsector).next()?;
        for (other, route) in self.routes.iter() {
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
    fn search(&mut self, key: FieldKey, work: &mut Work<'_>) -> Option<usize> {
        let index = self.routes.renew(&key.route, work.now)?;
        let graph = key.route.graph(work.graphs);
        let covers = self.routes.results[index].reach(graph, key.room, &mut work.search);
        if !covers {
            self.turns.unfinished.get_or_insert(key);
        }
        covers.then_some(index)
    }

    /// The memory of the routes and the fields, also of those that wait for reuse.
    pub fn bytes(&self) -> u64 {
        let routes = self.routes.results.iter().map(Route::bytes);
        let fields = self.fields.results.iter().map(FlowField::bytes);
        routes.chain(fields).sum()
    }

    pub fn cache_state(&self) -> PathCacheState {
        PathCacheState {
            turns: self.turns,
            routes: self.routes.saved(|route| route.steps).collect(),
            fields: self.fields.saved(|field| *field.seed()).collect(),
        }
    }

    pub fn hash(&self) -> u64 {
        // Without `..`, so that a new field doesn't compile until it is hashed or called derived.
        let Self {
            turns,
            routes,
            fields,
            queue: _,
            seeded: _,
        } = self;
        let hash = hash_of(0, &(*turns, routes.held.len() as u32));
        let routes = routes.saved(|route| route.steps);
        let hash = routes.fold(hash, |hash, lease| hash_of(hash, &lease));
        let fields = fields.saved(FlowField::seed_hash);
        fields.fold(hash, |hash, lease| hash_of(hash, &lease))
    }

    /// Takes over saved state, whose results are still to be worked out. False if there are too
    /// many keys, or one is there twice.
    pub fn adopt(&mut self, saved: PathCacheState) -> bool {
        self.turns = saved.turns;
        saved.fields.len() <= KEPT_FIELDS
            && saved.routes.len() <= KEPT_ROUTES
            && self
                .routes
                .restore(saved.routes, |route, steps| route.steps = steps)
            && self.fields.restore(saved.fields, FlowField::set_seed)
    }

    /// Works out again the results that the adopted state says are ready. False if no match on
    /// this terrain could have made that state.
    pub fn resume(&mut self, map: &Map, graphs: &[PortalGraph], workers: Workers) -> bool {
        let is_sound = self.routes.held.len() <= route_capacity(graphs)
            && self.routes.held.iter().all(|(key, _)| key.fits(graphs))
            && self.fields.iter().all(|(_, it)| it.seed().is_sound(map))
            && self.turns.unfinished.is_none_or(|key| {
                key.route.fits(graphs) && key.route.graph(graphs).island_of(key.room).is_some()
            });
        if !is_sound {
            return false;
        }
        workers.each(&mut self.routes.results, |index, route| {
            let (key, _) = self.routes.held[index];
            let steps = route.steps;
            let graph = key.graph(graphs);
            route.begin(graph, Home::find(graph, key).0);
            route.advance(graph, steps);
        });
        workers.each(&mut self.fields.results, |_, field| field.fill());
        true
    }
}
