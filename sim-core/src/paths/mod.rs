//! Paths: sectors, portals and shared flow fields, under a budget that is counted in steps.
//!
//! A unit that can't see its goal asks for its sector's field. That needs a route: the cost from
//! every portal to the goal. Both are pure functions of the terrain and their key, so the state
//! holds only the queues and the leases.

mod desk;
mod eikonal;
mod field;
mod ground;
mod route;
mod sector;
mod survey;

use desk::{Desk, LEASE, Ledger};
pub(crate) use eikonal::{FAR, TILE, arrive};
pub(crate) use field::{Field, FieldKey};
use ground::Ground;
pub(crate) use route::RouteKey;
use route::{Route, Search};
pub(crate) use survey::{Survey, Tile, tile_of};

use crate::kinds::Kinds;
use crate::runtime::Workers;
use crate::setup::{Domain, Map};
use crate::space::Space;
use crate::state::hash_of;
use crate::terrain::WIDEST;
use crate::{Fx, Rect, State, Tick, Vec2};

/// Route work in a tick, in nodes settled. About 3 ms.
const ROUTE_STEPS: u32 = 32_768;
/// What finding home and the costs around it is charged.
const HOME_STEPS: u32 = 512;
/// The most steps' worth of routes kept at once, at 4 bytes each. One route is always allowed.
const KEPT_STEPS: u64 = 32 << 20;
/// Fields filled in a tick. About 2 ms.
const FIELDS_A_TICK: usize = 48;
/// The most fields kept at once, at 4.6 kB each.
const KEPT_FIELDS: usize = 16_384;

/// The part that is state.
#[derive(Clone, Debug, State)]
pub(crate) struct Ledgers {
    routes: Ledger<RouteKey>,
    /// The steps paid so far for the first route in the queue.
    paid: u32,
    fields: Ledger<FieldKey>,
}

#[derive(Debug, Default)]
pub(crate) struct Paths {
    routes: Desk<RouteKey, Route>,
    paid: u32,
    fields: Desk<FieldKey, Field>,
    search: Search,
    /// The number of static bodies in the way.
    blockers: u32,
    /// Where they changed since the surveys were made.
    changed: Vec<Rect>,
    ground: Ground,
    /// By rising size. Empty until there is something to walk around.
    surveys: Vec<Survey>,
}

fn size_for(map: &Map, radius: Fx) -> i32 {
    (map.line_at(radius * 2 - Fx::STEP) + 1).min(WIDEST)
}

impl Paths {
    pub fn raise(&mut self, area: Rect) {
        self.blockers += 1;
        self.disturb(area);
    }

    pub fn raze(&mut self, area: Rect) {
        self.blockers -= 1;
        self.disturb(area);
    }

    /// Every result is out of date, and so is every key, since islands are renumbered.
    fn disturb(&mut self, area: Rect) {
        self.changed.push(area);
        self.routes.clear();
        self.fields.clear();
        self.paid = 0;
    }

    /// Brings the surveys up to date with the static bodies.
    pub fn resurvey(&mut self, map: &Map, space: &Space, kinds: &Kinds, workers: Workers) {
        if self.surveys.is_empty() && (map.has_walls() || self.blockers > 0) {
            let walkers = kinds.iter().filter(|kind| kind.domain == Domain::Ground);
            let mut sizes: Vec<i32> = walkers
                .map(|kind| size_for(map, kind.radius))
                .chain([1])
                .collect();
            sizes.sort_unstable();
            sizes.dedup();
            self.ground = Ground::new(map);
            self.surveys = sizes
                .into_iter()
                .map(|size| Survey::new(size, &self.ground))
                .collect();
            self.changed = vec![Rect::between(Vec2::ZERO, map.size())];
        }
        if !self.changed.is_empty() && !self.surveys.is_empty() {
            self.changed
                .iter()
                .for_each(|&area| self.ground.refresh(area, map, space, kinds));
            for survey in &mut self.surveys {
                let blocks = self
                    .changed
                    .iter()
                    .map(|&area| self.ground.block(map, area, 1));
                survey.refresh(&self.ground, blocks, workers);
            }
        }
        self.changed.clear();
    }

    /// The survey for a radius, with its number. `None` while there is nothing to walk around.
    #[inline]
    pub fn survey_for(&self, map: &Map, radius: Fx) -> Option<(u8, &Survey)> {
        if !map.has_walls() && self.blockers == 0 {
            return None;
        }
        let size = size_for(map, radius);
        let number = self
            .surveys
            .iter()
            .position(|survey| survey.size >= size)
            .unwrap_or(self.surveys.len() - 1);
        Some((number as u8, &self.surveys[number]))
    }

    /// A field if it is ready, and whether to ask for it: to get it, or to keep it.
    #[inline]
    pub fn field(&self, key: &FieldKey, now: Tick) -> (Option<&Field>, bool) {
        let lease = self.fields.get(key);
        (
            lease.map(|lease| lease.0),
            lease.is_none_or(|(_, until)| until <= now.after(LEASE / 2)),
        )
    }

