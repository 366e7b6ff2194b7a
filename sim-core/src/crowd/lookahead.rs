//! Fetches the next region's memory a little at a time, while the scan of this one keeps the processor busy.

use std::cmp::Ordering;
use std::ops::Range;

use super::Scene;
use super::kernel::Wide;
use crate::Fx;
use crate::space::Region;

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

    /// Lists about what gathering a region will read, and that of the one before it hasn't.
    #[inline(always)]
    pub fn add_region(&mut self, scene: &Scene<'_>, before: &Region, number: usize, margin: Fx) {
        let (space, region) = (scene.space, &scene.space.regions[number]);
        let known = before.area().grown(margin);
        for other in space.regions_in(region.tier, region.area().grown(margin)) {
            let other = &space.regions[other];
            if other.area().meets(known) {
                continue;
            }
            // Asking the cells which bodies are near would wait for them. An eighth is usual.
            let bodies = &other.arena.bodies[..];
            let edge = bodies.len() / 8;
            self.add(match other.origin.y.cmp(&region.origin.y) {
                Ordering::Less => &bodies[bodies.len() - edge..],
                Ordering::Equal => bodies,
                Ordering::Greater => &bodies[..edge],
            });
            self.add(&other.arena.cells);
        }
    }

    #[inline(always)]
    pub fn add<T>(&mut self, items: &[T]) {
        let Range { start, end } = items.as_ptr_range();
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
