//! Paths: sectors, portals and shared flow fields, under a budget that is counted in steps.
//!
//! A unit that can't walk straight to its goal asks for the flow field of its subsector. That takes
//! its boundary from a route: a partial Dijkstra search over the portals, outward from the goal. The
//! state holds how far each route was searched, and each field's seed.

mod barrier;
mod chart;
mod eikonal;
mod field;
mod frame;
mod gaps;
mod graph;
mod guide;
mod leases;
mod query;
mod queue;
mod requests;
mod route;
mod scheduler;
mod sector;
mod surveys;
mod tiles;
mod traffic;

pub(crate) use chart::Sources;
pub(crate) use eikonal::{FAR, TILE, arrive};
pub(crate) use field::FieldKey;
use graph::Spot;
pub(crate) use graph::{PortalGraph, SectorId, Tile, tile_of};
pub(crate) use guide::{Footing, Guide};
pub use query::{PathError, PathQuery};
pub(crate) use requests::Requests;
pub(crate) use route::RouteKey;
pub(crate) use scheduler::PathCacheState;
use scheduler::PathScheduler;
pub(crate) use surveys::Survey;
use surveys::{OFF_ROAD_FROM, Surveys};
pub(crate) use tiles::weight_for;
pub(crate) use traffic::Holdup;
use traffic::Traffic;

use crate::kinds::Kinds;
use crate::runtime::Workers;
use crate::setup::{Domain, Map, Setup, Spawn};
use crate::sight::Team;
use crate::state::hash_of;
use crate::{KindId, Rect, Tick};

/// All of a world's path finding.
#[derive(Debug, Default)]
pub(crate) struct Paths {
    pub scheduler: PathScheduler,
    pub surveys: Surveys,
    traffic: Traffic,
    /// Whether there has been a static body in the way.
    has_had_blockers: bool,
}

impl Paths {
    /// The first team's graphs are made for every kind, whether it has units or not. Any other
    /// team's is copied from those. So a tick reads the whole map only for the first thing in the way
    /// on a plain map, and for a unit that grows wider than any kind.
    pub fn new(kinds: &Kinds, map: &Map) -> Self {
        let mut paths = Self::default();
        for (kind, params) in (0..).map(KindId).zip(kinds.iter()) {
            if let Some(survey) = Survey::of(kinds, kind, params.radius, Team::default(), map) {
                paths.surveys.need(survey);
            }
        }
        paths
    }

    /// A copy for queries, which shares the graphs. It cannot serve requests.
    pub fn share(&self) -> Self {
        Self {
            surveys: self.surveys.clone(),
            ..Self::default()
        }
    }

    /// The least memory that the graphs of a sound setup take at tick 0.
    pub fn estimate_bytes(setup: &Setup) -> u64 {
        let is_static =
            |spawn: &Spawn| setup.kinds[usize::from(spawn.kind.0)].domain == Domain::Static;
        let kinds = Kinds::new(setup);
        if is_plain(&kinds, &setup.map)
            && setup.obstacles.is_empty()
            && !setup.spawns.iter().any(is_static)
        {
            return 0;
        }
        let graphs = Self::new(&kinds, &setup.map).surveys.needed();
        graphs as u64 * PortalGraph::least_bytes(&setup.map) as u64
    }

    /// The memory that it keeps.
    pub fn bytes(&self) -> u64 {
        self.scheduler.bytes() + self.surveys.bytes() + self.traffic.bytes()
    }

    /// Notes that a static body has come to an area, or left it.
    pub fn mark_blocker(&mut self, area: Rect) {
        self.has_had_blockers = true;
        self.surveys.mark_changed(area);
    }

