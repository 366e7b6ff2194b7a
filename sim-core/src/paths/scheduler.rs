//! Spends each tick's path work on the fields that units ask for.
//!
//! A field is exact if it comes from its own route over the ground as it is now. Otherwise it is
//! rough: borrowed from a route that ends near its goal, or made before a change that its route had
//! come to. Units follow a rough field, and ask for a better one.

use super::field::{FIELD_STEPS, FieldKey, FlowField, Seed};
use super::graph::{PortalGraph, SectorId, Tile};
use super::leases::{LEASE, Leases};
use super::queue::{Need, Queue};
use super::route::{Home, Route, RouteKey, is_home};
use super::surveys::{Survey, Surveys};
use super::traffic::TrafficState;
use crate::runtime::Workers;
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
    /// A search that ran out of steps, and the subsector that it was to reach.
    unfinished: Option<FieldKey>,
    /// Who last had steps of search.
    player: PlayerId,
}

/// The part of the paths that is hashed and saved. The results are worked out again from it.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct PathCacheState {
    pub(super) traffic: TrafficState,
    turns: SchedulerState,
    /// Each route's key, the tick at which its lease lapses, its home, and the steps that it has
    /// been searched for.
    routes: Vec<(RouteKey, Tick, (Tile, u32))>,
    /// Each field's key, the tick at which its lease lapses, whether it is exact, and its seed.
    fields: Vec<(FieldKey, Tick, (bool, Seed))>,
}

/// One tick's work, with the steps that are left for it. One task may overdraw them.
struct Work<'a> {
    surveys: &'a Surveys,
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
    /// The fields that were seeded in this tick, and the index that each returns to once it is filled.
    seeded: Vec<FlowField>,
    seeded_indices: Vec<usize>,
}

impl PathScheduler {
    /// A field if there is one, and whether to ask for it: to get it, improve it or renew its
    /// lease.
    #[inline]
    pub fn field(&self, key: &FieldKey, now: Tick) -> (Option<&FlowField>, bool) {
        let lease = self.fields.get(key);
        let ask =
            lease.is_none_or(|(field, until)| !field.is_exact || until <= now.after(LEASE / 2));
        (lease.map(|lease| lease.0), ask)
    }

    /// Some sectors of a graph have changed. The routes that had come to them start again, and the
    /// fields that no route still vouches for are rough. All others go on as they were.
    pub fn repair(&mut self, survey: Survey, graph: &PortalGraph, changed: &[SectorId]) {
        self.routes.end_where(|key, _, route| {
            key.survey == survey
                && (changed
                    .iter()
                    .any(|&sector| route.has_visited(graph, sector))
                    || !key.fits(graph)
                    || !is_home(route.home.tile, graph, key))
        });
        // A rough field will do on the way, but no march may end at a home that is none any more.
        self.fields.end_where(|key, _, field| {
            key.route.survey == survey
                && field.holds_home()
                && field.home() != key.route.target
                && key.fits(graph)
                && !is_home(field.home(), graph, key.route)
        });
        for ((key, _), field) in self.fields.held.iter().zip(&mut self.fields.results) {
            if field.is_exact && key.route.survey == survey {
                let route = self.routes.get(&key.route);
                field.is_exact = route.is_some_and(|it| it.0.has_visited(graph, key.room.sector));
            }
        }
        let is_void = |key: &mut FieldKey| key.route.survey == survey && !key.fits(graph);
        self.turns.unfinished.take_if(is_void);
    }

    /// Whether a route of a survey has come to a sector.
    pub fn has_visited(&self, survey: Survey, graph: &PortalGraph, sector: SectorId) -> bool {
        let mut routes = self.routes.iter();
        routes.any(|(key, route)| key.survey == survey && route.has_visited(graph, sector))
    }

    /// About the steps that it takes to work out a survey's routes and flow fields again.
    pub fn steps_of(&self, survey: Survey) -> u32 {
        let routes = self.routes.iter().filter(|it| it.0.survey == survey);
        let fields = self.fields.iter().filter(|it| it.0.route.survey == survey);
        let steps = routes
            .map(|(_, route)| route.steps)
            .fold(0, u32::saturating_add);
        steps.saturating_add(fields.count() as u32 * FIELD_STEPS)
    }