    /// Does one tick's path work. The requests must be sorted.
    pub fn serve(&mut self, requests: &[FieldKey], now: Tick, workers: Workers) {
        self.routes.expire(now);
        self.fields.expire(now);
        requests
            .iter()
            .for_each(|key| _ = self.routes.ask(key.route, now));
        self.serve_routes(now);
        for key in requests
            .iter()
            .filter(|key| self.routes.get(&key.route).is_some())
        {
            self.fields.ask(*key, now);
        }
        let first = self.fields.ledger.leases.len();
        while let Some(key) = self.fields.ledger.waiting.front() {
            if self.fields.ledger.leases.len() >= KEPT_FIELDS.min(first + FIELDS_A_TICK) {
                break;
            }
            // A route outlasts its fields, so a restored world can fill them again.
            if self.routes.get(&key.route).is_some() {
                self.routes.ask(key.route, now);
                self.fields.grant(now);
            } else {
                self.fields.turn_away_first();
            }
        }
        self.fill_fields(first, workers);
    }

    fn price(&self, key: &RouteKey) -> u32 {
        HOME_STEPS + self.surveys[usize::from(key.survey)].nodes.len() as u32
    }

    fn kept_steps(&self) -> u64 {
        self.routes
            .ledger
            .leases
            .iter()
            .map(|lease| u64::from(self.price(&lease.0)))
            .sum()
    }

    fn serve_routes(&mut self, now: Tick) {
        let (mut budget, mut kept) = (ROUTE_STEPS, self.kept_steps());
        while let Some(&key) = self
            .routes
            .ledger
            .waiting
            .front()
            .filter(|_| budget > 0 && kept < KEPT_STEPS)
        {
            let (survey, price) = (&self.surveys[usize::from(key.survey)], self.price(&key));
            if self.paid == 0 {
                self.search.begin(survey, key);
            }
            let steps = budget.min(price - self.paid);
            self.search.advance(survey, steps);
            (budget, self.paid) = (budget - steps, self.paid + steps);
            if self.paid == price {
                self.routes
                    .grant(now)
                    .into_iter()
                    .for_each(|route| std::mem::swap(route, &mut self.search.route));
                (kept, self.paid) = (kept + u64::from(price), 0);
            }
        }
    }

    fn fill_fields(&mut self, first: usize, workers: Workers) {
        let leases = &self.fields.ledger.leases[first..];
        workers.each(
            &mut self.fields.results[first..first + leases.len()],
            |index, field| {
                let FieldKey { route: key, sector } = leases[index].0;
                let (route, _) = self.routes.get(&key).expect("a route outlasts its fields");
                field.fill(
                    &self.surveys[usize::from(key.survey)],
                    route,
                    sector as usize,
                );
            },
        );
    }

    pub fn ledgers(&self) -> Ledgers {
        Ledgers {
            routes: self.routes.ledger.clone(),
            paid: self.paid,
            fields: self.fields.ledger.clone(),
        }
    }

    pub fn hash(&self) -> u64 {
        hash_of(
            hash_of(self.paid.into(), &self.routes.ledger),
            &self.fields.ledger,
        )
    }

    /// Takes over saved ledgers. `None` if a key is there twice.
    pub fn adopt(
        &mut self,
        Ledgers {
            routes,
            paid,
            fields,
        }: Ledgers,
    ) -> Option<()> {
        (fields.leases.len() <= KEPT_FIELDS).then_some(())?;
        (self.routes, self.paid, self.fields) =
            (Desk::restore(routes)?, paid, Desk::restore(fields)?);
        Some(())
    }

    /// Whether adopted ledgers are ones that a match on this terrain could have made.
    pub fn is_sound(&self) -> bool {
        let (routes, fields) = (&self.routes.ledger, &self.fields.ledger);
        let survey = |key: &RouteKey| {
            let near = |line: i32| (-WIDEST..=crate::limits::MAP_SIDE as i32).contains(&line);
            let survey = self.surveys.get(usize::from(key.survey));
            survey.filter(|survey| {
                survey.has_island(key.island) && near(key.target.0) && near(key.target.1)
            })
        };
        let is_field = |key: &FieldKey| {
            survey(&key.route).is_some_and(|s| (key.sector as usize) < s.sectors.len())
        };
        let outlasts = |key: &FieldKey, until: Tick| {
            self.routes
                .get(&key.route)
                .is_some_and(|route| route.1 >= until)
        };
        routes
            .waiting
            .iter()
            .chain(routes.leases.iter().map(|lease| &lease.0))
            .all(|key| survey(key).is_some())
            && fields.waiting.iter().all(is_field)
            && fields
                .leases
                .iter()
                .all(|(key, until)| is_field(key) && outlasts(key, *until))
            && self.paid < routes.waiting.front().map_or(1, |key| self.price(key))
            && self.kept_steps()
                < KEPT_STEPS
                    + routes
                        .leases
                        .iter()
                        .map(|l| self.price(&l.0).into())
                        .max()
                        .unwrap_or(0)
    }

    /// Works out again what sound, adopted ledgers say is ready.
    pub fn recompute(&mut self, workers: Workers) {
        let (surveys, Ledger { waiting, leases }) = (&self.surveys, &self.routes.ledger);
        let search = |key: RouteKey, steps: u32| {
            let (mut search, survey) = (Search::default(), &surveys[usize::from(key.survey)]);
            search.begin(survey, key);
            search.advance(survey, steps);
            search
        };
        workers.each(&mut self.routes.results, |index, route| {
            *route = search(leases[index].0, u32::MAX).route
        });
        if let Some(&key) = waiting.front() {
            self.search = search(key, self.paid);
        }
        self.fill_fields(0, workers);
    }
}
