//! What the engine itself shows of the units in view, beside a game's components.

use super::ShownTo;
use super::view_rules::ShownComponent;
use crate::game::UNITS;
use crate::state::{Value, hash_of};
use crate::{Context, Entity, Fx, State};

/// The detail that has a unit's facing, in whole degrees. The dots keep these names apart from a game's.
pub const FACING: &str = "unit.facing";
/// The detail that has the [shapes](crate::Shape) of a unit's collider.
pub const SHAPES: &str = "unit.shapes";
/// The detail that has a unit's own range of sight. Only its team is shown it.
pub const SIGHT: &str = "unit.sight";

fn facing(context: &Context<'_>, unit: Entity) -> Option<u16> {
    let degrees = context.facing(unit)?.to_degrees() + Fx::ratio(1, 2);
    Some(degrees.floor() as u16 % 360)
}

fn sight(context: &Context<'_>, unit: Entity) -> Option<Fx> {
    context.core.traits.sights.get(unit).copied()
}

fn digests<T: State>(
    units: &[Entity],
    each: &mut dyn FnMut(usize, u64),
    of: impl Fn(Entity) -> Option<T>,
) {
    for (index, &unit) in units.iter().enumerate() {
        if let Some(value) = of(unit) {
            each(index, hash_of(0, &value));
        }
    }
}

pub(super) fn all() -> Vec<ShownComponent> {
    let facings = ShownComponent {
        name: FACING.into(),
        table: UNITS,
        to: ShownTo::All,
        digest: |context, _, units, _, each| digests(units, each, |it| facing(context, it)),
        value: |context, _, unit, _| Value::of(&facing(context, unit)),
    };
    let shapes = ShownComponent {
        name: SHAPES.into(),
        table: UNITS,
        to: ShownTo::All,
        digest: |context, _, units, _, each| {
            let colliders = context.core.colliders();
            let shapes = |unit| colliders.get(unit).map(|it| it.shapes.clone());
            digests(units, each, |unit| shapes(unit).filter(|it| !it.is_empty()));
        },
        value: |context, _, unit, _| {
            let colliders = context.core.colliders();
            colliders
                .get(unit)
                .map_or(Value::Absent, |it| Value::of(&it.shapes))
        },
    };
    let sights = ShownComponent {
        name: SIGHT.into(),
        table: UNITS,
        to: ShownTo::Team,
        digest: |context, _, units, _, each| digests(units, each, |it| sight(context, it)),
        value: |context, _, unit, _| Value::of(&sight(context, unit)),
    };
    vec![facings, shapes, sights]
}
