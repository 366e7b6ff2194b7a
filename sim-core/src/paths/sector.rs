//! What paths need to know of 32 × 32 tiles: their rooms, their portals, and the distances between.

use super::eikonal::{Bits, Costs, FAR, SIDE, WIDE, at, solve};
use crate::State;

/// A wider opening gets several portals, because paths lean toward a portal's middle.
const PORTAL_WIDTH: u32 = 16;

/// West, east, north and south. A side's opposite is `side ^ 1`.
pub(super) const SIDES: [(i32, i32); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

/// The cost to each border tile, by side. `u16::MAX` can't be reached.
pub(super) type Rim = [[u16; SIDE]; 4];

/// The tile so far along a side.
pub(super) fn border(side: usize, along: usize) -> (i32, i32) {
    let (edge, along) = (
        if side % 2 == 1 { SIDE as i32 - 1 } else { 0 },
        along as i32,
    );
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
pub(super) struct Shape {
    pub open: Bits,
    /// By side, the border tiles from which the neighbouring sector can be entered.
    pub crossings: [u32; 4],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Portal {
    pub side: usize,
    pub along: usize,
}

#[derive(Debug, Default)]
pub(super) struct Sector {
    /// By side, then along it. The neighbour has the same ones on its opposite side, in the same order.
    pub portals: Vec<Portal>,
    /// By portal.
    pub rims: Vec<Rim>,
    /// The cost from portal `a` to portal `b` is at `a * portals.len() + b`.
    pub between: Vec<u16>,
    /// The number of connected parts.
    pub rooms: u16,
    /// By tile; empty if there is at most one room.
    room_of: Vec<u16>,
}

impl Sector {
    pub fn new(shape: &Shape) -> Self {
        let portals: Vec<Portal> = (0..4)
            .flat_map(|side| portals_on(side, shape.crossings[side]))
            .collect();
        let rims: Vec<Rim> = portals
            .iter()
            .map(|p| rim_from(&shape.open, border(p.side, p.along)))
            .collect();
        let between = rims
            .iter()
            .flat_map(|rim| portals.iter().map(|to| rim[to.side][to.along]))
            .collect();
        let (rooms, room_of) = label_rooms(shape.open);
        Self {
            portals,
            rims,
            between,
            rooms,
            room_of: if rooms > 1 { room_of } else { Vec::new() },
        }
    }

    /// The room of a passable tile.
    #[inline]
    pub fn room_at(&self, (x, y): (i32, i32)) -> u32 {
        self.room_of
            .get(y as usize * SIDE + x as usize)
            .map_or(0, |&room| room.into())
    }

    /// The first portal that is on this side or a later one.
    pub fn first_on(&self, side: usize) -> usize {
        self.portals.partition_point(|portal| portal.side < side)
    }
}

fn portals_on(side: usize, mut crossings: u32) -> Vec<Portal> {
    let mut portals = Vec::new();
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
    portals
}

/// Flood fills. `left` loses each tile as it is labelled.
fn label_rooms(mut left: Bits) -> (u16, Vec<u16>) {
    let (mut rooms, mut room_of, mut stack) = (0, vec![0; SIDE * SIDE], Vec::new());
    while let Some(y) = left.iter().position(|&row| row != 0) {
        stack.push((left[y].trailing_zeros() as usize, y));
        while let Some((x, y)) = stack.pop() {
            if x < SIDE && y < SIDE && (left[y] >> x) & 1 == 1 {
                left[y] &= !(1 << x);
                room_of[y * SIDE + x] = rooms;
                stack.extend([
                    (x.wrapping_sub(1), y),
                    (x + 1, y),
                    (x, y.wrapping_sub(1)),
                    (x, y + 1),
                ]);
            }
        }
        rooms += 1;
    }
    (rooms, room_of)
}
