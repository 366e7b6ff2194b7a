//! The rule: a unit heals once it has not been hit for five seconds.

use phalanx::game::events::Hit;
use phalanx::game::{Health, Rules, ticks};
use phalanx::prelude::*;

/// A field of a unit kind: the health that such a unit gets back in a second.
#[derive(Clone, State, Deserialize)]
#[serde(transparent)]
struct Healing(u32);

impl Field for Healing {
    const NAME: &'static str = "healing";
}

/// A component of each unit that can heal.
#[derive(Clone, State)]
struct Healer {
    /// The tick at which the unit next gets health back.
    next: Tick,
}

pub fn register(game: GameBuilder) -> GameBuilder {
    let heal = System::new("heal", Phase::Cleanup, heal)
        .writes::<Healer>()
        .writes::<Health>();
    game.field::<Healing>(Scope::Kind)
        .component::<Healer>("healer")
        .on_added::<Unit>(equip)
        .system_before("damage", heal)
}

/// A hook, which runs once for each new unit.
fn equip(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    if let Some(body) = context.body(unit)
        && context.kind_field::<Healing>(body.kind()).is_some()
    {
        commands.add(unit, (Healer { next: Tick(0) },));
    }
}

/// A system, which runs in every tick.
fn heal(context: &Context<'_>, _: &mut Commands<'_>) {
    let now = context.tick();
    let second = ticks(Fx::ONE, context.setup());
    let mut healers = context.write::<Healer>();
    for hit in context.events::<Hit>() {
        if let Some(healer) = healers.get_mut(hit.target) {
            healer.next = now.after(5 * second);
        }
    }

    let due: Vec<Entity> = healers
        .iter()
        .filter(|(_, healer)| healer.next <= now)
        .map(|(unit, _)| unit)
        .collect();
    let mut healths = context.write::<Health>();
    for unit in due {
        if let Some(healer) = healers.get_mut(unit)
            && let Some(Health(health)) = healths.get_mut(unit)
            && let Some(body) = context.body(unit)
            && let Some(Healing(gain)) = context.kind_field(body.kind())
            && let Some(stats) = Rules::of(context).kind(body.kind())
        {
            *health = health.saturating_add(*gain).min(stats.health);
            healer.next = now.after(second);
        }
    }
}
