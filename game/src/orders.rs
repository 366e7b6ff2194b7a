//! The orders that move units.

use phalanx_sim::setup::{Domain, Setup};
use phalanx_sim::{Commands, Context, Entity, Issued, Order, OrderError, State, Vec2};
use serde::Deserialize;

/// March to a point, or as near as the ground allows, and rest around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// A point on the map.
    pub to: Vec2,
}

impl Order for Move {
    const NAME: &'static str = "Move";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        let (to, size) = (self.to, setup.map.size());
        let off = || {
            format!(
                "to {to} is off the map, which is {} by {} units",
                size.x, size.y
            )
        };
        (to.clamp_to(Vec2::ZERO, size) == to)
            .then_some(())
            .ok_or_else(off)
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let kinds = &context.setup().kinds;
        let walks = |unit: &&Entity| {
            let kind = context
                .body(**unit)
                .and_then(|body| kinds.get(usize::from(body.kind().0)));
            kind.is_some_and(|kind| kind.domain != Domain::Static)
        };
        issued
            .units
            .iter()
            .filter(walks)
            .for_each(|&unit| commands.move_to(unit, self.to));
        Ok(())
    }
}

/// Rest on the spot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Stop;

impl Order for Stop {
    const NAME: &'static str = "Stop";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        issued.units.iter().for_each(|&unit| commands.stop(unit));
        Ok(())
    }
}

/// Stand on the spot, and let no other unit shove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Hold;

impl Order for Hold {
    const NAME: &'static str = "Hold";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        issued.units.iter().for_each(|&unit| commands.hold(unit));
        Ok(())
    }
}
