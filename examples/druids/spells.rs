//! The druids' four spells. Each is an order, and works on what lies around the units that get it.

use phalanx::game::Rules;
use phalanx::prelude::*;
use phalanx::sim::Found;

/// How far a spell reaches from its caster.
const REACH: Fx = Fx::int(8);
/// How long a slowed unit stays slow, in ticks.
pub const SLOW_TICKS: u32 = 90;
/// What a gust does to a unit of mass 1, in world units a second.
const GUST: Fx = Fx::int(24);

pub fn register(game: GameBuilder) -> GameBuilder {
    game.component::<Slowed>("slowed")
        .component::<Chill>("chill")
        .order::<Slow>()
        .order::<Gust>()
        .order::<Convert>()
        .order::<Fell>()
        .system(System::new("wear off", Phase::Early, wear_off).reads::<Slowed>())
        .system(System::new("thaw", Phase::Early, thaw).writes::<Chill>())
        .system(System::new("plant", Phase::Early, |_, _| {}).set_up(plant))
}

/// The seen, mobile enemies within reach of the first caster, and that caster.
fn victims<'a>(issued: Issued<'_>, context: &Context<'a>) -> Result<(Found, &'a Body), OrderError> {
    let rules = Rules::of(context);
    let caster = issued.units.first().and_then(|&unit| context.body(unit));
    let (caster, side) = caster
        .zip(rules.side(issued.player))
        .ok_or(OrderError::NoUnits)?;
    let is_victim = |body: &Body| rules.can_move(body) && context.sees(issued.player, body);
    let enemies = context.query().of(&side.enemies).matching(is_victim);
    Ok((enemies.in_radius(caster.position(), REACH), caster))
}

#[derive(Clone, State, Deserialize)]
pub struct Slow;

#[derive(Clone, State)]
pub struct Slowed {
    until: Tick,
}

/// What is left of a slowing. A bar needs a number that falls, which a deadline is not.
#[derive(Clone, State)]
pub struct Chill {
    ticks_left: u32,
}

impl Order for Slow {
    const NAME: &'static str = "Slow";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let (victims, _) = victims(issued, context)?;
        let until = context.tick().after(SLOW_TICKS);
        for victim in victims.iter() {
            let unit = victim.entity();
            if let Some(slowed) = context.write::<Slowed>().get_mut(unit) {
                slowed.until = until;
            } else {
                commands.set_speed(unit, Some(context.speed_of(victim) / 3));
                commands.add(unit, (Slowed { until },));
            }
            let ticks_left = SLOW_TICKS;
            match context.write::<Chill>().get_mut(unit) {
                Some(chill) => chill.ticks_left = ticks_left,
                None => commands.add(unit, (Chill { ticks_left },)),
            }
        }
        Ok(())
    }
}

fn wear_off(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each(&context.read::<Slowed>(), |commands, unit, slowed| {
        if slowed.until <= context.tick() {
            commands.set_speed(unit, None);
            commands.remove::<(Slowed,)>(unit);
        }
    });
}

fn thaw(context: &Context<'_>, commands: &mut Commands<'_>) {
    context.write::<Chill>().each_mut(|unit, chill| {
        chill.ticks_left -= 1;
        if chill.ticks_left == 0 {
            commands.remove::<(Chill,)>(unit);
        }
    });
}

#[derive(Clone, State, Deserialize)]
pub struct Gust;

impl Order for Gust {
    const NAME: &'static str = "Gust";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let (victims, caster) = victims(issued, context)?;
        for victim in victims.iter() {
            let away = victim.position() - caster.position();
            commands.impulse(victim.entity(), away.with_length(GUST));
        }
        Ok(())
    }
}

#[derive(Clone, State, Deserialize)]
pub struct Convert;

impl Order for Convert {
    const NAME: &'static str = "Convert";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let (victims, _) = victims(issued, context)?;
        for victim in victims.iter() {
            commands.set_owner(victim.entity(), issued.player);
        }
        Ok(())
    }
}

#[derive(Clone, State, Deserialize)]
pub struct Fell {
    pub at: Vec2,
}

impl Order for Fell {
    const NAME: &'static str = "Fell";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let is_near = |body: &Body| body.position().is_within(REACH, self.at);
        let mut casters = issued.units.iter().filter_map(|&unit| context.body(unit));
        if !casters.any(is_near) {
            return Err(OrderError::Refused("that is too far away".into()));
        }
        let map = context.terrain();
        if Some(map.terrain_at(self.at)) == map.terrain_named("forest") {
            commands.set_terrain(self.at, TerrainId::GROUND);
        }
        Ok(())
    }
}

/// A line of trees across the middle of the map, with a gap for the gate.
fn plant(context: &Context<'_>, commands: &mut Commands<'_>) {
    if let Some(forest) = context.terrain().terrain_named("forest") {
        commands.fill_terrain(Rect::between(Vec2::int(32, 0), Vec2::int(33, 38)), forest);
        commands.fill_terrain(Rect::between(Vec2::int(32, 42), Vec2::int(33, 48)), forest);
    }
}
