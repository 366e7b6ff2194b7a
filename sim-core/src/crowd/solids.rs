//! Keeps units out of static bodies and solid shapes.

use super::Scene;
use super::direction::at_most;
use crate::body::Form;
use crate::collision::{Collidable, CollisionScene, Part};
use crate::{Body, Fx, Rect, Vec2};

/// Rounding leaves a unit up to this deep in a solid that it was pushed out of.
const GRAZE: Fx = Fx::ratio(1, 1024);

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

/// The ways out of the solids that a unit would be in at a point: their sum, and their squared lengths' sum.
pub(super) fn escapes(
    scene: &Scene<'_>,
    body: &Body,
    at: Vec2,
    solids: &dyn Solids,
) -> ([i64; 2], u64) {
    let mut own = collidable(scene, body);
    own.outline.at = at;
    let mut out = [0, 0];
    let mut depth = 0_u64;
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
        depth = depth.saturating_add(longest.unwrap_or_default().length_squared());
    });
    (out, depth)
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
    let from = body.position;
    let (out, _) = escapes(scene, body, from + step, solids);
    let step = if out == [0, 0] {
        step
    } else {
        let bent = [out[0] + step.x.wide(), out[1] + step.y.wide()];
        Vec2::narrow(at_most(bent, limit.wide()))
    };
    // Two solids would pass a unit at rest that is wedged between them to and fro for good.
    let is_passed_on = || {
        let (_, depth) = escapes(scene, body, from + step, solids);
        depth > GRAZE.wide().pow(2) as u64 && depth >= escapes(scene, body, from, solids).1
    };
    if enters(scene, body, from, from + step, solids)
        || out != [0, 0] && !body.is_marching() && is_passed_on()
    {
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
