//! The ability: a kind's field, an order, a cooldown and an event.

use phalanx::game::events::Hit;
use phalanx::game::{Rules, ticks};
use phalanx::prelude::*;

pub fn register(game: GameBuilder) -> GameBuilder {
    game.field::<Shockwave>(Scope::Kind)
        .component::<Recharging>("recharging")
        .event::<Shocked>("shocked")
        .order::<Shock>()
        .system_before(
            "damage",
            System::new("recharge", Phase::Cleanup, recharge).reads::<Recharging>(),
        )
}

/// A kind's `shockwave` field, which gives it the ability.
#[derive(Clone, State, Deserialize)]
#[serde(deny_unknown_fields)]
struct Shockwave {
    damage: u32,
    radius: Fx,
    /// How long the unit needs between two shockwaves, in seconds.
    cooldown: Fx,
}

impl Field for Shockwave {
    const NAME: &'static str = "shockwave";

    fn check(&self, _: &Setup) -> Result<(), String> {
        let fits = (Fx::ZERO..=Fx::int(32)).contains(&self.radius);
        fits.then_some(())
            .ok_or_else(|| "a shockwave's radius must be from 0 to 32".into())
    }
}

/// Marks a unit that can't use its shockwave yet. A deadline, unlike a countdown, needs no hashing
/// while it waits.
#[derive(Clone, State)]
struct Recharging {
    until: Tick,
}

/// Tells whoever draws the game that a unit has released a shockwave.
#[derive(Clone, State)]
pub struct Shocked {
    unit: Entity,
    radius: Fx,
}

/// The order to release a shockwave.
#[derive(Clone, State, Deserialize)]
pub struct Shock;

impl Order for Shock {
    const NAME: &'static str = "Shock";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let mut outcome = Err(OrderError::Refused(
            "none of the units has a shockwave ready".into(),
        ));
        for body in issued.units.iter().filter_map(|&unit| context.body(unit)) {
            let is_ready = !context.read::<Recharging>().contains(body.entity());
            if let Some(wave) = context
                .kind_field::<Shockwave>(body.kind())
                .filter(|_| is_ready)
            {
                release(context, commands, body, wave);
                outcome = Ok(());
            }
        }
        outcome
    }
}

/// The standard game's `damage` system does the rest: health, deaths and score.
fn release(context: &Context<'_>, commands: &mut Commands<'_>, body: &Body, wave: &Shockwave) {
    let unit = body.entity();
    let player = body.player();
    if let Some(side) = Rules::of(context).side(player) {
        let enemies = context.query().on(Layers::GROUND).of(&side.enemies);
        for enemy in &enemies.in_radius(body.position(), wave.radius) {
            commands.emit(Hit::new(enemy.entity(), wave.damage, unit, player));
        }
    }
    let until = context.tick().after(ticks(wave.cooldown, context.setup()));
    commands.add(unit, (Recharging { until },));
    commands.emit(Shocked {
        unit,
        radius: wave.radius,
    });
}

/// It comes before `damage`, so that no command is for a unit that has just died.
fn recharge(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each(
        &context.read::<Recharging>(),
        |commands, unit, recharging| {
            if recharging.until <= context.tick().after(1) {
                commands.remove::<(Recharging,)>(unit);
            }
        },
    );
}
