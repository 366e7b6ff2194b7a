//! Paths: sectors, portals and shared flow fields, under a budget that is counted in steps.
//!
//! A unit that can't see its goal asks for the flow field of its subsector. That takes its boundary
//! from a route: a partial Dijkstra search over the portals, outward from the goal. The state holds
//! how far each route was searched, and each field's seed.

mod eikonal;
mod field;
mod graph;
mod ground;
mod leases;
mod queue;
mod route;
mod scheduler;
mod sector;

pub(crate) use eikonal::{FAR, TILE, arrive};
pub(crate) use field::FieldKey;
pub(crate) use graph::{PortalGraph, Subsector, Tile, tile_of};
use ground::Ground;
pub(crate) use route::RouteKey;
pub(crate) use scheduler::PathCacheState;
use scheduler::PathScheduler;

use crate::collision::CollisionScene;
use crate::runtime::Workers;
use crate::setup::{Domain, Map, Setup, Spawn};
use crate::terrain::WIDEST;
use crate::{Fx, Rect, Tick, Vec2};

/// All of a world's path finding.
#[derive(Debug, Default)]
pub(crate) struct Paths {
    pub scheduler: PathScheduler,
    /// The number of static bodies in the way.
    blockers: u32,
    /// The areas in which static bodies changed since the graphs were updated.
    changed: Vec<Rect>,
    ground: Ground,
    /// A graph for each width of unit, rising. There are none until there is something to walk
    /// around.
    graphs: Vec<PortalGraph>,
}

fn size_for(map: &Map, radius: Fx) -> i32 {
    (map.line_at(radius * 2 - Fx::STEP) + 1).min(WIDEST)
}

/// The sizes that need a graph, rising, given the domain and radius of each kind.
fn sizes_for(map: &Map, kinds: impl Iterator<Item = (Domain, Fx)>) -> Vec<i32> {
    let walkers = kinds.filter(|&(domain, _)| domain == Domain::Ground);
    let mut sizes = Vec::from_iter(walkers.map(|(_, radius)| size_for(map, radius)).chain([1]));
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

impl Paths {
    /// The least memory that the graphs of a sound setup take at tick 0.
    pub fn estimate_bytes(setup: &Setup) -> u64 {
        let is_static =
            |spawn: &Spawn| setup.kinds[usize::from(spawn.kind.0)].domain == Domain::Static;
        let is_open = !setup.map.has_walls()
            && setup.obstacles.is_empty()
            && !setup.spawns.iter().any(is_static);
        if is_open {
            return 0;
        }
        let kinds = setup.kinds.iter().map(|kind| (kind.domain, kind.radius));
        let sizes = sizes_for(&setup.map, kinds);
        sizes.len() as u64 * PortalGraph::least_bytes(&setup.map) as u64
    }

    /// The memory that it keeps.
    pub fn bytes(&self) -> u64 {
        self.scheduler.bytes() + self.graphs.iter().map(PortalGraph::bytes).sum::<u64>()
    }

    pub fn add_blocker(&mut self, area: Rect) {
        self.blockers += 1;
        self.mark_changed(area);
    }

    pub fn remove_blocker(&mut self, area: Rect) {
        self.blockers -= 1;
        self.mark_changed(area);
    }

    fn mark_changed(&mut self, area: Rect) {
        self.changed.push(area);
        self.scheduler.invalidate();
    }

    /// Brings the graphs up to date with the static bodies.
    pub fn update_path_graphs(
        &mut self,
        map: &Map,
        collision: CollisionScene<'_>,
        workers: Workers,
    ) {
        if self.graphs.is_empty() && (map.has_walls() || self.blockers > 0) {
            let kinds = collision.kinds.iter();
            let sizes = sizes_for(map, kinds.map(|kind| (kind.domain, kind.radius)));
            workers.claim(sizes.len() * PortalGraph::least_bytes(map));
            self.ground = Ground::new(map);
            let new = |size| PortalGraph::new(size, &self.ground);
            self.graphs = sizes.into_iter().map(new).collect();
            self.changed = vec![Rect::between(Vec2::ZERO, map.size())];
        }
        if !self.changed.is_empty() && !self.graphs.is_empty() {
            for &area in &self.changed {
                self.ground.refresh(area, map, collision);
            }
            let block = |&area| self.ground.block(map, area, 1);
            for graph in &mut self.graphs {
                graph.refresh(&self.ground, self.changed.iter().map(block), workers);
            }
        }
        self.changed.clear();
    }

    /// The graph for a radius, with its number. `None` while there is nothing to walk around.
    #[inline]
    pub fn graph_for(&self, map: &Map, radius: Fx) -> Option<(u8, &PortalGraph)> {
        if !map.has_walls() && self.blockers == 0 {
            return None;
        }
        let size = size_for(map, radius);
        let fitting = self.graphs.iter().position(|graph| graph.size >= size);
        let number = fitting.unwrap_or(self.graphs.len() - 1);
        Some((number as u8, &self.graphs[number]))
    }

    /// Does one tick's path work. The requests must be sorted and distinct.
    pub fn serve(&mut self, requests: &[FieldKey], now: Tick, workers: Workers) {
        self.scheduler.serve(&self.graphs, requests, now, workers);
    }

    pub fn cache_state(&self) -> PathCacheState {
        self.scheduler.cache_state()
    }

    pub fn hash(&self) -> u64 {
        // Without `..`, so that a new field doesn't compile until it is hashed or called derived.
        let Self {
            scheduler,
            blockers: _,
            changed: _,
            ground: _,
            graphs: _,
        } = self;
        scheduler.hash()
    }

    /// Takes over the saved state, unless it is malformed.
    pub fn adopt(&mut self, cache_state: PathCacheState) -> bool {
        self.scheduler.adopt(cache_state)
    }

    /// Works out again the results that the adopted state says are ready, unless it doesn't fit the
    /// terrain.
    pub fn resume(&mut self, map: &Map, workers: Workers) -> bool {
        self.scheduler.resume(map, &self.graphs, workers)
    }
}
