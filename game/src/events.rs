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
    /// The unit that fired.
    pub unit: Entity,
    /// What the unit aimed at.
    pub target: Entity,
    /// Where the unit stood.
    pub from: Vec2,
    /// Where the shot is bound for.
    pub to: Vec2,
}

/// A projectile ended, or a shot with splash arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Burst {
    /// The centre of the burst.
    pub at: Vec2,
    /// The radius of the splash.
    pub splash: Fx,
}

/// A unit was hit. Emit one before the Cleanup phase to deal damage of your own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Hit {
    /// The unit that loses health.
    pub target: Entity,
    /// The health that it loses.
    pub damage: u32,
    /// The unit that dealt the damage, which may be dead by now.
    pub by: Entity,
    /// The attacker's owner.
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
    /// The unit's owner.
    pub player: PlayerId,
    /// The unit's kind.
    pub kind: KindId,
    /// Where the unit stood.
    pub at: Vec2,
}

/// A unit left its factory, or a building was finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Built {
    /// The new unit.
    pub unit: Entity,
    /// The unit's owner.
    pub player: PlayerId,
    /// The unit's kind.
    pub kind: KindId,
    /// Where the unit stands.
    pub at: Vec2,
}

/// A builder gave up a site that it found taken or couldn't reach. Nothing was paid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Abandoned {
    /// The builder.
    pub unit: Entity,
    /// The builder's owner.
    pub player: PlayerId,
    /// The kind that was to be built.
    pub kind: KindId,
    /// The site.
    pub at: Vec2,
}

/// A team took a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Captured {
    /// The zone's index among the scenario's zones.
    pub zone: u16,
    /// The team that holds the zone now.
    pub team: TeamId,
}

/// A player gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Resigned {
    /// The player who gave up.
    pub player: PlayerId,
}

/// A player went out, by resigning or by losing what the scenario asks it to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Eliminated {
    /// The player who is out.
    pub player: PlayerId,
}
