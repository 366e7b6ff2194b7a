//! A shot: how it is aimed, and whom it hurts where it ends.

use phalanx_sim::setup::Layers;
use phalanx_sim::{Body, Commands, Context, Entity, Fx, KindId, PlayerId, Players, State, Vec2};

use super::splash::Splashes;
use super::targeting::Aim;
use crate::Rules;
use crate::events::{Burst, Hit};
use crate::rules::Arms;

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

/// Whether a unit's shot at another passes above walls, obstacles and buildings.
pub(super) fn is_high(rules: &Rules, arms: &Arms, own: &Body, target: &Body) -> bool {
    arms.weapon.lobbed || rules.flies(own) || rules.flies(target)
}

/// Where a shot is bound for. A projectile is aimed ahead of a marching target.
pub(super) fn aimed_at(aim: &Aim<'_>, target: &Body) -> Vec2 {
    let Some(flight) = aim.arms.flight.filter(|_| target.is_marching()) else {
        return target.position();
    };
    let ahead = |aimed: Vec2| {
        let ticks = aim.body.position().distance(aimed).to_bits() / flight.to_bits().max(1);
        target.position() + (target.velocity() * ticks).at_most(aim.arms.weapon.range)
    };
    // The second round allows for the flight to the first guess being longer or shorter.
    aim.context.terrain().clamp(ahead(ahead(target.position())))
}

impl Shot {
    pub fn new(rules: &Rules, arms: &Arms, own: &Body, target: &Body) -> Self {
        let stats = rules.kind(target.kind());
        let mut exposed = stats.map_or(0, |stats| stats.layers.0);
        if !rules.flies(target) {
            exposed |= !Layers::AIR.0;
        }
        Self {
            by: own.entity(),
            player: own.player(),
            kind: own.kind(),
            layers: Layers(arms.layers.0 & exposed),
            high: is_high(rules, arms, own, target),
        }
    }

    /// Deals the shot's damage: in full to what it struck, and to all else less with the distance.
    pub fn land(
        &self,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
        splashes: &Splashes,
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
        let hit = |target, damage| Hit::new(target, damage, self.by, self.player);
        if let Some(target) = struck {
            commands.emit(hit(target, weapon.damage));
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
        let units = splashed.iter().filter(|it| it.kind() != KindId::OBSTACLE);
        splashes.add(units.filter_map(|other| {
            let distance = (other.position().distance(at) - other.radius()).clamp(Fx::ZERO, splash);
            let share = Fx::ONE - weapon.falloff * (distance / splash.max(Fx::STEP));
            let damage =
                ((u64::from(weapon.damage) * share.to_bits() as u64 + (1 << 15)) >> 16) as u32;
            (damage > 0).then(|| hit(other.entity(), damage))
        }));
    }
}
