//! One sector's flow field toward one place.
//!
//! Its rim holds what the neighbours' tiles cost by way of their portals. A neighbour's own field
//! can only improve on that, so the cost falls across every border and no unit walks in circles.

use super::eikonal::{Costs, FAR, TILE, WIDE, at, solve};
use super::route::{Route, RouteKey};
use super::sector::{SIDES, border};
use super::survey::{Survey, Tile, within_sector};
use crate::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct FieldKey {
    pub route: RouteKey,
    pub sector: u32,
}

#[derive(Debug)]
pub(crate) struct Field {
    /// The reachable tile that is nearest to the target.
    pub home: Tile,
    costs: Box<Costs>,
}

impl Default for Field {
    fn default() -> Self {
        Self {
            home: (0, 0),
            costs: Box::new([FAR; WIDE * WIDE]),
        }
    }
}

/// The way down from one tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slope {
    /// The distance home, in tiles with 16 bits of fraction.
    pub distance: u64,
    /// How much the cost falls to the right and downward; negative for the other way.
    pub fall: (i32, i32),
}

impl Field {
    pub(super) fn fill(&mut self, survey: &Survey, route: &Route, sector: usize) {
        self.home = route.home;
        self.costs.fill(FAR);
        for (side, (dx, dy)) in SIDES.into_iter().enumerate() {
            let Some(neighbour) = survey.neighbour(sector, side) else {
                continue;
            };
            for (along, cost) in route
                .along(survey, neighbour, side ^ 1)
                .into_iter()
                .enumerate()
            {
                let (x, y) = border(side, along);
                self.costs[at(x + dx, y + dy)] = cost;
            }
        }
        if survey.sector_at(route.home) == Some(sector) {
            let (x, y) = within_sector(route.home);
            self.costs[at(x, y)] = 0;
        }
        solve(&survey.open[sector], &mut self.costs);
    }

    /// The tile must be in this field's sector.
    #[inline]
    pub fn slope(&self, tile: Tile) -> Slope {
        let (x, y) = within_sector(tile);
        let here = self.costs[at(x, y)];
        let fall = |dx: i32, dy: i32| {
            let drop = |sign: i32| {
                here.saturating_sub(self.costs[at(x + sign * dx, y + sign * dy)])
                    .min(2 * TILE) as i32
            };
            if drop(1) >= drop(-1) {
                drop(1)
            } else {
                -drop(-1)
            }
        };
        Slope {
            distance: (u64::from(here) << 16) / u64::from(TILE),
            fall: (fall(1, 0), fall(0, 1)),
        }
    }
}
