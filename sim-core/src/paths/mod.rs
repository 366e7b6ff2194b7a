//! Paths: sectors, portals and shared flow fields, under a budget that is counted in steps.
//!
//! A unit that can't see its goal asks for its room's field, which is sown from a route: the cost
//! from portals to the goal. The state holds how far each route was searched and each field's seed.

mod desk;
mod eikonal;
mod field;
mod ground;
mod leases;
mod queue;
mod route;
mod sector;
mod survey;

use desk::Desk;
pub(crate) use desk::Ledger;
pub(crate) use eikonal::{FAR, TILE, arrive};
pub(crate) use field::{Field, FieldKey};
use ground::Ground;
pub(crate) use route::RouteKey;
pub(crate) use survey::{Room, Survey, Tile, tile_of};

use crate::collision::Things;
use crate::runtime::Workers;
use crate::setup::{Domain, Map, Setup, Spawn};
use crate::terrain::WIDEST;
use crate::{Fx, Rect, Tick, Vec2};

#[derive(Debug, Default)]
pub(crate) struct Paths {
    desk: Desk,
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

/// The sizes that need a survey, rising.
fn sizes_for(map: &Map, radii: impl Iterator<Item = Fx>) -> Vec<i32> {
    let mut sizes = Vec::from_iter(radii.map(|radius| size_for(map, radius)).chain([1]));
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

impl Paths {
    /// The least memory that the surveys of a sound setup take at tick 0.
    pub fn estimate_bytes(setup: &Setup) -> u64 {
        let is_static =
            |spawn: &Spawn| setup.kinds[usize::from(spawn.kind.0)].domain == Domain::Static;
        let is_open = !setup.map.has_walls()
            && setup.obstacles.is_empty()
            && !setup.spawns.iter().any(is_static);
        if is_open {
            return 0;
        }
        let walkers = setup.kinds.iter().filter(|it| it.domain == Domain::Ground);
        let sizes = sizes_for(&setup.map, walkers.map(|kind| kind.radius));
        sizes.len() as u64 * Survey::least_bytes(&setup.map) as u64
    }

    /// The memory that it keeps.
    pub fn bytes(&self) -> u64 {
        self.desk.bytes() + self.surveys.iter().map(Survey::bytes).sum::<u64>()
    }

    pub fn raise(&mut self, area: Rect) {
        self.blockers += 1;
        self.disturb(area);
    }

    pub fn raze(&mut self, area: Rect) {
        self.blockers -= 1;
        self.disturb(area);
    }

    fn disturb(&mut self, area: Rect) {
        self.changed.push(area);
        self.desk.outdate();
    }

    /// Brings the surveys up to date with the static bodies.
    pub fn resurvey(&mut self, map: &Map, things: Things<'_>, workers: Workers) {
        if self.surveys.is_empty() && (map.has_walls() || self.blockers > 0) {
            let walkers = things
                .kinds
                .iter()
                .filter(|kind| kind.domain == Domain::Ground);
            let sizes = sizes_for(map, walkers.map(|kind| kind.radius));
            workers.claim(sizes.len() * Survey::least_bytes(map));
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
                .for_each(|&area| self.ground.refresh(area, map, things));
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

    /// A field if there is one, and whether to ask for it: to get it, better it or keep it.
    #[inline]
    pub fn field(&self, key: &FieldKey, now: Tick) -> (Option<&Field>, bool) {
        self.desk.field(key, now)
    }

    /// Does one tick's path work. The requests must be sorted and distinct.
    pub fn serve(&mut self, requests: &[FieldKey], now: Tick, workers: Workers) {
        self.desk.serve(&self.surveys, requests, now, workers);
    }

    /// Without `..`, so that a new field doesn't compile until it is listed or called derived.
    fn state(&self) -> &Desk {
        let Self {
            desk,
            blockers: _,
            changed: _,
            ground: _,
            surveys: _,
        } = self;
        desk
    }

    pub fn ledger(&self) -> Ledger {
        self.state().ledger()
    }

    pub fn hash(&self) -> u64 {
        self.state().hash()
    }

    /// Takes over a saved ledger, unless it is malformed.
    pub fn adopt(&mut self, ledger: Ledger) -> bool {
        Desk::adopt(ledger).map(|desk| self.desk = desk).is_some()
    }

    /// Works out again what an adopted ledger says is ready, unless it doesn't fit the terrain.
    pub fn resume(&mut self, map: &Map, workers: Workers) -> bool {
        self.desk
            .is_sound(map, &self.surveys)
            .then(|| self.desk.recompute(&self.surveys, workers))
            .is_some()
    }
}
