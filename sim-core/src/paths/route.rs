//! Routes. A route is the cost from portals to one goal, searched outward from it only as far as
//! units need.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::eikonal::{FAR, SIDE, TILE};
use super::graph::{DISTRICT_SECTORS, Node, PortalGraph, SectorId, Subsector, Tile, within_sector};
use super::sector::{PORTAL_WIDTH, Rim, rim_from};
use super::surveys::{Survey, Surveys};
use super::tiles::SEALED;
use crate::space::bytes_of;
use crate::{PlayerId, State, limits};

/// What the costs around home are charged.
const HOME_STEPS: u32 = 384;
/// The steps between two looks at whether a search has gone far enough.
const STRETCH: u32 = 32;
/// A route is lent only to units that are this far from its end, and twice as far again as it misses by.
const LOAN_DISTANCE: u32 = 48 * TILE;
/// A sector has at most 16 portals on a side.
const PORTAL_BITS: u32 = 6;
/// A route that has held more costs than this gives back its memory when it ends.
const REUSED_COSTS: usize = 16_384;
/// In place of an index, for a district or a sector that the search has not come to.
const UNVISITED: u32 = u32::MAX;

/// Who asks for a route, and all that it follows from besides the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct RouteKey {
    pub player: PlayerId,
    pub survey: Survey,
    /// Where the units are, which decides how near they can get.
    pub island: Subsector,
    pub target: Tile,
}

impl RouteKey {
    pub(super) fn graph(self, surveys: &Surveys) -> &PortalGraph {
        surveys.get(self.survey).expect("a route has a graph")
    }

    /// Whether a unit could ask for it on this graph.
    pub(super) fn fits(&self, graph: &PortalGraph) -> bool {
        graph.island_of(self.island) == Some(self.island) && graph.is_near(self.target)
    }
}

/// Where a route ends: the island's tile that is nearest to the target.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Home {
    pub tile: Tile,
    pub subsector: Subsector,
}

impl Home {
    /// The home on a passable tile.
    pub fn at(graph: &PortalGraph, tile: Tile) -> Self {
        let (subsector, _) = graph.locate(tile).expect("the tile is passable");
        Self { tile, subsector }
    }

    /// Finds a route's home, and counts the steps that this took.
    pub fn find(graph: &PortalGraph, key: RouteKey) -> (Self, u32) {
        let anywhere = 2 * limits::MAP_SIDE as i32;
        let (tile, steps) = graph.nearest_on(key.island, key.target, anywhere);
        (Self::at(graph, tile.expect("an island has a tile")), steps)
    }

    /// Whether units in a sector may be far enough away to borrow a route.
    pub fn is_far_from(self, sector: SectorId) -> bool {
        let (left, top) = sector.corner();
        let half = SIDE as i32 / 2;
        let tiles = self
            .tile
            .0
            .abs_diff(left + half)
            .max(self.tile.1.abs_diff(top + half));
        (tiles + half as u32) * TILE >= LOAN_DISTANCE
    }

    /// About the least cost between the two.
    pub fn apart(self, other: Self) -> u32 {
        let a = self.tile;
        let b = other.tile;
        a.0.abs_diff(b.0).max(a.1.abs_diff(b.1)) * TILE
    }
}

/// Whether a tile is still a route's home. Its island may have lost it, or gained a nearer one.
pub(super) fn is_home(tile: Tile, graph: &PortalGraph, key: RouteKey) -> bool {
    let bound = (tile.0 - key.target.0).abs() + (tile.1 - key.target.1).abs() + 1;
    graph.nearest_on(key.island, key.target, bound).0 == Some(tile)
}

