//! The branches of the crowd step: walls, obstacles, paths, the air, and the wide path.

use std::collections::BTreeSet;

use phalanx_sim::setup::{Domain, Kind};
use phalanx_sim::{Body, Entity, Fx, KindId, Vec2, World};

use super::Checklist;

/// The largest radius of the first two scales of the index. The kernels take only the first.
const SCALES: [i32; 2] = [4, 32];
/// A unit that flocks farther takes the wide path.
const NARROW_REACH: Fx = Fx::int(24);
/// Hard things are kept just apart.
const SKIN: Fx = Fx::ratio(1, 16);

/// The units that march to a goal which has been behind a wall.
pub(super) type Walled = BTreeSet<Entity>;

pub(super) fn note(list: &mut Checklist, world: &World, walled: &mut Walled) {
    let view = world.view();
    let setup = world.setup();
    let kind = |body: &Body| &setup.kinds[usize::from(body.kind().0)];
    let mut note = |thing: &str, shows: &dyn Fn(&Body, &Kind) -> bool| {
        let mut marching = world.bodies().filter(|body| body.is_marching());
        list.note(thing, || marching.any(|body| shows(body, kind(body))));
    };
    let touches = |body: &Body, is_it: &dyn Fn(&Body) -> bool| {
        let mut others = view
            .bodies()
            .filter(|other| other.entity() != body.entity());
        others.any(|other| {
            let reach = body.radius() + other.radius() + SKIN;
            is_it(other) && !other.is_sensor() && other.position().is_within(reach, body.position())
        })
    };
    let is_wall = |point| setup.map.contains(point) && !setup.map.is_free(point);

    note("a unit against a wall", &|body, kind| {
        let reach = Vec2::new(body.radius() + SKIN, Fx::ZERO);
        kind.domain == Domain::Ground && is_wall(body.position() + reach)
    });
    note("a unit against an obstacle", &|body, kind| {
        kind.domain == Domain::Ground && touches(body, &|other| other.kind() == KindId::OBSTACLE)
    });
    note("a unit against one on hold", &|body, _| {
        touches(body, &Body::is_holding)
    });
    note("an air unit over a wall", &|body, kind| {
        kind.domain == Domain::Air && is_wall(body.position())
    });
    note("a hard unit against another", &|body, kind| {
        kind.hard && touches(body, &|_| true)
    });
    note("a kind with layers of its own", &|body, kind| {
        kind.layers.is_some() && touches(body, &|_| true)
    });
    note("a unit that flocks from afar", &|_, kind| {
        kind.flock.radius > NARROW_REACH
    });
    for scale in SCALES {
        let is_larger = |body: &Body| body.radius() > Fx::int(scale);
        let thing = format!("a unit larger than {scale} against a smaller");
        note(&thing, &|body, _| {
            is_larger(body) && touches(body, &|other| !is_larger(other))
        });
    }

    list.note("an arrival by a path around a wall", || {
        let mut has_arrived = false;
        for body in world.bodies() {
            let unit = body.entity();
            let at = body.position();
            let is_hidden = |goal| setup.map.is_free(goal) && setup.map.cast(at, goal).is_some();
            if !body.is_marching() {
                let is_there = !view.destination(unit).is_some_and(is_hidden);
                has_arrived |= walled.remove(&unit) && body.has_arrived() && is_there;
            } else if kind(body).domain == Domain::Ground
                && view.destination(unit).is_some_and(is_hidden)
            {
                walled.insert(unit);
            }
        }
        has_arrived
    });
}
