//! Lists of one word for each unit of a grid, which the kernels load and store by lanes.

use std::ops::{Deref, DerefMut};

use super::xy::Xy;
use crate::kernel::{MOST_LANES, Wide};

#[derive(Debug, Default)]
pub(super) struct Column(Vec<i32>);

impl Column {
    /// Makes room for so many, and for a last block's empty lanes. It only ever grows.
    #[inline(always)]
    pub fn fit(&mut self, len: usize) {
        if self.0.len() < len + MOST_LANES {
            self.0.resize(len + MOST_LANES, 0);
        }
    }

    /// Exactly the slice that [`fit`](Self::fit) makes room for. Columns of one length share a
    /// check of their bounds.
    #[inline(always)]
    pub fn fitted(&mut self, len: usize) -> &mut [i32] {
        self.fit(len);
        &mut self.0[..len + MOST_LANES]
    }

    #[inline(always)]
    pub fn zero(&mut self, len: usize) {
        self.fitted(len).fill(0);
    }

    #[inline(always)]
    pub fn get<W: Wide>(&self, first: usize) -> W {
        W::load(&self.0[first..first + W::LANES])
    }

    #[inline(always)]
    pub fn set<W: Wide>(&mut self, first: usize, lanes: W) {
        lanes.store(&mut self.0[first..first + W::LANES]);
    }
}

impl Xy<Column> {
    #[inline(always)]
    pub fn fit(&mut self, len: usize) {
        self.x.fit(len);
        self.y.fit(len);
    }

    #[inline(always)]
    pub fn get<W: Wide>(&self, first: usize) -> Xy<W> {
        Xy::new(self.x.get(first), self.y.get(first))
    }

    #[inline(always)]
    pub fn set<W: Wide>(&mut self, first: usize, lanes: Xy<W>) {
        self.x.set(first, lanes.x);
        self.y.set(first, lanes.y);
    }
}

impl Deref for Column {
    type Target = [i32];

    #[inline(always)]
    fn deref(&self) -> &[i32] {
        &self.0
    }
}

impl DerefMut for Column {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [i32] {
        &mut self.0
    }
}
