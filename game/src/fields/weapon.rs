//! A kind's weapon.

use phalanx_sim::setup::{Field, Layers, Setup};
use phalanx_sim::{Fx, State};
use serde::Deserialize;

use super::{amount, up_to, within};
use crate::limits::{self, TARGETS};

/// `weapon`: how a kind shoots. Distances to a target are from outline to outline.
#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Weapon {
    /// The health that a direct hit takes.
    pub damage: u32,
    /// How far the weapon shoots.
    pub range: Fx,
    /// The time between two shots.
    pub cooldown: Fx,
    /// The layers that the weapon can shoot at.
    #[serde(default = "usual_targets")]
    pub targets: Vec<Target>,
    /// The weapon doesn't shoot at what is nearer than this.
    #[serde(default)]
    pub min_range: Fx,
    /// How near an enemy must be for the unit to go for it: by default the range plus 4.
    /// Less than the range counts as the range.
    #[serde(default)]
    pub aggro: Option<Fx>,
    /// How far from where it began a unit chases without an order.
    #[serde(default = "usual_leash")]
    pub leash: Fx,
    /// The projectile's speed in world units a second. Without it, a shot hits at once.
    #[serde(default)]
    pub speed: Option<Fx>,
    /// Whether shots fly over everything, and burst where they were aimed.
    #[serde(default)]
    pub lobbed: bool,
    /// How far from a burst others are hurt.
    #[serde(default)]
    pub splash: Fx,
    /// The share of the damage that is lost at the edge of the splash.
    #[serde(default = "usual_falloff")]
    pub falloff: Fx,
    /// Whether the splash hurts the shooter's own team.
    #[serde(default)]
    pub friendly_fire: bool,
}

/// A layer that a weapon can shoot at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[non_exhaustive]
pub enum Target {
    /// Ground units.
    Ground,
    /// Air units.
    Air,
    /// Static units.
    Building,
    /// Kinds whose category has one of these bits.
    Layers(Layers),
}

fn usual_targets() -> Vec<Target> {
    vec![Target::Ground, Target::Building]
}

fn usual_leash() -> Fx {
    Fx::int(16)
}

fn usual_falloff() -> Fx {
    Fx::ratio(3, 4)
}

impl Weapon {
    /// A weapon that hits ground units and buildings at once, with the usual aggro and leash.
    pub fn new(damage: u32, range: Fx, cooldown: Fx) -> Self {
        Self {
            damage,
            range,
            cooldown,
            targets: usual_targets(),
            min_range: Fx::ZERO,
            aggro: None,
            leash: usual_leash(),
            speed: None,
            lobbed: false,
            splash: Fx::ZERO,
            falloff: usual_falloff(),
            friendly_fire: false,
        }
    }

    /// The layers of all the weapon's targets.
    pub fn layers(&self) -> Layers {
        self.targets.iter().fold(Layers::NONE, |all, target| {
            all | match *target {
                Target::Ground => Layers::GROUND,
                Target::Air => Layers::AIR,
                Target::Building => Layers::BUILDING,
                Target::Layers(layers) => layers,
            }
        })
    }
}

impl Field for Weapon {
    const NAME: &'static str = "weapon";

    fn check(&self, _setup: &Setup) -> Result<(), String> {
        let range = self.range;
        let targets = self.targets.len();
        let aggro = self.aggro.unwrap_or_default();
        let fastest = Fx::int(limits::PROJECTILE_SPEED as i32);
        let speed = self.speed.unwrap_or(fastest);
        amount("the weapon's damage", self.damage)?;
        up_to("the weapon's range", range, limits::RANGE)?;
        up_to("the weapon's cooldown", self.cooldown, limits::SECONDS)?;
        within("the number of the weapon's targets", targets, 1, TARGETS)?;
        within("the weapon's min_range", self.min_range, Fx::ZERO, range)?;
        up_to("the weapon's aggro", aggro, limits::RANGE)?;
        up_to("the weapon's leash", self.leash, limits::RANGE)?;
        within("the weapon's speed", speed, Fx::ONE, fastest)?;
        up_to("the weapon's splash", self.splash, limits::SPLASH)?;
        up_to("the weapon's falloff", self.falloff, 1)
    }
}