    /// The survey of a search that has taken half a tick's steps or more, and is not over.
    pub fn long_search(&self) -> Option<Survey> {
        let key = self.turns.unfinished?.route;
        let (route, _) = self.routes.get(&key)?;
        (route.steps >= SEARCH_STEPS / 2).then_some(key.survey)
    }

    /// Does one tick's path work. The requests must be sorted and distinct.
    pub fn serve(&mut self, surveys: &Surveys, requests: &[FieldKey], now: Tick, workers: Workers) {
        self.take_requests(surveys, requests, now);
        self.trim_routes(now);
        while self.fields.held.len() + self.queue.len().min(FIELDS_A_TICK) > KEPT_FIELDS {
            self.fields.evict(now, |key| key.route.player);
        }
        let half_search = SEARCH_STEPS / 2;
        let mut work = Work {
            surveys,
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
        while work.look > 0 && self.seeded.len() < FIELDS_A_TICK {
            let Some((key, need)) = self.queue.take(last) else {
                break;
            };
            last = key.route.player;
            // Improving a rough field is in no hurry, and never ends while buildings keep going up.
            if need == Need::Rough
                && (work.search < half_search || self.seeded.len() >= FIELDS_A_TICK / 2)
            {
                continue;
            }
            if work.search > 0 {
                self.turns.player = last;
            }
            self.serve_request(key, need, &mut work);
        }
        FlowField::fill_all(&mut self.seeded, workers);
        for (index, field) in self.seeded_indices.drain(..).zip(self.seeded.drain(..)) {
            self.fields.results[index] = field;
        }
    }

    /// Renews the leases that are asked for, and queues the requests that they don't meet.
    fn take_requests(&mut self, surveys: &Surveys, requests: &[FieldKey], now: Tick) {
        self.routes.expire(now);
        self.fields.expire(now);
        let unmet = requests.iter().filter_map(|key| {
            self.routes.renew(&key.route, now);
            let Some(index) = self.fields.renew(key, now) else {
                return Some((*key, Need::Urgent));
            };
            let field = &self.fields.results[index];
            if field.is_exact {
                None
            } else if field.seed().tiles == key.route.graph(surveys).sector(key.room.sector).tiles {
                Some((*key, Need::Rough))
            } else {
                Some((*key, Need::Urgent))
            }
        });
        self.queue.fill(unmet, now);
    }

    /// Ends routes until the rest hold few enough portals. The last is kept, however long it is.
    fn trim_routes(&mut self, now: Tick) {
        let portals =
            |routes: &Leases<_, Route>| routes.iter().map(|it| it.1.portals()).sum::<usize>();
        while self.routes.held.len() > 1 && KEPT_PORTALS < portals(&self.routes) {
            self.routes.evict(now, |key| key.player);
        }
        let spare = &mut self.routes.results[self.routes.held.len()..];
        spare.iter_mut().for_each(Route::release);
    }

    /// Seeds a field, if its own route or a borrowed one can be searched as far as its subsector
    /// within the budget.
    fn serve_request(&mut self, key: FieldKey, need: Need, work: &mut Work<'_>) {
        let graph = key.route.graph(work.surveys);
        let own = self.routes.get(&key.route).map(|lease| lease.0);
        let (home, steps) = own.map_or_else(|| Home::find(graph, key.route), |own| (own.home, 0));
        work.look = work.look.saturating_sub(LOOK_PRICE + steps);
        let borrows = need == Need::Urgent
            && (self.queue.len() > FEW_REQUESTS || work.search == 0)
            && !own.is_some_and(|own| own.covers(graph, key.room));
        let lender = borrows.then(|| self.lender(key, home, work));
        let route = lender.flatten().unwrap_or(key.route);
        if self.routes.get(&route).is_none() && work.search > 0 {
            while self.routes.held.len() >= KEPT_ROUTES {
                self.routes.evict(work.now, |key| key.player);
            }
            let index = self.routes.grant(route, work.now);
            let steps = self.routes.results[index].begin(graph, home);
            work.search = work.search.saturating_sub(steps);
        }
        let Some(found) = self.search(FieldKey { route, ..key }, work) else {
            return;
        };
        let seed = Seed::new(graph, &self.routes.results[found], key.room, home);
        let index = self.fields.renew(&key, work.now);
        let index = index.unwrap_or_else(|| self.fields.grant(key, work.now));
        let field = &mut self.fields.results[index];
        field.is_exact = route == key.route;
        field.set_seed(seed);
        self.seeded.push(std::mem::take(field));
        self.seeded_indices.push(index);
    }

    /// The route, of any ally, that ends nearest to a request's home, if that is far from its units.
    fn lender(&self, key: FieldKey, home: Home, work: &mut Work<'_>) -> Option<RouteKey> {
        let graph = key.route.graph(work.surveys);
        if !home.is_far_from(key.room.sector) {
            return None;
        }
        let price = self.routes.held.len() / LENDERS_A_STEP;
        work.look = work.look.saturating_sub(price as u32);
        let mut best = None;
        let mut least = u32::MAX;
        let start = graph.exits(key.room).next()?;
        let end = graph.exits(home.subsector).next()?;
        for (other, route) in self.routes.iter() {
            if (other.survey, other.island) == (key.route.survey, key.route.island)
                && home.apart(route.home) < least
                && let Some(miss) = route.miss(graph, start, end).filter(|&miss| miss < least)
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
        let graph = key.route.graph(work.surveys);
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

    pub(super) fn cache_state(&self, traffic: TrafficState) -> PathCacheState {
        PathCacheState {
            traffic,
            turns: self.turns,
            routes: self.routes.saved(|it| (it.home.tile, it.steps)).collect(),
            fields: Vec::from_iter(self.fields.saved(|it| (it.is_exact, it.seed().clone()))),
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
            seeded_indices: _,
        } = self;
        let hash = hash_of(0, &(*turns, routes.held.len() as u32));
        let routes = routes.saved(|route| (route.home.tile, route.steps));
        let hash = routes.fold(hash, |hash, lease| hash_of(hash, &lease));
        let fields = fields.saved(|field| (field.is_exact, field.seed_hash()));
        fields.fold(hash, |hash, lease| hash_of(hash, &lease))
    }

    /// Takes over saved state, whose results are still to be worked out. False if there are too
    /// many keys, or one is there twice.
    pub fn adopt(&mut self, saved: PathCacheState) -> bool {
        self.turns = saved.turns;
        let set_route = |route: &mut Route, (home, steps)| {
            route.home.tile = home;
            route.steps = steps;
        };
        let set_field = |field: &mut FlowField, (is_exact, seed)| {
            field.set_seed(seed);
            field.is_exact = is_exact;
        };
        saved.fields.len() <= KEPT_FIELDS
            && saved.routes.len() <= KEPT_ROUTES
            && self.routes.restore(saved.routes, set_route)
            && self.fields.restore(saved.fields, set_field)
    }

    /// The survey of each route and field.
    pub fn surveys(&self) -> impl Iterator<Item = Survey> {
        let routes = self.routes.held.iter().map(|(key, _)| key.survey);
        let fields = self.fields.held.iter().map(|(key, _)| *key);
        let fields = fields.chain(self.turns.unfinished);
        routes.chain(fields.map(|key| key.route.survey))
    }

    /// Works out again the results that the adopted state says are ready. False if no match on
    /// these graphs could have made that state.
    pub fn resume(&mut self, surveys: &Surveys, workers: Workers) -> bool {
        let steps: u64 = self.routes.iter().map(|it| u64::from(it.1.steps)).sum();
        let is_route_sound = |(key, route): (RouteKey, &Route)| {
            let graph = key.graph(surveys);
            key.fits(graph) && graph.is_on(key.island, route.home.tile)
        };
        let is_field_sound = |(key, field): (FieldKey, &FlowField)| {
            let graph = key.route.graph(surveys);
            graph.has_sector(key.room.sector) && field.seed().is_sound(graph)
        };
        let is_sound = steps <= 2 * KEPT_PORTALS as u64
            && self.routes.iter().all(is_route_sound)
            && self.fields.iter().all(is_field_sound)
            && self
                .turns
                .unfinished
                .is_none_or(|key| key.fits(key.route.graph(surveys)));
        if !is_sound {
            return false;
        }
        workers.each(&mut self.routes.results, |index, route| {
            let (key, _) = self.routes.held[index];
            let steps = route.steps;
            let graph = key.graph(surveys);
            route.begin(graph, Home::at(graph, route.home.tile));
            route.advance(graph, steps);
        });
        FlowField::fill_all(&mut self.fields.results, workers);
        true
    }
}
