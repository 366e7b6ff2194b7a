//! One sector's tiles as a unit finds them: which are passable, and how slow each is to cross.

use std::sync::Arc;

use super::eikonal::{Bits, Costs, SIDE, TILE, solve};
use super::graph::Tile;
use crate::{Fx, State, limits};

const LEAST_WEIGHT: u16 = (TILE / limits::FASTEST_TERRAIN) as u16;
const MOST_WEIGHT: u16 = (TILE * limits::SLOWEST_TERRAIN) as u16;

/// The cost of crossing a tile on which speed is multiplied by a factor.
pub(crate) fn weight_for(factor: Fx) -> u16 {
    (((i64::from(TILE) << 16) + factor.wide() / 2) / factor.wide()) as u16
}

/// A tile's weight is the cost of crossing it, which is [`TILE`] at a unit's own speed.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(super) struct Tiles {
    pub open: Bits,
    /// The weight of every passable tile, unless they are `mixed`. Then it is the least.
    pub least: u16,
    /// The weights, row by row, if they differ.
    mixed: Option<Arc<[u16]>>,
}

impl Default for Tiles {
    fn default() -> Self {
        Self::plain([0; SIDE])
    }
}

impl Tiles {
    /// Tiles that are crossed at a unit's own speed.
    pub fn plain(open: Bits) -> Self {
        Self {
            open,
            least: TILE as u16,
            mixed: None,
        }
    }

    /// `weight_of` is asked only for the passable tiles.
    pub fn weighted(open: Bits, weight_of: impl Fn(Tile) -> u16) -> Self {
        let mut tiles = Self::plain(open);
        let weights: [Option<u16>; SIDE * SIDE] = std::array::from_fn(|index| {
            let tile = ((index % SIDE) as i32, (index / SIDE) as i32);
            tiles.is_open(tile).then(|| weight_of(tile))
        });
        let least = weights.iter().flatten().copied().min();
        tiles.least = least.unwrap_or(tiles.least);
        if weights.iter().flatten().any(|&it| it != tiles.least) {
            tiles.mixed = Some(weights.map(|it| it.unwrap_or(tiles.least)).into());
        }
        tiles
    }

    #[inline(always)]
    pub fn is_open(&self, (x, y): Tile) -> bool {
        (self.open[y as usize] >> x) & 1 == 1
    }

    #[inline(always)]
    pub fn weight(&self, (x, y): Tile) -> u32 {
        match &self.mixed {
            Some(weights) => weights[y as usize * SIDE + x as usize].into(),
            None => self.least.into(),
        }
    }

    /// Whether all passable tiles have this weight.
    #[inline(always)]
    pub fn all_weigh(&self, weight: u32) -> bool {
        self.mixed.is_none() && u32::from(self.least) == weight
    }

    fn weights(&self) -> impl Iterator<Item = u16> {
        let mixed = self.mixed.as_deref().unwrap_or_default();
        mixed.iter().copied().chain([self.least])
    }

    pub fn most(&self) -> u32 {
        self.weights().fold(0, u16::max).into()
    }

    /// The memory that it points to.
    pub fn bytes(&self) -> u64 {
        self.mixed.as_deref().map_or(0, size_of_val) as u64
    }

    /// Lowers the costs of the passable tiles, from those that are set.
    pub fn solve(&self, costs: &mut Costs) {
        if self.all_weigh(TILE) {
            solve(&self.open, |_| TILE, costs);
        } else {
            solve(&self.open, |tile| self.weight(tile), costs);
        }
    }

    /// Whether some map could have given it.
    pub fn is_sound(&self) -> bool {
        self.mixed.as_ref().is_none_or(|it| it.len() == SIDE * SIDE)
            && self
                .weights()
                .all(|weight| (LEAST_WEIGHT..=MOST_WEIGHT).contains(&weight))
    }
}
