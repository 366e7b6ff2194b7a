//! The connected area that is played on, and the spots in it that places are chosen from.

use std::cmp::Reverse;
use std::ops::Range;

use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, Vec2};

use super::graph::{Graph, span};
use super::{AMPLE_ROOM, START_ROOM};

/// An index into the spots of a [`Land`].
pub(super) type Spot = usize;

/// The distance by walking from one spot to each.
#[derive(Clone)]
pub(super) struct Distances(Vec<u32>);

impl Distances {
    pub fn to(&self, spot: Spot) -> i64 {
        i64::from(self.0[spot])
    }
}

pub(super) struct Land {
    pub graph: Graph,
    /// The node of each spot: the roomiest of its block. One at least has room for a start.
    pub nodes: Vec<usize>,
    /// The middle of the map, which may be in a wall.
    pub middle: Vec2,
}

impl Land {
    /// The area with the most room for starts, if any has some.
    pub fn new(map: &Map) -> Option<Self> {
        let graph = Graph::new(map);
        let room = |node: &usize| graph.nodes[*node].room;
        let roomy = |area: &[usize]| area.iter().filter(|node| room(node) >= START_ROOM).count();
        let areas = graph.areas().filter(|area| roomy(area) > 0);
        let area = areas.min_by_key(|area| Reverse(roomy(area)))?;
        let blocks = area.chunk_by(|&a, &b| graph.nodes[a].block == graph.nodes[b].block);
        let roomiest = |block: &[usize]| block.iter().copied().max_by_key(room);
        let nodes = blocks.filter_map(roomiest).collect();
        let middle = map.size() / 2;
        Some(Self {
            graph,
            nodes,
            middle,
        })
    }

    pub fn spots(&self) -> Range<Spot> {
        0..self.nodes.len()
    }

    pub fn at(&self, spot: Spot) -> Vec2 {
        self.graph.nodes[self.nodes[spot]].at
    }

    pub fn spot_at(&self, point: Vec2) -> Option<Spot> {
        self.spots().find(|&spot| self.at(spot) == point)
    }

    /// The equally roomy spot a half (2) or a quarter (4) of a turn clockwise around the middle.
    pub fn turned(&self, spot: Spot, parts: usize) -> Option<Spot> {
        let offset = self.at(spot) - self.middle;
        let offset = match parts {
            2 => -offset,
            _ => Vec2::new(-offset.y, offset.x),
        };
        let image = self.spot_at(self.middle + offset);
        image.filter(|&image| self.room(image) == self.room(spot))
    }

    pub fn room(&self, spot: Spot) -> Fx {
        self.graph.nodes[self.nodes[spot]].room
    }

    /// The part of `worth` that a spot loses by being cramped: none with ample room, and a third
    /// with half of that.
    pub fn loss(&self, spot: Spot, worth: i64) -> i64 {
        worth * span(AMPLE_ROOM - self.room(spot)) * 2 / (3 * span(AMPLE_ROOM))
    }

    pub fn walk(&self, from: Spot) -> Distances {
        let all = self.graph.walk(self.nodes[from]);
        Distances(self.nodes.iter().map(|&node| all[node]).collect())
    }
}
