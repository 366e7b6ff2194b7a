//! The cost from every portal to one place, found a few steps at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::eikonal::{FAR, SIDE, TILE};
use super::sector::{Rim, rim_from};
use super::survey::{Survey, Tile, within_sector};
use crate::{PlayerId, State};

/// Who asks for a route, and all that it follows from besides the terrain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct RouteKey {
    pub player: PlayerId,
    /// Which of the world's surveys.
    pub survey: u8,
    /// Where the units are, which decides how near they can get.
    pub island: u32,
    pub target: Tile,
}

#[derive(Debug)]
pub(super) struct Route {
    /// The island's tile that is nearest to the target.
    pub home: Tile,
    home_sector: usize,
    home_rim: Rim,
    /// By node: the cost of leaving through it and going on to `home`.
    costs: Vec<u32>,
}

impl Default for Route {
    fn default() -> Self {
        Self {
            home: (0, 0),
            home_sector: 0,
            home_rim: [[0; SIDE]; 4],
            costs: Vec::new(),
        }
    }
}

impl Route {
    /// The cost from each tile on a side of a sector, by the best of that sector's portals.
    pub fn along(&self, survey: &Survey, sector: usize, side: usize) -> [u32; SIDE] {
        let exits = self.costs[survey.first_node[sector] as usize..]
            .iter()
            .zip(&survey.sectors[sector].rims);
        let home = (sector == self.home_sector).then_some((&0, &self.home_rim));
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

/// Dijkstra's search, outward from home.
#[derive(Debug, Default)]
pub(super) struct Search {
    pub route: Route,
    /// A cost in the high half and a node in the low.
    frontier: BinaryHeap<Reverse<u64>>,
}

impl Search {
    pub fn begin(&mut self, survey: &Survey, key: RouteKey) {
        let route = &mut self.route;
        route.home = survey.nearest_on(key.island, key.target);
        route.home_sector = survey.sector_at(route.home).expect("an island has a tile");
        route.home_rim = rim_from(&survey.open[route.home_sector], within_sector(route.home));
        route.costs.clear();
        route.costs.resize(survey.nodes.len(), FAR);
        self.frontier.clear();
        let (sector, rim) = (route.home_sector, route.home_rim);
        self.enter(
            survey,
            sector,
            0,
            survey.sectors[sector]
                .portals
                .iter()
                .map(|p| rim[p.side][p.along]),
        );
    }

    /// Settles up to so many nodes.
    pub fn advance(&mut self, survey: &Survey, mut steps: u32) {
        while steps > 0 {
            let Some(Reverse(entry)) = self.frontier.pop() else {
                return;
            };
            let (cost, node) = ((entry >> 32) as u32, entry as u32);
            if cost == self.route.costs[node as usize] {
                steps -= 1;
                let number = survey.nodes[node as usize].sector as usize;
                let (sector, portal) = (
                    &survey.sectors[number],
                    (node - survey.first_node[number]) as usize,
                );
                let count = sector.portals.len();
                self.enter(
                    survey,
                    number,
                    cost,
                    sector.between[portal * count..][..count].iter().copied(),
                );
            }
        }
    }

    /// Offers each way into a sector, given the costs from its portals to a point that costs `onward`.
    #[inline]
    fn enter(
        &mut self,
        survey: &Survey,
        sector: usize,
        onward: u32,
        costs: impl Iterator<Item = u16>,
    ) {
        for (node, across) in survey.nodes[survey.first_node[sector] as usize..]
            .iter()
            .zip(costs)
        {
            let (cost, known) = (
                onward + u32::from(across) + TILE,
                &mut self.route.costs[node.twin as usize],
            );
            if across != u16::MAX && cost < *known {
                *known = cost;
                self.frontier
                    .push(Reverse((u64::from(cost) << 32) | u64::from(node.twin)));
            }
        }
    }
}
