//! Routes. A route is the cost from portals to one goal, searched outward from it only as far as
//! units need.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::eikonal::{FAR, SIDE, TILE};
use super::graph::{PortalGraph, Subsector, Tile, within_sector};
use super::sector::{PORTAL_WIDTH, Rim, rim_from};
use crate::space::bytes_of;
use crate::{PlayerId, State};

/// What the costs around home are charged, and how many portals are cleared for one step more.
const HOME_STEPS: u32 = 384;
const CLEARED_A_STEP: usize = 64;
/// The steps between two looks at whether a search has gone far enough.
const STRETCH: u32 = 32;
/// A route is lent only to units that are this far from its end, and twice as far again as it misses by.
const LOAN_DISTANCE: u32 = 48 * TILE;

/// Who asks for a route, and all that it follows from besides the terrain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct RouteKey {
    pub player: PlayerId,
    /// The index of the portal graph for the units' width. The name is shown in diffs.
    pub survey: u8,
    /// Where the units are, which decides how near they can get.
    pub island: Subsector,
    pub target: Tile,
}

impl RouteKey {
    pub(super) fn graph(self, graphs: &[PortalGraph]) -> &PortalGraph {
        &graphs[usize::from(self.survey)]
    }

    /// Whether a unit could have asked for it on these graphs.
    pub(super) fn fits(&self, graphs: &[PortalGraph]) -> bool {
        graphs.get(usize::from(self.survey)).is_some_and(|graph| {
            graph.island_of(self.island) == Some(self.island) && graph.is_near(self.target)
        })
    }
}

/// Where a route ends: the island's tile that is nearest to the target.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Home {
    pub tile: Tile,
    pub subsector: Subsector,
}

impl Home {
    /// Finds a route's home, and counts the steps that this took.
    pub fn find(graph: &PortalGraph, key: RouteKey) -> (Self, u32) {
        let (tile, steps) = graph.nearest_on(key.island, key.target);
        let (subsector, _) = graph.locate(tile).expect("an island has a tile");
        (Self { tile, subsector }, steps)
    }

    /// A lower bound on the cost between the two.
    pub fn apart(self, other: Self) -> u32 {
        let a = self.tile;
        let b = other.tile;
        a.0.abs_diff(b.0).max(a.1.abs_diff(b.1)) * TILE
    }
}

/// A partial Dijkstra search over the portals. All of it follows from its key, the terrain and its
/// steps.
#[derive(Debug, Default)]
pub(super) struct Route {
    pub home: Home,
    pub steps: u32,
    home_rim: Rim,
    /// By node: the cost of leaving through it and going on to `home`.
    costs: Vec<u32>,
    /// A cost in the high half and a node in the low.
    frontier: BinaryHeap<Reverse<u64>>,
}

impl Route {
    pub fn bytes(&self) -> u64 {
        let frontier = self.frontier.capacity() * size_of::<u64>();
        (size_of::<Self>() + frontier) as u64 + bytes_of(&self.costs)
    }

    /// Starts a new search from `home`. Returns the steps that it is charged.
    pub fn begin(&mut self, graph: &PortalGraph, home: Home) -> u32 {
        let sector = home.subsector.sector as usize;
        let rim = rim_from(&graph.open[sector], within_sector(home.tile));
        self.home = home;
        self.home_rim = rim;
        self.steps = 0;
        self.costs.clear();
        self.costs.resize(graph.nodes.len(), FAR);
        self.frontier.clear();
        let portals = graph.sectors[sector].portals.iter();
        let costs = portals.map(|portal| rim[portal.side][portal.along]);
        self.enter(graph, sector, 0, costs);
        HOME_STEPS + (self.costs.len() / CLEARED_A_STEP) as u32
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
        self.steps = self.steps.saturating_add(steps);
        let mut left = steps;
        while left > 0 {
            let Some(Reverse(entry)) = self.frontier.pop() else {
                return;
            };
            let cost = (entry >> 32) as u32;
            let node = entry as u32;
            if cost == self.costs[node as usize] {
                left -= 1;
                let number = graph.nodes[node as usize].sector as usize;
                let sector = &graph.sectors[number];
                let portal = node - graph.first_node[number];
                let count = sector.portals.len();
                let costs = &sector.between[portal as usize * count..][..count];
                self.enter(graph, number, cost, costs.iter().copied());
            }
        }
    }

    /// Offers each way into a sector, given the costs from its portals to a point that costs `onward`.
    #[inline]
    fn enter(
        &mut self,
        graph: &PortalGraph,
        sector: usize,
        onward: u32,
        costs: impl Iterator<Item = u16>,
    ) {
        let nodes = &graph.nodes[graph.first_node[sector] as usize..];
        for (node, across) in nodes.iter().zip(costs) {
            let cost = onward + u32::from(across) + TILE;
            let known = &mut self.costs[node.twin as usize];
            if across != u16::MAX && cost < *known {
                *known = cost;
                self.frontier
                    .push(Reverse((u64::from(cost) << 32) | u64::from(node.twin)));
            }
        }
    }

    /// Costs up to this one are final.
    fn bound(&self) -> u32 {
        self.frontier
            .peek()
            .map_or(u32::MAX, |entry| (entry.0 >> 32) as u32)
    }

    /// Whether no further search can lower the cost of a tile that borders on a subsector.
    pub fn covers(&self, graph: &PortalGraph, subsector: Subsector) -> bool {
        let bound = self.bound();
        graph
            .exits(subsector)
            .all(|node| self.costs[node] + PORTAL_WIDTH * TILE <= bound)
    }

    /// The cost from the node `end` to home, if units at `start` get well on toward `end` by this route.
    pub fn miss(&self, start: usize, end: usize) -> Option<u32> {
        let miss = self.costs[end];
        let distance = self.costs[start].min(self.bound());
        (miss <= distance.checked_sub(LOAN_DISTANCE)? / 2).then_some(miss)
    }

    /// The cost from each tile on a side of a sector, by the best of that sector's portals.
    pub fn along(&self, graph: &PortalGraph, sector: usize, side: usize) -> [u32; SIDE] {
        let exits = self.costs[graph.first_node[sector] as usize..]
            .iter()
            .zip(&graph.sectors[sector].rims);
        let home = (sector == self.home.subsector.sector as usize).then_some((&0, &self.home_rim));
        let mut best = [FAR; SIDE];
        for (onward, rim) in exits.chain(home) {
            for (best, &cost) in best.iter_mut().zip(&rim[side]) {
                *best = if cost == u16::MAX {
                    *best
                } else {
                    (*best).min(onward + u32::from(cost))
                };
            }
        }
        best
    }
}
