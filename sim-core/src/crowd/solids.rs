//! Keeps units out of static bodies and solid shapes.

use super::Scene;
use super::direction::at_most;
use crate::body::Form;
use crate::collision::{Collidable, CollisionScene, Outline, Part};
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

/// Calls `work` with a unit's outline, and a way to visit the solids in an area that it collides with.
fn with_obstacles<T>(
    scene: &Scene<'_>,
    body: &Body,
    solids: &dyn Solids,
    work: impl FnOnce(Outline<'_>, &dyn Fn(Rect, &mut dyn FnMut(Collidable<'_>))) -> T,
) -> T {
    let collider = if body.form == Form::Shaped {
        scene.colliders.get(body.entity)
    } else {
        None
    };
    let filter = collider
        .and_then(|collider| collider.layers)
        .unwrap_or(scene.kinds.of(body).filter);
    work(
        Outline::of(body, collider.map_or(&[], |collider| &collider.shapes)),
        &|area, each| {
            solids.each(area, &mut |other| {
                if body.form != Form::Sensor
                    && other.body.entity != body.entity
                    && filter.collides(other.filter)
                {
                    each(other);
                }
            });
        },
    )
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
    let mut out = [0, 0];
    with_obstacles(scene, body, solids, |outline, obstacles| {
        let outline = Outline {
            at: body.position + step,
            ..outline
        };
        obstacles(outline.bounds(), &mut |other| {
            let sign = if body.entity < other.body.entity {
                -1
            } else {
                1
            };
            let escapes = outline.parts().flat_map(|own| {
                other
                    .outline
                    .parts()
                    .filter_map(move |part| own.escape(part, sign))
            });
            let [x, y] = escapes
                .max_by_key(|escape| escape.length_squared())
                .unwrap_or_default()
                .wide();
            out = [out[0] + x, out[1] + y];
        });
    });
    let bent = at_most(
        [out[0] + step.x.wide(), out[1] + step.y.wide()],
        limit.wide(),
    );
    let step = if out == [0, 0] {
        step
    } else {
        Vec2::narrow(bent)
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
    let mut enters = false;
    with_obstacles(scene, body, solids, |_, obstacles| {
        obstacles(way, &mut |Collidable { outline, .. }| {
            enters |= outline.bounds().meets(way)
                && !outline.meets(Part::disc(from, Fx::ZERO))
                && outline.cast(from, to).is_some();
        });
    });
    enters
}
