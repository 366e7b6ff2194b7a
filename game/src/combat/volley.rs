//! The shots of one tick. Of those that a player aims at one target, only so many are fired as it
//! takes to kill it.

use phalanx_sim::{Body, Commands, Context, Entity, PlayerId, Store};

use super::shot::{Shot, aimed_at};
use super::splash::Splashes;
use super::targeting::Aim;
use crate::events::Fired;
use crate::roll::Roll;
use crate::{Fighter, Projectile};

/// The damage that is on its way to each target from each player, sorted by those.
pub(super) struct Incoming(Vec<((Entity, PlayerId), u32)>);

impl Incoming {
    pub fn of(context: &Context<'_>) -> Self {
        let projectiles = context.read::<Projectile>();
        let threats = projectiles.iter().filter_map(|(_, it)| it.threat(context));
        let mut all = Vec::from_iter(threats);
        all.sort_unstable_by_key(|it| it.0);
        all.dedup_by(|next, sum| {
            let is_same = next.0 == sum.0;
            sum.1 = sum.1.saturating_add(if is_same { next.1 } else { 0 });
            is_same
        });
        Self(all)
    }

    pub fn on(&self, target: Entity, from: PlayerId) -> u32 {
        let found = self.0.binary_search_by_key(&(target, from), |it| it.0);
        found.map_or(0, |index| self.0[index].1)
    }
}

/// A shot that a unit is about to fire.
struct Aimed {
    fired: Fired,
    shot: Shot,
    damage: u32,
    is_instant: bool,
    /// What it takes to kill the target.
    health: u32,
}

#[derive(Default)]
pub(super) struct Volley(Roll<Aimed>);

impl Volley {
    pub fn add(&self, aim: &Aim<'_>, target: &Body) {
        let aimed = Aimed {
            fired: Fired {
                unit: aim.body.entity(),
                target: target.entity(),
                from: aim.body.position(),
                to: aimed_at(aim, target),
            },
            shot: Shot::new(aim.rules, aim.arms, aim.body, target),
            damage: aim.arms.weapon.damage,
            is_instant: aim.arms.flight.is_none(),
            health: aim.health_to_take(target),
        };
        self.0.add(aimed);
    }

    /// Fires the shots that are needed. The other units look for another target in the next tick.
    pub fn fire(
        self,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
        fighters: &mut Store<Fighter>,
    ) {
        let all = self
            .0
            .sorted_by_key(|it| (it.fired.target, it.shot.player, it.fired.unit));
        let splashes = Splashes::default();
        let pair = |it: &Aimed| (it.fired.target, it.shot.player);
        for at_one in all.chunk_by(|a, b| pair(a) == pair(b)) {
            let mut health = at_one[0].health.max(1);
            for aimed in at_one {
                let Fired {
                    unit, target, to, ..
                } = aimed.fired;
                if health > 0 {
                    health = health.saturating_sub(aimed.damage);
                    if aimed.is_instant {
                        aimed
                            .shot
                            .land(context, commands, &splashes, to, Some(target));
                    }
                    commands.emit(aimed.fired);
                } else if let Some(fighter) = fighters.get_mut(unit) {
                    fighter.ready = context.tick();
                    fighter.wake = context.tick().after(1);
                }
            }
        }
        splashes.emit(commands);
    }
}
