//! What paths need to know of 32 × 32 tiles: their subsectors, their portals, and the costs between.

use super::eikonal::{Bits, Costs, FAR, SIDE, WIDE, at, solve, solve_all};
use super::graph::Tile;
use super::tiles::{BARRED, Tiles};
use crate::space::bytes_of;
use crate::{Kernel, State};

/// A wider opening gets several portals, because paths lean toward a portal's middle.
pub(super) const PORTAL_WIDTH: u32 = 16;
/// Where an opening has several terrains, each stretch of so many tiles gets a portal on its quickest.
const MIXED_PORTAL_WIDTH: usize = 8;

/// West, east, north and south. A side's opposite is `side ^ 1`.
pub(super) const SIDES: [(i32, i32); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

/// The cost to each border tile, by side.
pub(super) type Rim = [[u32; SIDE]; 4];

/// The tile so far along a side.
pub(super) fn border(side: usize, along: usize) -> Tile {
    let edge = if side % 2 == 1 { SIDE as i32 - 1 } else { 0 };
    let along = along as i32;
    if side < 2 {
        (edge, along)
    } else {
        (along, edge)
    }
}

/// The weight of each tile along a side, or 0 where it is not passable.
pub(super) fn border_weights(tiles: &Tiles, side: usize) -> [u16; SIDE] {
    std::array::from_fn(|along| {
        let tile = border(side, along);
        u16::from(tiles.is_open(tile)) * tiles.weight(tile) as u16
    })
}

/// The costs from one tile to the border.
pub(super) fn rim_from(tiles: &Tiles, tile: Tile) -> Rim {
    let mut costs = unsolved_from(tile);
    solve(&tiles.ground(), &mut costs);
    rim_of(&costs)
}

fn unsolved_from((x, y): Tile) -> Costs {
    let mut costs = [FAR; WIDE * WIDE];
    costs[at(x, y)] = 0;
    costs
}

fn rim_of(costs: &Costs) -> Rim {
    std::array::from_fn(|side| {
        std::array::from_fn(|along| {
            let (x, y) = border(side, along);
            costs[at(x, y)]
        })
    })
}

/// All that a sector follows from. Equal shapes share one.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(super) struct SectorShape {
    pub tiles: Tiles,
    /// By side, the neighbour's [`border_weights`].
    pub beyond: [[u16; SIDE]; 4],
}

/// An opening in a sector's border: its side, and the tile along that side that stands for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portal {
    pub side: usize,
    pub along: usize,
    /// The weight of the neighbour's tile.
    pub beyond: u32,
}

/// The tiles, portals and subsectors of one sector.
#[derive(Debug, Default)]
pub(super) struct Sector {
    pub tiles: Tiles,
    /// Whether every tile is passable.
    pub is_whole: bool,
    /// Whether standing units bar some tile, and the greatest weight of any other.
    pub is_barred: bool,
    pub most: u32,
    /// The portals by side, then along it. The neighbour has the same ones on its opposite side, in
    /// the same order.
    pub portals: Vec<Portal>,
    /// By side, its first portal; and then the number of portals.
    first_portals: [u8; 5],
    /// The costs from each portal to the border, without their lowest `shift` bits and rounded up.
    /// `u16::MAX` can't be reached.
    rims: Vec<[[u16; SIDE]; 4]>,
    shift: u32,
    /// The cost from portal `a` to portal `b` is at `a * portals.len() + b`.
    between: Vec<u32>,
    /// The number of subsectors, which are its connected parts.
    pub subsectors: u16,
    /// Each tile's subsector; empty if there is at most one.
    subsector_of: Vec<u16>,
}

impl Sector {
    pub fn new(shape: &SectorShape, kernel: Kernel) -> Self {
        let tiles = &shape.tiles;
        let (subsectors, labels) = label_subsectors(tiles.open);
        let mut sector = Self {
            tiles: tiles.clone(),
            is_whole: tiles.open == [u32::MAX; SIDE],
            is_barred: tiles.most_below(u32::MAX) >= BARRED,
            most: tiles.most_below(BARRED),
            subsectors,
            subsector_of: if subsectors > 1 {
                labels.into()
            } else {
                Vec::new()
            },
            ..Self::default()
        };
        for (side, beyond) in shape.beyond.iter().enumerate() {
            add_portals(
                &mut sector.portals,
                side,
                &border_weights(tiles, side),
                beyond,
            );
            sector.first_portals[side + 1] = sector.portals.len() as u8;
        }
        sector.measure(kernel);
        sector
    }

