//! Health, and the one place where it is lost. All shots of a tick are fired before any of them counts.

use phalanx_sim::{Body, Commands, Context, Phase, State, System};

use super::alarm;
use crate::events::{Died, Hit};
use crate::{Accounts, Agenda, Fighter, Rules, Stance};

/// The health that a unit has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Health(pub u32);

pub(crate) fn system() -> System {
    System::new("damage", Phase::Cleanup, damage)
        .writes::<Health>()
        .writes::<Fighter>()
        .writes::<Accounts>()
        .reads::<Agenda>()
        .reads::<Stance>()
}

fn damage(context: &Context<'_>, commands: &mut Commands<'_>) {
    let hits = context.events::<Hit>();
    let mut healths = context.write::<Health>();
    // First, since a unit that flees may yet die of this tick's hits.
    alarm::raise(context, commands, &mut context.write::<Fighter>());
    let mut any_died = false;
    for hit in hits {
        let Some(Health(left @ 1..)) = healths.get_mut(hit.target) else {
            continue;
        };
        *left = left.saturating_sub(hit.damage);
        if *left == 0 {
            any_died = true;
            if let Some(body) = context.body(hit.target) {
                kill(commands, body);
            }
        }
    }
    if any_died {
        let is_fatal = |hit: &&Hit| healths.get(hit.target) == Some(&Health(0));
        credit(context, hits.iter().filter(is_fatal));
    }
}

/// Every enemy who hit a unit in its last tick scores its cost, so the order of the hits doesn't count.
fn credit<'a>(context: &Context<'_>, fatal: impl Iterator<Item = &'a Hit>) {
    let rules = Rules::of(context);
    let mut accounts = context.resource_mut::<Accounts>();
    let mut kills: Vec<_> = fatal.map(|hit| (hit.target, hit.player)).collect();
    kills.sort_unstable();
    kills.dedup();
    for (target, player) in kills {
        if let Some(account) = accounts.of_mut(player)
            && let Some(body) = context.body(target)
            && rules.is_enemy(player, body)
            && let Some(stats) = rules.kind(body.kind())
        {
            account.score = account.score.saturating_add(stats.cost.into());
        }
    }
}

pub(crate) fn kill(commands: &mut Commands<'_>, body: &Body) {
    commands.emit(Died {
        unit: body.entity(),
        player: body.player(),
        kind: body.kind(),
        at: body.position(),
    });
    commands.despawn(body.entity());
}