/// A partial Dijkstra search over the portals. All of it follows from its home, its steps, and the
/// sectors that it has visited.
#[derive(Debug, Default)]
pub(super) struct Route {
    pub home: Home,
    pub steps: u32,
    home_rim: Rim,
    /// By district, where its sectors begin in `sectors`.
    districts: Vec<u32>,
    /// By sector of a visited district, where its portals begin in `costs`.
    sectors: Vec<u32>,
    /// By portal of a visited sector: the cost of leaving through it and going on to `home`.
    costs: Vec<u32>,
    /// A cost in the high half, and a sector and its portal in the low.
    frontier: BinaryHeap<Reverse<u64>>,
}

impl Route {
    pub fn bytes(&self) -> u64 {
        let frontier = self.frontier.capacity() * size_of::<u64>();
        let lists = bytes_of(&self.districts) + bytes_of(&self.sectors) + bytes_of(&self.costs);
        (size_of::<Self>() + frontier) as u64 + lists
    }

    /// How many portals it holds a cost for.
    pub fn portals(&self) -> usize {
        self.costs.len()
    }

    pub fn has_begun(&self) -> bool {
        !self.districts.is_empty()
    }

    /// Gives back its memory, unless that is little.
    pub fn release(&mut self) {
        if self.costs.capacity() > REUSED_COSTS {
            *self = Self::default();
        }
    }

    /// Starts a new search from `home`. Returns the steps that it is charged.
    pub fn begin(&mut self, graph: &PortalGraph, home: Home) -> u32 {
        self.release();
        let id = home.subsector.sector;
        let sector = graph.sector(id);
        let rim = rim_from(&sector.tiles, within_sector(home.tile));
        self.home = home;
        self.home_rim = rim;
        self.steps = 0;
        self.districts.clear();
        self.districts.resize(graph.district_count(), UNVISITED);
        self.sectors.clear();
        self.costs.clear();
        self.frontier.clear();
        self.visit(graph, id);
        self.enter(graph, id, 0, |portal| {
            let portal = sector.portals[portal];
            rim[portal.side][portal.along]
        });
        HOME_STEPS
    }

    /// Where a sector's portals begin in `costs`, if the search has come to it.
    #[inline(always)]
    fn start_of(&self, graph: &PortalGraph, sector: SectorId) -> Option<usize> {
        let (district, index) = graph.address(sector);
        let first = Some(self.districts[district]).filter(|&it| it != UNVISITED)?;
        let start = self.sectors[first as usize + index];
        (start != UNVISITED).then_some(start as usize)
    }

    /// Whether the search has come to a sector. A change to any other leaves it as it is.
    pub fn has_visited(&self, graph: &PortalGraph, sector: SectorId) -> bool {
        self.start_of(graph, sector).is_some()
    }

    /// Makes room for the costs of a sector's portals, and returns where they begin.
    #[inline(always)]
    fn visit(&mut self, graph: &PortalGraph, sector: SectorId) -> usize {
        let (district, index) = graph.address(sector);
        let first = &mut self.districts[district];
        if *first == UNVISITED {
            *first = self.sectors.len() as u32;
            self.sectors.extend([UNVISITED; DISTRICT_SECTORS]);
        }
        let start = &mut self.sectors[*first as usize + index];
        if *start == UNVISITED {
            *start = self.costs.len() as u32;
            let portals = graph.sector(sector).portals.len();
            self.costs.resize(self.costs.len() + portals, FAR);
        }
        *start as usize
    }

    #[inline(always)]
    fn cost(&self, graph: &PortalGraph, node: Node) -> u32 {
        let start = self.start_of(graph, node.sector);
        start.map_or(FAR, |start| self.costs[start + node.portal])
    }

    /// Searches on until it covers a subsector or the budget is spent. Returns whether it covers it.
    pub fn reach(&mut self, graph: &PortalGraph, subsector: Subsector, budget: &mut u32) -> bool {
        while !self.covers(graph, subsector) {
            if *budget == 0 {
                return false;
            }
            *budget = budget.saturating_sub(STRETCH);
            self.advance(graph, STRETCH);
        }
        true
    }