    /// Works out the costs from each portal.
    fn measure(&mut self, kernel: Kernel) {
        let portals = || self.portals.iter();
        let ground = &self.tiles.ground();
        let starts = portals().map(|it| border(it.side, it.along));
        let mut all = Vec::from_iter(starts.map(unsolved_from));
        solve_all(
            kernel,
            &mut Vec::from_iter(all.iter_mut().map(|costs| (ground, costs))),
        );
        let rims = Vec::from_iter(all.iter().map(rim_of));
        let costs = rims.as_flattened().as_flattened().iter();
        let dearest = costs.filter(|&&cost| cost < FAR).fold(0, |a, &b| a.max(b));
        while dearest.div_ceil(1 << self.shift) >= u32::from(u16::MAX) {
            self.shift += 1;
        }
        let packed = |cost: u32| u16::try_from(cost.div_ceil(1 << self.shift)).unwrap_or(u16::MAX);
        self.rims = Vec::from_iter(rims.iter().map(|rim| rim.map(|side| side.map(packed))));
        let from_each = self
            .rims
            .iter()
            .flat_map(|rim| portals().map(|to| self.unpacked(rim[to.side][to.along])));
        self.between = from_each.collect();
    }

    #[inline(always)]
    fn unpacked(&self, cost: u16) -> u32 {
        match cost {
            u16::MAX => FAR,
            cost => u32::from(cost) << self.shift,
        }
    }

    pub fn bytes(&self) -> u64 {
        let portals = bytes_of(&self.portals) + bytes_of(&self.rims) + bytes_of(&self.between);
        size_of::<Self>() as u64 + self.tiles.bytes() + portals + bytes_of(&self.subsector_of)
    }

    /// The costs from a portal to the tiles along a side.
    #[inline]
    pub fn costs_along(&self, portal: usize, side: usize) -> [u32; SIDE] {
        self.rims[portal][side].map(|cost| self.unpacked(cost))
    }

    /// The costs from a portal to each portal.
    #[inline]
    pub fn costs_from(&self, portal: usize) -> &[u32] {
        &self.between[portal * self.portals.len()..][..self.portals.len()]
    }

    /// The subsector of a passable tile.
    #[inline]
    pub fn subsector_at(&self, (x, y): Tile) -> u16 {
        self.subsector_of
            .get(y as usize * SIDE + x as usize)
            .map_or(0, |&subsector| subsector)
    }

    /// The indices of the portals on a side.
    #[inline(always)]
    pub fn portals_on(&self, side: usize) -> std::ops::Range<usize> {
        self.first_portals[side].into()..self.first_portals[side + 1].into()
    }
}

/// Both neighbours must find the same portals, so only the sum of their weights counts.
fn add_portals(portals: &mut Vec<Portal>, side: usize, own: &[u16; SIDE], beyond: &[u16; SIDE]) {
    let mut sums: [Option<u16>; SIDE] = std::array::from_fn(|along| {
        (own[along] != 0 && beyond[along] != 0).then_some(own[along] + beyond[along])
    });
    // Barred tiles part an opening as walls do, unless they are all of it.
    let is_barred = |along: usize| u32::from(own[along].max(beyond[along])) >= BARRED;
    let mut first = 0;
    for opening in sums.chunk_by_mut(|a, b| a.is_some() == b.is_some()) {
        let tiles = first..first + opening.len();
        first = tiles.end;
        if !tiles.clone().all(is_barred) {
            let barred = opening.iter_mut().zip(tiles).filter(|it| is_barred(it.1));
            barred.for_each(|(sum, _)| *sum = None);
        }
    }
    let mut start = 0;
    for opening in sums.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let width = opening.len();
        let is_even = opening.iter().all(|&sum| sum == opening[0]);
        let parts = match (opening[0], is_even) {
            (None, _) => 0,
            (_, true) => width.div_ceil(PORTAL_WIDTH as usize),
            (_, false) => width.div_ceil(MIXED_PORTAL_WIDTH),
        };
        for part in 0..parts {
            let middle = width * (2 * part + 1) / (2 * parts);
            let stretch = width * part / parts..width * (part + 1) / parts;
            let quickest = stretch.min_by_key(|&tile| (opening[tile], tile.abs_diff(middle)));
            let along = start + quickest.unwrap_or(middle);
            portals.push(Portal {
                side,
                along,
                beyond: beyond[along].into(),
            });
        }
        start += width;
    }
}

/// Flood fills, a row of bits at a time. `left` loses each subsector as it is labelled.
fn label_subsectors(mut left: Bits) -> (u16, [u16; SIDE * SIDE]) {
    let mut subsectors = 0;
    let mut subsector_of = [0; SIDE * SIDE];
    while let Some(first) = left.iter().position(|&row| row != 0) {
        let mut subsector = Bits::default();
        let mut before = Bits::default();
        subsector[first] = 1 << left[first].trailing_zeros();
        while subsector != before {
            before = subsector;
            for y in first..SIDE {
                let beside = subsector[y.saturating_sub(1)] | subsector[(y + 1).min(SIDE - 1)];
                subsector[y] |= (subsector[y] << 1 | subsector[y] >> 1 | beside) & left[y];
            }
        }
        for y in first..SIDE {
            left[y] &= !subsector[y];
            while subsector[y] != 0 {
                subsector_of[y * SIDE + subsector[y].trailing_zeros() as usize] = subsectors;
                subsector[y] &= subsector[y] - 1;
            }
        }
        subsectors += 1;
    }
    (subsectors, subsector_of)
}
