//! What all units of one kind share.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

use super::{Fields, LAND};
use crate::{Fx, State};

/// The size, speed and manners of a unit.
#[derive(Clone, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Kind {
    /// Its name in scenarios and dumps.
    pub name: String,
    /// The radius of its disc.
    pub radius: Fx,
    /// Its speed, in world units a second.
    pub speed: Fx,
    /// The most that a command may [make](crate::Commands::set_speed) its speed, if that is more
    /// than `speed`. Rules that look ahead rely on this bound.
    #[state(default)]
    pub top_speed: Option<Fx>,
    /// The speed that it gains in a second. Without this it is at full speed within a few ticks.
    #[state(default)]
    pub acceleration: Option<Fx>,
    /// The degrees that it turns in a second. With this it has a facing, and walks the way that it faces.
    #[state(default)]
    pub turn_rate: Option<Fx>,
    /// Its movement class, which decides the terrains that it can be on, and how fast it crosses them.
    #[state(default = LAND.to_owned())]
    pub moves: String,
    /// Whether it lets the units of its owner's team through. Only a static kind can.
    #[state(default)]
    pub gate: bool,
    /// Of two that overlap, the lighter gives way more.
    pub mass: Fx,
    /// Where it lives.
    pub domain: Domain,
    /// A hard unit pushes soft ones and is pushed only by those on hold.
    pub hard: bool,
    /// What it is and what it collides with, if not the usual for its domain.
    pub layers: Option<Filter>,
    /// How it keeps with its flockmates.
    pub flock: Flock,
    /// The game's own values.
    pub fields: Fields,
}

impl Kind {
    /// A soft ground unit of mass 1 that flocks within 5 world units.
    pub fn new(name: &str, radius: Fx, speed: Fx) -> Self {
        Self {
            name: name.into(),
            radius,
            speed,
            top_speed: None,
            acceleration: None,
            turn_rate: None,
            moves: LAND.into(),
            gate: false,
            mass: Fx::ONE,
            domain: Domain::Ground,
            hard: false,
            layers: None,
            flock: Flock::default(),
            fields: Fields::default(),
        }
    }

    /// Its own layers, or else its domain's.
    pub fn filter(&self) -> Filter {
        self.layers.unwrap_or(match self.domain {
            Domain::Ground => Filter::GROUND,
            Domain::Air => Filter::AIR,
            Domain::Static => Filter::BUILDING,
        })
    }
}

/// The separate parts of the spatial index. Ground and air units never push each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Domain {
    /// Walks or floats, and keeps to the terrains of its movement class.
    #[default]
    Ground,
    /// Flies over walls.
    Air,
    /// Never moves, and costs nothing per tick. It is hard, and paths avoid it.
    Static,
}

/// The boids rules. A unit's flockmates are the units that march to the same place for the same player.
/// A weight of 1 pulls as strongly as the unit's own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Flock {
    /// How far a unit heeds its flockmates. Zero turns flocking off.
    pub radius: Fx,
    /// The weight of the pull away from flockmates that are nearly touching.
    pub separation: Fx,
    /// The weight of the pull toward the flockmates' mean velocity.
    pub alignment: Fx,
    /// The weight of the pull toward the flockmates' centre, for each world unit of distance.
    pub cohesion: Fx,
}

impl Default for Flock {
    fn default() -> Self {
        Self {
            radius: Fx::int(5),
            separation: Fx::ratio(3, 10),
            alignment: Fx::ratio(1, 4),
            cohesion: Fx::ratio(1, 50),
        }
    }
}

/// A set of up to 32 layers. The lowest four bits have names; the rest are a game's to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layers(pub u32);

impl Layers {
    /// No layer.
    pub const NONE: Self = Self(0);
    /// Ground units.
    pub const GROUND: Self = Self(1);
    /// Air units.
    pub const AIR: Self = Self(2);
    /// Projectiles.
    pub const PROJECTILE: Self = Self(4);
    /// Buildings and obstacles.
    pub const BUILDING: Self = Self(8);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// Whether the two share a layer.
    #[inline(always)]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Layers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a thing is, and what it collides with. Two collide if each one's mask takes in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// What it is.
    pub category: Layers,
    /// What it collides with.
    pub mask: Layers,
}

impl Filter {
    /// Meets ground units, buildings and projectiles.
    pub const GROUND: Self = Self::of(
        Layers::GROUND,
        Layers::GROUND.0 | Layers::BUILDING.0 | Layers::PROJECTILE.0,
    );
    /// Meets air units and projectiles.
    pub const AIR: Self = Self::of(Layers::AIR, Layers::AIR.0 | Layers::PROJECTILE.0);
    /// Meets everything but other projectiles.
    pub const PROJECTILE: Self = Self::of(
        Layers::PROJECTILE,
        Layers::GROUND.0 | Layers::AIR.0 | Layers::BUILDING.0,
    );
    /// Meets ground units and projectiles.
    pub const BUILDING: Self = Self::of(Layers::BUILDING, Layers::GROUND.0 | Layers::PROJECTILE.0);

    const fn of(category: Layers, mask: u32) -> Self {
        let mask = Layers(mask);
        Self { category, mask }
    }

    /// Whether the two collide.
    #[inline(always)]
    pub const fn collides(self, other: Self) -> bool {
        self.mask.meets(other.category) & other.mask.meets(self.category)
    }
}
