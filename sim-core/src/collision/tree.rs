//! A bounding-volume tree over the colliders that have outlines of their own.
//!
//! A grid has no good cell size for a knot of long and short shapes; halving at the median does.

use std::ops::Range;

use super::{Collidable, Collider, Outline};
use crate::setup::Filter;
use crate::{Body, Rect};

/// The most entries in a leaf.
const LEAF: usize = 6;

/// A body with its collider, as they were when the tree was built.
#[derive(Clone, Debug)]
pub(crate) struct TreeEntry {
    pub body: Body,
    pub collider: Collider,
    pub filter: Filter,
    pub bounds: Rect,
}

impl TreeEntry {
    pub fn object(&self) -> Collidable<'_> {
        Collidable {
            body: &self.body,
            outline: Outline::of(&self.body, &self.collider.shapes),
            filter: self.filter,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    pub entries: Vec<TreeEntry>,
    /// Each entry's bounds and index, in the order of the leaves.
    leaves: Vec<(Rect, u32)>,
    /// Node 1 is the root, and node `n` has the halves `2n` and `2n + 1`.
    nodes: Vec<Rect>,
}

impl Tree {
    pub fn build(&mut self) {
        self.leaves.clear();
        let bounds = self.entries.iter().map(|entry| entry.bounds);
        self.leaves.extend(bounds.zip(0..));
        let lowest_nodes = self.leaves.len().div_ceil(LEAF).next_power_of_two();
        self.nodes.resize(2 * lowest_nodes, Rect::EMPTY);
        split(&mut self.leaves, &mut self.nodes, 1);
    }

    /// Calls `each` with every entry whose bounds meet the area, in an order that must never show.
    #[inline]
    pub fn each<'a>(&'a self, area: Rect, each: &mut impl FnMut(&'a TreeEntry)) {
        if !self.leaves.is_empty() {
            self.descend(1, 0..self.leaves.len(), area, each);
        }
    }

    fn descend<'a>(
        &'a self,
        node: usize,
        leaves: Range<usize>,
        area: Rect,
        each: &mut impl FnMut(&'a TreeEntry),
    ) {
        if !self.nodes[node].meets(area) {
            return;
        }
        if leaves.len() <= LEAF {
            let met = self.leaves[leaves].iter().filter(|leaf| leaf.0.meets(area));
            met.for_each(|leaf| each(&self.entries[leaf.1 as usize]));
        } else {
            let middle = leaves.start + leaves.len() / 2;
            self.descend(2 * node, leaves.start..middle, area, each);
            self.descend(2 * node + 1, middle..leaves.end, area, each);
        }
    }
}

fn split(leaves: &mut [(Rect, u32)], nodes: &mut [Rect], node: usize) {
    let centre = |rect: Rect| rect.min / 2 + rect.max / 2;
    let mut bounds = Rect::EMPTY;
    let mut centres = Rect::EMPTY;
    for &(leaf, _) in leaves.iter() {
        bounds = bounds.union(leaf);
        centres = centres.union(Rect::point(centre(leaf)));
    }
    nodes[node] = bounds;
    if leaves.len() > LEAF {
        let middle = leaves.len() / 2;
        let size = centres.max - centres.min;
        let axis = usize::from(size.y > size.x);
        leaves.select_nth_unstable_by_key(middle, |leaf| {
            leaf.0.min.wide()[axis] + leaf.0.max.wide()[axis]
        });
        let (low, high) = leaves.split_at_mut(middle);
        split(low, nodes, 2 * node);
        split(high, nodes, 2 * node + 1);
    }
}
