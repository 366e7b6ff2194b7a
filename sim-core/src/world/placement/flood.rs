//! The order in which a spawn fills ground that has walls or bodies on it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::paths::{FAR, TILE, Tile, arrive};

/// Yields cells by walking distance from a first one. Memory follows the cells reached.
pub(super) struct Flood {
    stride: i32,
    /// Blocks of 32 × 32 cells, with a border of one block.
    costs: Vec<Vec<u32>>,
    frontier: BinaryHeap<Reverse<(u32, Tile)>>,
}

impl Flood {
    pub fn new([width, height]: [u32; 2], first: Tile) -> Self {
        let stride = width / 32 + 3;
        let rows = height / 32 + 3;
        let costs = vec![Vec::new(); (stride * rows) as usize];
        let mut flood = Self {
            stride: stride as i32,
            costs,
            frontier: BinaryHeap::from([Reverse((TILE, first))]),
        };
        *flood.cost(first) = TILE;
        flood
    }

    fn cost(&mut self, (x, y): Tile) -> &mut u32 {
        let block = &mut self.costs[(((y >> 5) + 1) * self.stride + (x >> 5) + 1) as usize];
        block.resize(32 * 32, FAR);
        &mut block[((y & 31) * 32 + (x & 31)) as usize]
    }

    pub fn next(&mut self, is_walkable: impl Fn(Tile) -> bool) -> Option<Tile> {
        let tile = loop {
            let Reverse((cost, tile)) = self.frontier.pop()?;
            if cost == *self.cost(tile) {
                break tile;
            }
        };
        let around = |(x, y): Tile| [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)];
        for next in around(tile).into_iter().filter(|&next| is_walkable(next)) {
            let [left, right, up, down] = around(next).map(|tile| *self.cost(tile));
            let cost = arrive(left.min(right), up.min(down), TILE);
            if cost < *self.cost(next) {
                *self.cost(next) = cost;
                self.frontier.push(Reverse((cost, next)));
            }
        }
        Some(tile)
    }
}
