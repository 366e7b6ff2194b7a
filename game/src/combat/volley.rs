//! The shots of one tick. Of those that a player aims at one target, only so many are fired as it
//! takes to kill it.

use phalanx_sim::{Body, Commands, Context, Entity, PlayerId, Store};

use super::shot::{Shot, aimed_at};
use super::splash::Splashes;
use super::targeting::Aim;
use crate::events::Fired;
use crate::shared_list::SharedList;
use crate::{Fighter, Projectile};

/// The damage that is on its way to each target from each player.
pub(super) struct Incoming {
    /// Sorted by target and player.
    damage: Vec<((Entity, PlayerId), u32)>,
    /// A bit for each target, which others share. Most units are no target, and this tells so at once.
    targets: [u64; WORDS],
}

const WORDS: usize = 512;

fn word_and_bit(target: Entity) -> (usize, u64) {
    let index = target.id() as u32 as usize;
    (index / 64 % WORDS, 1 << (index % 64))
}

impl Incoming {
    pub fn of(context: &Context<'_>) -> Self {
        let projectiles = context.read::<Projectile>();
        let mut damage =
            Vec::from_iter(projectiles.iter().filter_map(|(_, it)| it.threat(context)));
        damage.sort_unstable_by_key(|it| it.0);
        damage.dedup_by(|next, sum| {
            let is_same = next.0 == sum.0;
            sum.1 = sum.1.saturating_add(if is_same { next.1 } else { 0 });
            is_same
        });
        let mut targets = [0; WORDS];
        for (word, bit) in damage.iter().map(|&((target, _), _)| word_and_bit(target)) {
            targets[word] |= bit;
        }
        Self { damage, targets }
    }

    pub fn on(&self, target: Entity, from: PlayerId) -> u32 {
        let (word, bit) = word_and_bit(target);
        if self.targets[word] & bit == 0 {
            return 0;
        }
        let found = self.damage.binary_search_by_key(&(target, from), |it| it.0);
        found.map_or(0, |index| self.damage[index].1)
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
pub(super) struct Volley(SharedList<Aimed>);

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
        let mut needed = Vec::with_capacity(all.len());
        for at_one in all.chunk_by(|a, b| pair(a) == pair(b)) {
            let mut health = at_one[0].health.max(1);
            for aimed in at_one {
                if health > 0 {
                    health = health.saturating_sub(aimed.damage);
                    needed.push(aimed);
                } else if let Some(fighter) = fighters.get_mut(aimed.fired.unit) {
                    fighter.ready = context.tick();
                    fighter.wake = context.tick().after(1);
                }
            }
        }
        commands.for_each_of(&needed, |commands, aimed| {
            let Aimed { fired, shot, .. } = aimed;
            if aimed.is_instant {
                shot.land(context, commands, &splashes, fired.to, Some(fired.target));
            }
            commands.emit(*fired);
        });
        splashes.emit(commands);
    }
}
