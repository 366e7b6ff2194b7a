//! How much a unit can take.

use phalanx_sim::setup::{Field, Setup};
use phalanx_sim::{Commands, Context, Entity, KindId, State};
use serde::Deserialize;

/// The most health that a kind can have. Sums of damage then fit 64 bits.
const MOST: u32 = 1_000_000_000;

/// What a unit has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Health(pub u32);

/// What the units of a kind start with: `health` in a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(transparent)]
pub struct MaxHealth(pub u32);

impl Default for MaxHealth {
    fn default() -> Self {
        Self(100)
    }
}

impl Field for MaxHealth {
    const NAME: &'static str = "health";

    fn check(&self, _setup: &Setup) -> Result<(), String> {
        let wrong = || format!("health is {}, but must be from 1 to {MOST}", self.0);
        (1..=MOST).contains(&self.0).then_some(()).ok_or_else(wrong)
    }
}

pub(crate) fn give_health(context: &Context<'_>, commands: &mut Commands<'_>, entity: Entity) {
    let unit = context
        .body(entity)
        .filter(|body| body.kind() != KindId::OBSTACLE);
    if let Some(body) = unit.filter(|_| !context.read::<Health>().contains(entity)) {
        let most = context
            .kind_field::<MaxHealth>(body.kind())
            .copied()
            .unwrap_or_default();
        commands.add(entity, (Health(most.0),));
    }
}
