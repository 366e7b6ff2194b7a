//! A shot: how it is aimed, and whom it hurts where it ends.

use phalanx_sim::setup::Layers;
use phalanx_sim::{Body, Commands, Context, Entity, Fx, KindId, PlayerId, Players, State, Vec2};

use super::targeting::Aim;
use crate::Rules;
use crate::events::{Burst, Fired, Hit};

/// Who fired a shot, and at what. It outlives the unit that fired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub(super) struct Shot {
    pub by: Entity,
    pub player: PlayerId,
    /// The kind whose weapon fired the shot.
    pub kind: KindId,
    /// What the shot can hurt: one at an aircraft hurts nothing on the ground, and the other way round.
    pub layers: Layers,
    /// Whether the shot passes above walls, obstacles and buildings.
    pub high: bool,
}

pub(super) fn fire(aim: &Aim<'_>, commands: &mut Commands<'_>, target: &Body) {
    let from = aim.body.position();
    let mut to = target.position();
    match aim.arms.flight {
        Some(flight) if target.is_marching() => {
            let ahead = |aimed: Vec2| {
                let ticks = from.distance(aimed).to_bits() / flight.to_bits().max(1);
                target.position() + (target.velocity() * ticks).at_most(aim.arms.weapon.range)
            };
            // The second round allows for the flight to the first guess being longer or shorter.
            to = aim.context.terrain().clamp(ahead(ahead(to)));
        }
        Some(_) => {}
        None => Shot::new(aim, target).land(aim.context, commands, to, Some(target.entity())),
    }
    commands.emit(Fired {
        unit: aim.body.entity(),
        target: target.entity(),
        from,
        to,
    });
}

impl Shot {
    pub fn new(aim: &Aim<'_>, target: &Body) -> Self {
        let stats = aim.rules.kind(target.kind());
        let mut exposed = stats.map_or(0, |stats| stats.layers.0);
        if !aim.rules.flies(target) {
            exposed |= !Layers::AIR.0;
        }
        Self {
            by: aim.body.entity(),
            player: aim.body.player(),
            kind: aim.body.kind(),
            layers: Layers(aim.arms.layers.0 & exposed),
            high: aim.is_high(target),
        }
    }

    /// Deals the shot's damage: in full to what it struck, and to all else less with the distance.
    pub fn land(
        &self,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
        at: Vec2,
        struck: Option<Entity>,
    ) {
        let rules = Rules::of(context);
        let Some((arms, side)) = rules.arms(self.kind).zip(rules.side(self.player)) else {
            return;
        };
        let weapon = &arms.weapon;
        let splash = weapon.splash;
        if arms.flight.is_some() || splash > Fx::ZERO {
            commands.emit(Burst { at, splash });
        }
        let mut hurt =
            |target, damage| commands.emit(Hit::new(target, damage, self.by, self.player));
        if let Some(target) = struck {
            hurt(target, weapon.damage);
        }
        // A lobbed shot strikes nothing on its way, so even without splash it hurts what it falls on.
        if splash == Fx::ZERO && (struck.is_some() || !weapon.lobbed) {
            return;
        }
        let owners = if weapon.friendly_fire {
            &Players::ALL
        } else {
            &side.enemies
        };
        let others = context.query().on(self.layers).of(owners);
        let others = others.except(struck.unwrap_or(Entity::NONE));
        let splashed = others.in_radius(at, splash);
        for other in splashed.iter().filter(|it| it.kind() != KindId::OBSTACLE) {
            let distance = (other.position().distance(at) - other.radius()).clamp(Fx::ZERO, splash);
            let share = Fx::ONE - weapon.falloff * (distance / splash.max(Fx::STEP));
            let damage =
                ((u64::from(weapon.damage) * share.to_bits() as u64 + (1 << 15)) >> 16) as u32;
            if damage > 0 {
                hurt(other.entity(), damage);
            }
        }
    }
}
