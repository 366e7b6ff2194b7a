//! One sector's tiles as a unit finds them: which are passable, and how slow each is to cross.

use std::sync::Arc;

use super::eikonal::{Bits, Ground, SIDE, TILE};
use super::gaps::GapTile;
use super::graph::Tile;
use crate::{Fx, State, limits};

const LEAST_WEIGHT: u16 = (TILE / limits::FASTEST_TERRAIN) as u16;
/// The least weight of a tile that standing units bar. It is that of a gap which is a little too
/// narrow, so that a unit with no other way goes where it may squeeze through.
pub(crate) const BARRED: u32 = 250 * TILE;
/// The weight of a tile where they leave no such gap. Two of them fit 16 bits.
pub(super) const SEALED: u32 = 500 * TILE;

const _: () = assert!(TILE * limits::SLOWEST_TERRAIN * 3 / 2 < BARRED);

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
    /// The passable tiles that are in gaps, sorted.
    gaps: Option<Arc<[GapTile]>>,
    /// The rows of a bit for each tile on which a unit would touch one that stands.
    taken: Option<Arc<[u32]>>,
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
            gaps: None,
            taken: None,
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

    /// The same tiles with other weights.
    pub fn reweighted(&self, weight_of: impl Fn(Tile) -> u16) -> Self {
        Self {
            gaps: self.gaps.clone(),
            ..Self::weighted(self.open, weight_of)
        }
    }

    /// Opens the tiles of some gaps. They are half as dear again as `weight_of` says, so that no
    /// straight line counts as the quickest way through one.
    pub fn with_gaps(open: Bits, gaps: Vec<GapTile>, weight_of: impl Fn(Tile) -> u16) -> Self {
        let whole = Self::plain(open);
        let mut open = open;
        for &GapTile { tile: (x, y), .. } in &gaps {
            open[usize::from(y)] |= 1 << x;
        }
        let weight_of = |tile| weight_of(tile) * (3 - u16::from(whole.is_open(tile))) / 2;
        Self {
            gaps: (!gaps.is_empty()).then(|| gaps.into()),
            ..Self::weighted(open, weight_of)
        }
    }

    pub fn with_taken(self, taken: Bits) -> Self {
        Self {
            taken: (taken != Bits::default()).then(|| taken.into()),
            ..self
        }
    }

    /// Whether some tile is quicker than plain ground.
    pub fn is_quick(&self) -> bool {
        u32::from(self.least) < TILE
    }

    /// The point at which a unit passes a tile, if that is in a gap.
    #[inline]
    pub fn gap_point(&self, (x, y): Tile) -> Option<(u8, u8)> {
        let gaps = self.gaps.as_deref()?;
        let index = gaps.binary_search_by_key(&(x as u8, y as u8), |it| it.tile);
        Some(gaps[index.ok()?].point)
    }

    #[inline]
    pub fn is_taken(&self, (x, y): Tile) -> bool {
        let taken = self.taken.as_deref();
        taken.is_some_and(|rows| (rows[y as usize] >> x) & 1 == 1)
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

    /// The greatest weight below a bound.
    pub fn most_below(&self, bound: u32) -> u32 {
        let weights = self.weights().map(u32::from);
        weights.filter(|&it| it < bound).fold(0, u32::max)
    }

    /// The memory that it points to.
    pub fn bytes(&self) -> u64 {
        let mixed = self.mixed.as_deref().map_or(0, size_of_val);
        let gaps = self.gaps.as_deref().map_or(0, size_of_val);
        (mixed + gaps + self.taken.as_deref().map_or(0, size_of_val)) as u64
    }

    /// The tiles as the solver reads them.
    pub fn ground(&self) -> Ground {
        match &self.mixed {
            Some(weights) => Ground::new(&self.open, |index| weights[index].into()),
            None => Ground::new(&self.open, |_| self.least.into()),
        }
    }

    /// Whether some map could have given it.
    pub fn is_sound(&self) -> bool {
        self.mixed.as_ref().is_none_or(|it| it.len() == SIDE * SIDE)
            && self.taken.as_ref().is_none_or(|it| it.len() == SIDE)
            && self
                .weights()
                .all(|weight| (LEAST_WEIGHT..=SEALED as u16).contains(&weight))
    }
}
