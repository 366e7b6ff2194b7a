//! Visits cells by their distance from a point, so that a search for the nearest can stop early.

use std::ops::Range;

use super::Space;
use crate::{Body, Fx, Rect, Vec2};

/// How many cells are put in order at a time. Any more only make a search stop later.
const BATCH: usize = 24;

/// Cells that wait for a visit, each with a distance that none of its discs is nearer than.
struct Waiting<'a, V> {
    cells: [(Fx, &'a [Body]); BATCH],
    len: usize,
    range: Fx,
    visit: V,
}

impl<'a, V: FnMut(&'a [Body]) -> Fx> Waiting<'a, V> {
    #[inline(always)]
    fn add(&mut self, least: Fx, bodies: &'a [Body]) {
        self.cells[self.len] = (least, bodies);
        self.len += usize::from(least <= self.range);
        if self.len == BATCH {
            self.drain();
        }
    }

    fn drain(&mut self) {
        let cells = &mut self.cells[..std::mem::take(&mut self.len)];
        cells.sort_unstable_by_key(|cell| cell.0);
        for &mut (least, bodies) in cells {
            if least > self.range {
                break;
            }
            self.range = (self.visit)(bodies);
        }
    }
}

/// No more than the length of an offset, and within 8% of it.
#[inline(always)]
fn underrated(x: i64, y: i64) -> Fx {
    Fx::saturating(x.max(y).max(((x + y) * 181) >> 8))
}

impl Space {
    /// Calls `visit` with runs of bodies that hold every plain disc of these owners within a range of a
    /// point. It returns the range that is still of interest, which may only fall.
    #[inline(always)]
    pub fn nearest_first<'a>(
        &'a self,
        tiers: impl Iterator<Item = Range<usize>>,
        owners: u32,
        point: Vec2,
        range: Fx,
        visit: impl FnMut(&'a [Body]) -> Fx,
    ) {
        let mut waiting = Waiting {
            cells: [(Fx::ZERO, &[]); BATCH],
            len: 0,
            range,
            visit,
        };
        let tiers = tiers.flat_map(|tiers| &self.tiers[tiers]);
        for tier in tiers.filter(|tier| tier.regions > 0) {
            let area = Rect::around(point, range + tier.reach + Fx::STEP);
            let regions = tier.regions_in(area).map(|number| &self.regions[number]);
            for region in regions.filter(|region| region.owners & owners != 0) {
                let cells = &region.arena.cells;
                let bodies = &region.arena.bodies;
                let mut occupied = region.occupied & tier.layout.plain_grids();
                while occupied != 0 {
                    let grid = &tier.layout.grids[occupied.trailing_zeros() as usize];
                    occupied &= occupied - 1;
                    let margin = grid.radius.min(tier.reach) + Fx::STEP;
                    let (columns, rows) =
                        grid.lines_in(region.origin, Rect::around(point, range + margin));
                    for row in rows {
                        let down = grid.gap_to(row, point.y - region.origin.y);
                        for column in columns.clone() {
                            let cell = cells[grid.cell(column, row)];
                            if cell.owners & owners != 0 {
                                let across = grid.gap_to(column, point.x - region.origin.x);
                                waiting
                                    .add(underrated(across, down) - margin, &bodies[cell.slots()]);
                            }
                        }
                    }
                }
                if region.misfiled {
                    waiting.add(Fx::ZERO, &bodies[cells[tier.layout.cells].slots()]);
                }
            }
        }
        waiting.drain();
    }
}
