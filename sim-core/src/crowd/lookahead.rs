//! Fetches the next region's memory a little at a time, while the scan of this one keeps the processor busy.

use std::cmp::Ordering;
use std::ops::Range;

use super::Scene;
use crate::Fx;
use crate::space::Region;

/// The bytes that each candidate of the scan fetches: half a line of the cache. Many at once would stall it.
pub(super) const STRIDE: usize = 32;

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
        let space = scene.space;
        let region = &scene.space.regions[number];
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

    /// From where a batch of so many candidates is to fetch.
    #[inline(always)]
    pub fn take(&mut self, candidates: usize) -> usize {
        let Some(span) = self.spans.last_mut() else {
            // With nothing left, it fetches what is near already.
            return std::ptr::from_ref(self).addr();
        };
        let start = span.start;
        span.start = start.saturating_add(candidates * STRIDE);
        if span.start >= span.end {
            self.spans.pop();
        }
        start
    }
}