    /// Brings the graphs up to date, and drops the results that no longer hold. There are no graphs
    /// until there is something to walk around.
    pub fn update(&mut self, sources: Sources<'_>, workers: Workers) {
        let is_needed = self.surveys.has_graphs()
            || self.has_had_blockers
            || !self.traffic.changed.is_empty()
            || !sources.ghosts.is_empty()
            || sources.terrain.has_changed()
            || !is_plain(sources.collision.kinds, sources.terrain.map());
        if is_needed {
            self.surveys
                .update(sources, &self.traffic, workers, |survey, graph, changed| {
                    self.scheduler.repair(survey, graph, changed)
                });
            self.traffic.changed.clear();
        }
    }

    /// A survey's graph of the ground and the buildings. `None` while it has nothing to walk around.
    #[inline]
    pub fn graph(&self, survey: Survey) -> Option<&PortalGraph> {
        self.surveys.bare(survey).filter(|graph| !graph.is_plain())
    }

    /// Whether a survey's team knows of terrain that is quicker or slower than the rest.
    #[inline]
    pub fn is_mixed(&self, survey: Survey) -> bool {
        self.graph(survey).is_some_and(PortalGraph::is_weighted)
    }

    /// The survey that so many units with one goal march by.
    #[inline]
    pub fn for_group(&self, survey: Survey, units: u32) -> Survey {
        if units >= OFF_ROAD_FROM
            && self
                .graph(survey)
                .is_some_and(PortalGraph::has_quick_ground)
        {
            survey.off_road()
        } else {
            survey
        }
    }

    /// A survey's graph with the tolls of traffic.
    #[inline]
    pub fn tolled_graph(&self, survey: Survey) -> Option<&PortalGraph> {
        self.surveys.get(survey).filter(|graph| !graph.is_plain())
    }

    /// Whether a survey has tolls, without which a straight line would be the quickest way.
    pub fn is_straight_but_for_tolls(&self, survey: Survey, from: Spot, to: Spot) -> bool {
        let is_straight = |bare: &PortalGraph| bare.quickest_line(from, to).is_some();
        self.traffic.has_tolls(survey) && self.graph(survey).is_none_or(is_straight)
    }

    fn is_routed_through(&self, survey: Survey, sector: SectorId) -> bool {
        let graph = self.surveys.get(survey);
        graph.is_some_and(|graph| self.scheduler.has_visited(survey, graph, sector))
    }

    /// Does one tick's path work.
    pub fn serve(&mut self, requests: &mut Requests, now: Tick, workers: Workers) {
        let requests = requests.admitted(now);
        self.scheduler.serve(&self.surveys, requests, now, workers);
    }

    pub fn cache_state(&self) -> PathCacheState {
        self.scheduler.cache_state(self.traffic.state().clone())
    }

    pub fn hash(&self) -> u64 {
        // Without `..`, so that a new field doesn't compile until it is hashed or called derived.
        let Self {
            scheduler,
            surveys: _,
            traffic,
            has_had_blockers: _,
        } = self;
        hash_of(scheduler.hash(), &traffic.hash())
    }

    /// Takes over the saved state, unless it is malformed.
    pub fn adopt(&mut self, mut cache_state: PathCacheState) -> bool {
        self.traffic = Traffic::restore(std::mem::take(&mut cache_state.traffic));
        self.scheduler.adopt(cache_state)
    }

    /// Makes the graphs, and works out again the results that the adopted state says are ready.
    /// False if that doesn't fit the graphs.
    pub fn resume(&mut self, sources: Sources<'_>, workers: Workers) -> bool {
        if !self
            .traffic
            .is_sound(sources.terrain.map(), sources.teams.count())
        {
            return false;
        }
        let watched = self.traffic.watched().map(|(survey, _)| survey);
        for survey in self.scheduler.surveys().chain(watched) {
            if !survey.is_sound(sources) {
                return false;
            }
            self.surveys.need(survey);
            self.has_had_blockers = true;
        }
        self.update(sources, workers);
        self.scheduler.resume(&self.surveys, workers)
    }
}

/// Whether the terrain is sure to neither stop nor slow any kind that walks.
fn is_plain(kinds: &Kinds, map: &Map) -> bool {
    let hinders = map.variety.walls | map.variety.factors;
    hinders & kinds.ground_classes == 0
}
