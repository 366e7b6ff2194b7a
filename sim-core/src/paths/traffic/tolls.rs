//! What the units in one sector add to the cost of its tiles.

use std::sync::Arc;

use crate::paths::eikonal::{Bits, SIDE};
use crate::paths::graph::Tile;
use crate::paths::tiles::{BARRED, SEALED, Tiles};
use crate::setup::Map;
use crate::space::bytes_of;
use crate::walls::ring;
use crate::{Body, Fx, State, Vec2};

/// A tile on which a unit would touch one that stands is this many times as dear.
const TAKEN_FACTOR: u32 = 3;
/// The longest delay: a queue makes a tile up to 16 times as dear.
pub(super) const LONGEST_DELAY: u8 = 30;
/// The most standing units that a census heeds. Fewer fill a sector.
pub(super) const MOST_STANDING: usize = 2048;

/// Where a unit stands, and its radius.
pub(super) type Disc = (Vec2, Fx);

/// The result of a census.
#[derive(Clone, Debug, Default, PartialEq, Eq, State)]
pub(in crate::paths) struct Tolls {
    /// The tiles on which a unit would touch one that stands.
    pub(super) taken: Bits,
    /// Those of them that leave it too little room, and of those the ones that it can't squeeze through.
    pub(super) barred: Bits,
    pub(super) sealed: Bits,
    /// By tile, how much longer a queue makes it to cross, in halves of the usual time.
    pub(super) delays: Option<Arc<[u8]>>,
    /// The standing units of other teams. They are remembered while their places are out of sight.
    pub(super) strangers: Vec<Disc>,
}

pub(super) fn has(bits: &Bits, (x, y): Tile) -> bool {
    (bits[y as usize] >> x) & 1 == 1
}

impl Tolls {
    pub(super) fn has_standing(&self) -> bool {
        self.taken != Bits::default()
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.has_standing() && self.delays.is_none()
    }

    pub(super) fn costs_the_same(&self, other: &Self) -> bool {
        self.taken == other.taken
            && self.barred == other.barred
            && self.sealed == other.sealed
            && self.delays == other.delays
    }

    pub(super) fn delay(&self, (x, y): Tile) -> u8 {
        let delays = self.delays.as_ref();
        delays.map_or(0, |delays| delays[y as usize * SIDE + x as usize])
    }

    /// The directions of the neighbouring sectors, diagonal ones too, that a taken tile borders on.
    pub(super) fn taken_borders(&self) -> impl Iterator<Item = (i32, i32)> {
        let toward = |sign: i32| match sign {
            -1 => 1,
            0 => u32::MAX,
            _ => 1 << (SIDE - 1),
        };
        ring((0, 0), 1).filter(move |&(right, down)| {
            let mut rows = self.taken.iter().enumerate();
            rows.any(|(y, row)| (toward(down) >> y) & 1 == 1 && row & toward(right) != 0)
        })
    }

    /// A sector's tiles with these tolls on them.
    pub fn put_on(&self, tiles: &Tiles) -> Tiles {
        let weight_of = |tile| {
            let least = if has(&self.taken, tile) {
                2 * TAKEN_FACTOR
            } else {
                2
            };
            let halves = least.max(2 + u32::from(self.delay(tile)));
            if has(&self.sealed, tile) {
                SEALED as u16
            } else if has(&self.barred, tile) {
                BARRED as u16
            } else {
                (tiles.weight(tile) * halves / 2).min(BARRED - 1) as u16
            }
        };
        tiles.reweighted(weight_of).with_taken(self.taken)
    }

    pub(super) fn bytes(&self) -> u64 {
        let delays = self.delays.as_deref().map_or(0, size_of_val);
        (size_of::<Self>() + delays) as u64 + bytes_of(&self.strangers)
    }

    pub(super) fn is_sound(&self, map: &Map) -> bool {
        let is_unit = |&(at, radius): &Disc| {
            map.contains(at) && (Body::SMALLEST..=Body::LARGEST).contains(&radius)
        };
        let are_delays = |delays: &[u8]| {
            delays.len() == SIDE * SIDE && delays.iter().all(|&delay| delay <= LONGEST_DELAY)
        };
        self.delays.as_deref().is_none_or(are_delays)
            && self.strangers.len() <= MOST_STANDING
            && self.strangers.iter().all(is_unit)
    }
}
