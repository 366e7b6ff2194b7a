//! The forts: solid shapes that stop runners and snowballs.

use phalanx::prelude::*;

/// Where the forts stand.
#[derive(Clone, State, Deserialize)]
#[serde(transparent)]
pub struct Forts(Vec<Vec2>);

impl Field for Forts {
    const NAME: &'static str = "forts";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        match self.0.iter().find(|&&at| !setup.map.contains(at)) {
            Some(at) => Err(format!("the fort at {at} is off the map")),
            None => Ok(()),
        }
    }
}

pub fn build(context: &Context<'_>, commands: &mut Commands<'_>) {
    let (Some(forts), Some(kind)) = (context.field::<Forts>(), context.setup().kind_named("fort"))
    else {
        return;
    };
    let wall = Shape::Rect {
        offset: Vec2::ZERO,
        size: Vec2::int(1, 4),
    };
    let tower = |y| Shape::Circle {
        offset: Vec2::int(0, y),
        radius: Fx::ONE,
    };
    let outline = Collider::of([wall, tower(-2), tower(2)]);
    let fort = |&at| (Unit::new(kind, PlayerId::NEUTRAL, at), outline.clone());
    commands.spawn_batch(forts.0.iter().map(fort));
}
