//! A map's terrains, as tables that a tick can look up.

use crate::Fx;
use crate::setup::terrain::classes_of;
use crate::setup::{MovementClass, Terrain};

/// The greatest difference in height that a unit walks up or down.
pub(crate) const CLIMB: i16 = 1;

/// A set of wall layers. Each movement class has one, and the shots' comes after those.
pub(crate) type WallLayers = u32;

const _: () = assert!(crate::limits::MOVEMENT_CLASSES + 1 < WallLayers::BITS as usize);

/// What follows from a checked list of terrains. Each table has an entry for every byte.
#[derive(Debug)]
pub(crate) struct Palette {
    pub terrains: Vec<Terrain>,
    pub classes: Vec<String>,
    /// By class and terrain. It is 1 where the class can't enter, so that a stranded unit can leave.
    factors: Vec<[Fx; 256]>,
    /// The layers on which a terrain is a wall.
    closed: [WallLayers; 256],
    pub heights: [i16; 256],
    /// A terrain hides what is behind it from whoever stands lower than this.
    pub screens: [i16; 256],
}

impl Palette {
    pub fn new(terrains: Vec<Terrain>) -> Self {
        let classes = classes_of(&terrains);
        let mut factors = vec![[Fx::ONE; 256]; classes.len()];
        let mut closed = [0; 256];
        let mut heights = [0; 256];
        let mut screens = [0; 256];
        for (id, terrain) in terrains.iter().enumerate() {
            for (layer, class) in classes.iter().enumerate() {
                match terrain.speed.get(class) {
                    Some(&factor) => factors[layer][id] = factor,
                    None => closed[id] |= 1 << layer,
                }
            }
            closed[id] |= WallLayers::from(terrain.blocks_shots) << classes.len();
            heights[id] = terrain.height.into();
            screens[id] = if terrain.blocks_sight {
                i16::MAX
            } else {
                heights[id]
            };
        }
        Self {
            terrains,
            classes,
            factors,
            closed,
            heights,
            screens,
        }
    }

    /// The layer of the walls that stop shots. It is the last.
    pub fn shot_layer(&self) -> usize {
        self.classes.len()
    }

    #[inline(always)]
    pub fn factors(&self, class: MovementClass) -> &[Fx; 256] {
        &self.factors[usize::from(class.0)]
    }

    #[inline(always)]
    pub fn closed(&self, terrain: u8) -> WallLayers {
        self.closed[usize::from(terrain)]
    }

    /// The layers on which a tile is a cliff because of one beside it. A drop counts only for the
    /// classes that could go down it, so a rock on a plateau has no cliffs around it.
    #[inline]
    pub fn cliff(&self, terrain: u8, beside: u8) -> WallLayers {
        let drop = self.heights[usize::from(terrain)] - self.heights[usize::from(beside)];
        if drop > CLIMB {
            !self.closed(beside) & ((1 << self.classes.len()) - 1)
        } else {
            0
        }
    }
}

/// What a map's tiles may hold. It only ever grows, so it may serve to skip work and for nothing else.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Variety {
    used: [u64; 4],
    /// The layers that may have a wall.
    pub walls: WallLayers,
    /// The layers that may have a tile which is no wall.
    pub floors: WallLayers,
    /// The classes whose speed may be other than their own.
    pub factors: WallLayers,
    pub has_heights: bool,
    pub has_screens: bool,
}

impl Variety {
    #[inline]
    pub fn note(&mut self, palette: &Palette, terrain: u8) {
        if !self.has(terrain) {
            self.add(palette, terrain);
        }
    }

    #[inline]
    pub fn has(&self, terrain: u8) -> bool {
        self.used[usize::from(terrain / 64)] >> (terrain % 64) & 1 == 1
    }

    fn add(&mut self, palette: &Palette, terrain: u8) {
        let id = usize::from(terrain);
        for other in 0..=u8::MAX {
            if self.has(other) {
                self.walls |= palette.cliff(terrain, other) | palette.cliff(other, terrain);
                self.has_heights |= palette.heights[id] != palette.heights[usize::from(other)];
            }
        }
        self.used[id / 64] |= 1 << (id % 64);
        self.walls |= palette.closed(terrain);
        self.floors |= !palette.closed(terrain);
        for (class, factors) in palette.factors.iter().enumerate() {
            self.factors |= WallLayers::from(factors[id] != Fx::ONE) << class;
        }
        self.has_screens |= self.has_heights || palette.terrains[id].blocks_sight;
    }
}
