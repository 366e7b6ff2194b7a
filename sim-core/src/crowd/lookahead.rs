//! Fetches the next region's memory a little at a time, while the scan of this one keeps the processor busy.

use std::ops::Range;

use super::Scene;
use super::kernel::Wide;
use crate::space::{Region, Which};
use crate::{Body, Fx};

/// The bytes in a line of the cache.
const LINE: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Lookahead {
    /// Addresses, which are never read through. The last are fetched first.
    spans: Vec<Range<usize>>,
}

impl Lookahead {
    pub fn clear(&mut self) {
        self.spans.clear();
    }

    /// Lists what gathering a region will read, and that of the region to its left hasn't.
    #[inline(always)]
    pub fn add_region(&mut self, scene: &Scene<'_>, number: usize, margin: Fx) {
        let (space, region) = (scene.space, &scene.space.regions[number]);
        let area = region.area().grown(margin);
        for other in space.regions_in(region.tier, area) {
            let Region { origin, arena, .. } = &space.regions[other];
            if other == number {
                self.add(&arena.bodies);
            } else if origin.x >= region.origin.x {
                space.cells_of(
                    other,
                    Which::All,
                    |_| area,
                    |slots| self.add(&arena.bodies[slots]),
                );
            }
        }
    }

    #[inline(always)]
    pub fn add(&mut self, bodies: &[Body]) {
        let Range { start, end } = bodies.as_ptr_range();
        if start < end {
            self.spans.push(start.addr()..end.addr());
        }
    }

    /// Call it for each batch of the scan. That comes to about two lines and a half for a unit.
    #[inline(always)]
    pub fn turn<W: Wide>(&mut self) {
        let Some(span) = self.spans.last_mut() else {
            return;
        };
        for _ in 0..W::LANES / 2 + 2 {
            W::prefetch(span.start);
            span.start += LINE;
        }
        if span.start >= span.end {
            self.spans.pop();
        }
    }
}
