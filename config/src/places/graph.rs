//! The ground as a graph of bounded size, for distances by walking.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, Vec2};

use super::pieces::{self, LARGEST_BLOCK, Piece};
use super::raster::Raster;
use super::{AMPLE_ROOM, WAY};

/// Blocks grow until there are no more than this, or until they are the largest: 69,000 at most.
const BLOCKS: i32 = 128 * 128;

/// The distance to what can't be reached.
pub(super) const FAR: u32 = u32::MAX;

/// Distances are in 64ths of a world unit, so that the longest maze fits 32 bits.
pub(super) const fn span(length: Fx) -> i64 {
    (length.to_bits() >> 10) as i64
}

/// A piece of one block.
pub(super) struct Node {
    pub at: Vec2,
    /// The distance to the nearest wall, up to [`AMPLE_ROOM`].
    pub room: Fx,
    pub block: u32,
}

/// The nodes are in the order of their blocks, row by row.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// For each node, its neighbours and how far they are.
    edges: Vec<Vec<(u32, u32)>>,
}

impl Graph {
    pub fn new(map: &Map) -> Self {
        let raster = Raster::new(map);
        let way = raster.pixels(WAY);
        let (width, height) = (raster.width - way + 1, raster.height - way + 1);
        let side = (1..LARGEST_BLOCK)
            .step_by(2)
            .find(|side| width * height <= BLOCKS * side * side)
            .unwrap_or(LARGEST_BLOCK);
        let columns = lines(width, side);

        let mut nodes = Vec::new();
        let mut blocks = Vec::new();
        for y in lines(height, side) {
            for &x in &columns {
                let pieces = pieces::cut(&raster, (x, y), side, way);
                let first = nodes.len();
                nodes.extend(pieces.iter().map(|piece| Node {
                    at: raster.middle(piece.corner, way),
                    room: raster.room(piece.corner, way, AMPLE_ROOM),
                    block: blocks.len() as u32,
                }));
                blocks.push((first, pieces));
            }
        }
        let edges = vec![Vec::new(); nodes.len()];
        let mut graph = Self { nodes, edges };
        graph.join_sides(&blocks, columns.len());
        graph.join_corners();
        graph
    }

    /// A block is the number of its first node, and its pieces.
    fn join_sides(&mut self, blocks: &[(usize, Vec<Piece>)], columns: usize) {
        let pieces = |block: usize| {
            let block = blocks.get(block).into_iter();
            block.flat_map(|(first, pieces)| (*first..).zip(pieces))
        };
        for block in 0..blocks.len() {
            for (node, piece) in pieces(block) {
                let has_right = (block + 1) % columns != 0;
                let right = pieces(block + 1)
                    .filter(|(_, other)| has_right && piece.right & other.left != 0);
                let below =
                    pieces(block + columns).filter(|(_, other)| piece.bottom & other.top != 0);
                for (other, _) in right.chain(below) {
                    self.join(node, other);
                    self.join(other, node);
                }
            }
        }
    }

    /// Joins two nodes diagonally where both ways around the corner are open.
    fn join_corners(&mut self) {
        let sides = self.edges.clone();
        let neighbours = |node: usize| sides[node].iter().map(|&(other, _)| other as usize);
        for node in 0..sides.len() {
            let block = self.nodes[node].block;
            let mut beyond = Vec::new();
            for side in neighbours(node) {
                let further = neighbours(side).filter(|&other| self.nodes[other].block != block);
                beyond.extend(further.map(|other| (other, self.nodes[side].block)));
            }
            beyond.sort_unstable();
            beyond.dedup();
            let corners = beyond.windows(2).filter(|pair| pair[0].0 == pair[1].0);
            corners.for_each(|pair| self.join(node, pair[0].0));
        }
    }

    fn join(&mut self, from: usize, to: usize) {
        let length = span(self.nodes[from].at.distance(self.nodes[to].at));
        self.edges[from].push((to as u32, length as u32));
    }

    /// The sets of nodes that can be reached from each other, each in ascending order.
    pub fn areas(&self) -> impl Iterator<Item = Vec<usize>> {
        let mut seen = vec![false; self.nodes.len()];
        (0..seen.len()).filter_map(move |first| {
            let mut area = Vec::new();
            let mut front = vec![first];
            while let Some(node) = front.pop() {
                if !std::mem::replace(&mut seen[node], true) {
                    area.push(node);
                    front.extend(self.edges[node].iter().map(|&(other, _)| other as usize));
                }
            }
            area.sort_unstable();
            (!area.is_empty()).then_some(area)
        })
    }

    /// The distance to every node.
    pub fn walk(&self, from: usize) -> Vec<u32> {
        let mut distances = vec![FAR; self.nodes.len()];
        distances[from] = 0;
        // The distance and the node share one word, which compares faster than a pair.
        let mut front = BinaryHeap::from([Reverse(from as u64)]);
        while let Some(Reverse(entry)) = front.pop() {
            let distance = (entry >> 32) as u32;
            let node = entry as u32 as usize;
            if distance > distances[node] {
                continue;
            }
            for &(other, length) in &self.edges[node] {
                let distance = distance.saturating_add(length);
                if distance < distances[other as usize] {
                    distances[other as usize] = distance;
                    front.push(Reverse(u64::from(distance) << 32 | u64::from(other)));
                }
            }
        }
        distances
    }

    /// The points after `from` on a shortest way to where `distances` were walked from.
    pub fn way(&self, from: usize, distances: &[u32]) -> impl Iterator<Item = Vec2> {
        let next = move |&node: &usize| {
            let edges = self.edges[node].iter();
            edges
                .map(|&(other, length)| (other as usize, length))
                .filter(|&(other, _)| distances[other] < distances[node])
                .min_by_key(|&(other, length)| distances[other].saturating_add(length))
                .map(|(other, _)| other)
        };
        std::iter::successors(next(&from), next).map(|node| self.nodes[node].at)
    }
}

/// Where the blocks begin along one axis. They overhang both ends alike, which keeps a map's symmetry.
fn lines(length: i32, side: i32) -> Vec<i32> {
    let least = (length.max(1) + side - 1) / side;
    let count = least + (least * side - length) % 2;
    let overhang = (count * side - length) / 2;
    (0..count).map(|line| line * side - overhang).collect()
}
