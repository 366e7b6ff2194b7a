//! What a player can tell its runners.

use phalanx::prelude::*;

use super::runners::Runner;
use super::score::Score;

/// Run to a point.
#[derive(Clone, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub to: Vec2,
}

impl Order for Run {
    const NAME: &'static str = "Run";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        on_the_map(self.to, setup)
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for unit in in_play(issued, context)? {
            commands.move_to(unit, self.to);
        }
        Ok(())
    }
}

/// Throw the next snowball toward a point.
#[derive(Clone, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Throw {
    pub at: Vec2,
}

impl Order for Throw {
    const NAME: &'static str = "Throw";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        on_the_map(self.at, setup)
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        _commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for unit in in_play(issued, context)? {
            if let Some(runner) = context.write::<Runner>().get_mut(unit) {
                runner.aim = Some(self.at);
            }
        }
        Ok(())
    }
}

fn on_the_map(point: Vec2, setup: &Setup) -> Result<(), String> {
    let off = || format!("{point} is off the map");
    setup.map.contains(point).then_some(()).ok_or_else(off)
}

/// The engine has checked that the units are the sender's, but they may be flags or benched.
fn in_play(issued: Issued<'_>, context: &Context<'_>) -> Result<Vec<Entity>, OrderError> {
    if context.resource::<Score>().winner.is_some() {
        return Err(OrderError::Refused("the game is over".into()));
    }
    let runners = context.read::<Runner>();
    let units = issued.units.iter().copied();
    Ok(units.filter(|&unit| runners.contains(unit)).collect())
}
