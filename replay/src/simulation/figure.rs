//! A body as a picture needs it.

use phalanx_sim::setup::{Domain, Layers};
use phalanx_sim::{Collider, Entity, Fx, KindId, PlayerId, Shape, Vec2, World};
use serde::{Deserialize, Serialize};

/// A unit, an obstacle or a sensor, with all that it takes to draw it.
///
/// Modules answer with it, so its encoding is part of their interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    /// Whose body it is.
    pub entity: Entity,
    /// Its owner.
    pub player: PlayerId,
    /// Its kind, as the scene lists them, or [`KindId::OBSTACLE`].
    pub kind: KindId,
    /// Its centre.
    pub position: Vec2,
    /// How far it moves in a tick.
    pub velocity: Vec2,
    /// The radius of its disc.
    pub radius: Fx,
    /// The shapes that take the place of its disc, if it has any.
    pub shapes: Vec<Shape>,
    /// Whether its kind walks, flies or stands. An obstacle has no kind.
    pub domain: Option<Domain>,
    /// Its kind's speed, in world units a second.
    pub speed: Fx,
    /// Whether it is a projectile.
    pub is_shot: bool,
    /// Whether others pass through it.
    pub is_sensor: bool,
    /// Whether it is in play.
    pub is_active: bool,
    /// Whether it is on its way to a goal.
    pub is_marching: bool,
}

impl Figure {
    pub(super) fn all_of(world: &World) -> impl Iterator<Item = Self> {
        let context = world.view();
        let colliders = context.read::<Collider>();
        context.bodies().map(move |body| {
            let kinds = &world.setup().kinds;
            let is_unit = body.kind() != KindId::OBSTACLE;
            let kind = is_unit.then(|| &kinds[usize::from(body.kind().0)]);
            let collider = colliders.get(body.entity());
            Self {
                entity: body.entity(),
                player: body.player(),
                kind: body.kind(),
                position: body.position(),
                velocity: body.velocity(),
                radius: body.radius(),
                shapes: collider.map_or(Vec::new(), |collider| collider.shapes.to_vec()),
                domain: kind.map(|kind| kind.domain),
                speed: kind.map_or(Fx::ZERO, |kind| kind.speed),
                is_shot: kind.is_some_and(|kind| kind.filter().category == Layers::PROJECTILE),
                is_sensor: body.is_sensor(),
                is_active: body.is_active(),
                is_marching: body.is_marching(),
            }
        })
    }
}
