//! Keeps units out of static bodies and solid shapes.

use super::Scene;
use super::direction::at_most;
use crate::body::Form;
use crate::collision::{Collidable, CollisionScene, Part};
use crate::{Body, Fx, Rect, Vec2};

/// Finds at least the static bodies and solid shapes whose bounds meet an area.
pub(super) trait Solids {
    fn each(&self, area: Rect, each: &mut dyn FnMut(Collidable<'_>));
}

impl Solids for CollisionScene<'_> {
    fn each(&self, area: Rect, each: &mut dyn FnMut(Collidable<'_>)) {
        self.solids(area, each);
    }
}

fn collidable<'a>(scene: &'a Scene<'_>, body: &'a Body) -> Collidable<'a> {
    let collider = (body.form() == Form::Shaped).then(|| scene.colliders.get(body.entity));
    Collidable::new(body, collider.flatten(), scene.kinds)
}

fn is_stopped_by(scene: &Scene<'_>, own: &Collidable<'_>, other: &Collidable<'_>) -> bool {
    let team = |body: &Body| scene.core.teams.of(body.player);
    let is_own_gate = || scene.kinds.of(other.body).gate && team(other.body) == team(own.body);
    own.body.form() != Form::Sensor
        && other.body.entity != own.body.entity
        && own.filter.collides(other.filter)
        && !is_own_gate()
}

/// Bends a step around solids, and adds a way out of any that the unit is in.
#[inline(never)]
pub(super) fn avoid(
    scene: &Scene<'_>,
    body: &Body,
    step: Vec2,
    limit: Fx,
    solids: &dyn Solids,
) -> Vec2 {
    let mut own = collidable(scene, body);
    own.outline.at = body.position + step;
    let mut out = [0, 0];
    solids.each(own.outline.bounds(), &mut |other| {
        if !is_stopped_by(scene, &own, &other) {
            return;
        }
        let is_lower = body.entity < other.body.entity;
        let sign = if is_lower { -1 } else { 1 };
        let escapes = own.outline.parts().flat_map(|own| {
            let parts = other.outline.parts();
            parts.filter_map(move |part| own.escape(part, sign))
        });
        let longest = escapes.max_by_key(|escape| escape.length_squared());
        let [x, y] = longest.unwrap_or_default().wide();
        out = [out[0] + x, out[1] + y];
    });
    let step = if out == [0, 0] {
        step
    } else {
        let bent = [out[0] + step.x.wide(), out[1] + step.y.wide()];
        Vec2::narrow(at_most(bent, limit.wide()))
    };
    if enters(scene, body, body.position, body.position + step, solids) {
        Vec2::ZERO
    } else {
        step
    }
}

/// Whether a move takes a centre into or through a solid that it was outside of.
pub(super) fn enters(
    scene: &Scene<'_>,
    body: &Body,
    from: Vec2,
    to: Vec2,
    solids: &dyn Solids,
) -> bool {
    let way = Rect::between(from, to);
    let own = collidable(scene, body);
    let mut enters = false;
    solids.each(way, &mut |other| {
        enters |= is_stopped_by(scene, &own, &other)
            && other.outline.bounds().meets(way)
            && !other.outline.meets(Part::disc(from, Fx::ZERO))
            && other.outline.cast(from, to).is_some();
    });
    enters
}
