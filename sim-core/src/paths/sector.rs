//! What paths need to know of 32 × 32 tiles: their subsectors, their portals, and the distances between.

use super::eikonal::{Bits, Costs, FAR, SIDE, WIDE, at, solve};
use crate::State;
use crate::space::bytes_of;

/// A wider opening gets several portals, because paths lean toward a portal's middle.
pub(super) const PORTAL_WIDTH: u32 = 16;

/// West, east, north and south. A side's opposite is `side ^ 1`.
pub(super) const SIDES: [(i32, i32); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

/// The cost to each border tile, by side. `u16::MAX` can't be reached.
pub(super) type Rim = [[u16; SIDE]; 4];

/// The tile so far along a side.
pub(super) fn border(side: usize, along: usize) -> (i32, i32) {
    let edge = if side % 2 == 1 { SIDE as i32 - 1 } else { 0 };
    let along = along as i32;
    if side < 2 {
        (edge, along)
    } else {
        (along, edge)
    }
}

/// The passable tiles along a side.
pub(super) fn border_bits(open: &Bits, side: usize) -> u32 {
    (0..SIDE).fold(0, |bits, along| {
        let (x, y) = border(side, along);
        bits | (((open[y as usize] >> x) & 1) << along)
    })
}

/// The costs from one tile to the border.
pub(super) fn rim_from(open: &Bits, (x, y): (i32, i32)) -> Rim {
    let mut costs: Costs = [FAR; WIDE * WIDE];
    costs[at(x, y)] = 0;
    solve(open, &mut costs);
    std::array::from_fn(|side| {
        std::array::from_fn(|along| {
            let (x, y) = border(side, along);
            u16::try_from(costs[at(x, y)]).unwrap_or(u16::MAX)
        })
    })
}

/// All that a sector follows from. Equal shapes share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub(super) struct SectorShape {
    pub open: Bits,
    /// By side, the border tiles from which the neighbouring sector can be entered.
    pub crossings: [u32; 4],
}

/// An opening in a sector's border: its side, and the tile along that side at its middle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portal {
    pub side: usize,
    pub along: usize,
}

/// The portals and subsectors of one sector.
#[derive(Clone, Debug, Default)]
pub(super) struct Sector {
    /// The portals by side, then along it. The neighbour has the same ones on its opposite side, in
    /// the same order.
    pub portals: Vec<Portal>,
    /// The costs from each portal to the border.
    pub rims: Vec<Rim>,
    /// The cost from portal `a` to portal `b` is at `a * portals.len() + b`.
    pub between: Vec<u16>,
    /// The number of subsectors, which are its connected parts.
    pub subsectors: u16,
    /// Each tile's subsector; empty if there is at most one.
    subsector_of: Vec<u16>,
}

impl Sector {
    pub fn bytes(&self) -> u64 {
        let portals = bytes_of(&self.portals) + bytes_of(&self.rims) + bytes_of(&self.between);
        size_of::<Self>() as u64 + portals + bytes_of(&self.subsector_of)
    }

    pub fn rebuild(&mut self, shape: &SectorShape) {
        self.portals.clear();
        (0..4).for_each(|side| add_portals(&mut self.portals, side, shape.crossings[side]));
        let portals = || self.portals.iter();
        self.rims.clear();
        self.rims
            .extend(portals().map(|it| rim_from(&shape.open, border(it.side, it.along))));
        self.between.clear();
        let rims = self.rims.iter();
        self.between
            .extend(rims.flat_map(|rim| portals().map(|to| rim[to.side][to.along])));
        let (subsectors, labels) = label_subsectors(shape.open);
        self.subsectors = subsectors;
        self.subsector_of.clear();
        if subsectors > 1 {
            self.subsector_of.extend_from_slice(&labels);
        }
    }

    /// The subsector of a passable tile.
    #[inline]
    pub fn subsector_at(&self, (x, y): (i32, i32)) -> u16 {
        self.subsector_of
            .get(y as usize * SIDE + x as usize)
            .map_or(0, |&subsector| subsector)
    }

    /// The first portal that is on this side or a later one.
    pub fn first_on(&self, side: usize) -> usize {
        self.portals.partition_point(|portal| portal.side < side)
    }
}

fn add_portals(portals: &mut Vec<Portal>, side: usize, mut crossings: u32) {
    while crossings != 0 {
        let start = crossings.trailing_zeros();
        let width = (crossings >> start).trailing_ones();
        let parts = width.div_ceil(PORTAL_WIDTH);
        let middles = (0..parts).map(|part| start + width * (2 * part + 1) / (2 * parts));
        portals.extend(middles.map(|along| Portal {
            side,
            along: along as usize,
        }));
        crossings &= !((u32::MAX >> (32 - width)) << start);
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
