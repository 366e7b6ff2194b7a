//! Fetches the next region's memory a little at a time, while the scan of this one keeps the processor busy.

use std::ops::Range;

use super::kernel::Wide;
use crate::Body;

/// The bytes in a line of the cache.
const LINE: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Lookahead {
    /// Addresses, which are never read through.
    spans: Vec<Range<usize>>,
    lines: usize,
    /// How many lines each turn fetches.
    pace: usize,
}

impl Lookahead {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.lines = 0;
    }

    #[inline(always)]
    pub fn add(&mut self, bodies: &[Body]) {
        let Range { start, end } = bodies.as_ptr_range();
        self.lines += size_of_val(bodies).div_ceil(LINE);
        self.spans.push(start.addr()..end.addr());
    }

    /// Spreads the fetching over so many turns.
    pub fn plan(&mut self, turns: usize) {
        self.pace = self.lines / turns.max(1) + 1;
    }

    #[inline(always)]
    pub fn turn<W: Wide>(&mut self) {
        let mut left = self.pace;
        while let Some(span) = self.spans.last_mut() {
            while span.start < span.end {
                if left == 0 {
                    return;
                }
                W::prefetch(span.start);
                (span.start, left) = (span.start + LINE, left - 1);
            }
            self.spans.pop();
        }
    }
}
