//! What happens in a tick, for whoever draws the game, and for the systems that come later in it.

use phalanx_sim::{Entity, Fx, GameBuilder, KindId, PlayerId, State, Vec2};

use crate::TeamId;

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.event::<Fired>("fired")
        .event::<Burst>("burst")
        .event::<Hit>("hit")
        .event::<Died>("died")
        .event::<Built>("built")
        .event::<Abandoned>("abandoned")
        .event::<Captured>("captured")
        .event::<Resigned>("resigned")
        .event::<Eliminated>("eliminated")
}

/// A unit fired its weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Fired {
    /// The unit.
    pub unit: Entity,
    /// What it aimed at.
    pub target: Entity,
    /// Where it stood.
    pub from: Vec2,
    /// Where the shot is bound for.
    pub to: Vec2,
}

/// A projectile ended, or a shot with splash arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Burst {
    /// Where.
    pub at: Vec2,
    /// The radius of its splash.
    pub splash: Fx,
}

/// A unit was hit. Emit one before the Cleanup phase to deal damage of your own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Hit {
    /// The unit that loses health.
    pub target: Entity,
    /// How much.
    pub damage: u32,
    /// The unit that dealt it, which may be dead by now.
    pub by: Entity,
    /// That unit's owner.
    pub player: PlayerId,
}

impl Hit {
    /// Damage to a target, from a player's unit.
    pub fn new(target: Entity, damage: u32, by: Entity, player: PlayerId) -> Self {
        Self {
            target,
            damage,
            by,
            player,
        }
    }
}

/// A unit lost its last health, or its player went out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Died {
    /// The unit, which is gone at the end of the tick.
    pub unit: Entity,
    /// Its owner.
    pub player: PlayerId,
    /// Its kind.
    pub kind: KindId,
    /// Where it stood.
    pub at: Vec2,
}

/// A unit left its factory, or a building was finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Built {
    /// The new unit.
    pub unit: Entity,
    /// Its owner.
    pub player: PlayerId,
    /// Its kind.
    pub kind: KindId,
    /// Where it stands.
    pub at: Vec2,
}

/// A builder gave up a site that it found taken or couldn't reach. Nothing was paid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Abandoned {
    /// The builder.
    pub unit: Entity,
    /// Its owner.
    pub player: PlayerId,
    /// What it was to build.
    pub kind: KindId,
    /// The site.
    pub at: Vec2,
}

/// A team took a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Captured {
    /// The zone's position among the scenario's.
    pub zone: u16,
    /// The team that holds it now.
    pub team: TeamId,
}

/// A player gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Resigned {
    /// Who.
    pub player: PlayerId,
}

/// A player went out, by resigning or by losing what the scenario asks it to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Eliminated {
    /// Who.
    pub player: PlayerId,
}