    /// Settles up to so many nodes.
    pub fn advance(&mut self, graph: &PortalGraph, steps: u32) {
        let end = self.steps.saturating_add(steps);
        while let Some(&Reverse(entry)) = self.frontier.peek() {
            let cost = (entry >> 32) as u32;
            let node = Node {
                sector: SectorId(entry as u32 >> PORTAL_BITS),
                portal: entry as usize & ((1 << PORTAL_BITS) - 1),
            };
            let is_current = cost == self.cost(graph, node);
            // It never stops at an outdated entry, so the bound follows from the steps alone.
            if is_current && self.steps == end {
                return;
            }
            self.frontier.pop();
            if is_current {
                self.steps += 1;
                let costs = graph.sector(node.sector).costs_from(node.portal);
                self.enter(graph, node.sector, cost, |portal| costs[portal]);
            }
        }
    }

    /// Offers each way into a sector, given the costs from its portals to a point that costs `onward`.
    #[inline(always)]
    fn enter(
        &mut self,
        graph: &PortalGraph,
        id: SectorId,
        onward: u32,
        across: impl Fn(usize) -> u32,
    ) {
        let sector = graph.sector(id);
        for side in 0..4 {
            let portals = sector.portals_on(side);
            if portals.clone().all(|portal| across(portal) == FAR) {
                continue;
            }
            let other = graph.neighbour(id, side).expect("a portal leads somewhere");
            let start = self.visit(graph, other);
            for (portal, twin) in portals.zip(graph.sector(other).portals_on(side ^ 1)) {
                let cost = (onward + across(portal)).saturating_add(sector.portals[portal].beyond);
                let known = &mut self.costs[start + twin];
                if cost < *known {
                    *known = cost;
                    let node = other.0 << PORTAL_BITS | twin as u32;
                    let entry = u64::from(cost) << 32 | u64::from(node);
                    self.frontier.push(Reverse(entry));
                }
            }
        }
    }

    /// Costs up to this one are final.
    fn bound(&self) -> u32 {
        self.frontier
            .peek()
            .map_or(u32::MAX, |entry| (entry.0 >> 32) as u32)
    }

    /// Whether no further search can lower the cost of a tile that borders on a subsector. Among
    /// standing units, that need not hold for the ways out that lie deep in their midst.
    pub fn covers(&self, graph: &PortalGraph, subsector: Subsector) -> bool {
        let bound = self.bound();
        let sector = graph.sector(subsector.sector);
        let margin = PORTAL_WIDTH * sector.most;
        let mut costs = graph.exits(subsector).map(|node| self.cost(graph, node));
        let is_home = subsector == self.home.subsector;
        // By then it has found any way round that is better than one through a barred tile or two.
        let is_far_beyond = |cost: u32| cost + margin + 2 * SEALED <= bound;
        let has_gone_far = is_home && is_far_beyond(0) || costs.clone().any(is_far_beyond);
        (sector.is_barred && has_gone_far) || costs.all(|cost| cost + margin <= bound)
    }

    /// The cost from the node `end` to home, if units at `start` get well on toward `end` by this route.
    pub fn miss(&self, graph: &PortalGraph, start: Node, end: Node) -> Option<u32> {
        let miss = self.cost(graph, end);
        let distance = self.cost(graph, start).min(self.bound());
        (miss <= distance.checked_sub(LOAN_DISTANCE)? / 2).then_some(miss)
    }

    /// The cost from each tile on a side of a sector, by the best of that sector's portals.
    pub fn along(&self, graph: &PortalGraph, id: SectorId, side: usize) -> [u32; SIDE] {
        let mut best = if id == self.home.subsector.sector {
            self.home_rim[side]
        } else {
            [FAR; SIDE]
        };
        let Some(start) = self.start_of(graph, id) else {
            return best;
        };
        let sector = graph.sector(id);
        for (portal, onward) in self.costs[start..][..sector.portals.len()]
            .iter()
            .enumerate()
        {
            for (best, cost) in best.iter_mut().zip(sector.costs_along(portal, side)) {
                *best = (*best).min(onward + cost);
            }
        }
        best
    }
}
