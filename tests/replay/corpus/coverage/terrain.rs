//! The rules of terrain, of sight, and of altered units.

use phalanx_corpus::spells::Surveyor;
use phalanx_sim::setup::{Domain, Kind};
use phalanx_sim::view::Viewer;
use phalanx_sim::{Body, Fx, MarchEnd, PlayerId, World};

use super::Checklist;

pub(super) fn note(list: &mut Checklist, world: &World) {
    let view = world.view();
    let setup = world.setup();
    let map = view.terrain();
    let kind = |body: &Body| &setup.kinds[usize::from(body.kind().0)];
    let mut note = |thing: &str, shows: &dyn Fn(&Body, &Kind) -> bool| {
        list.note(thing, || world.bodies().any(|body| shows(body, kind(body))));
    };
    let own_step = |body: &Body| view.speed_of(body) / i32::from(setup.tick_rate);
    let others = |body: &Body, range| {
        view.query()
            .except(body.entity())
            .in_radius(body.position(), range)
    };

    note("a march on quick ground", &|body, _| {
        body.is_marching() && view.step_of(body) > own_step(body)
    });
    note("a march on slow ground", &|body, _| {
        body.is_marching() && view.step_of(body) < own_step(body)
    });
    note("a march on high ground", &|body, _| {
        body.is_marching() && map.height_at(body.position()) > 1
    });
    note("a march where no land unit can be", &|body, kind| {
        body.is_marching() && kind.domain == Domain::Ground && !map.is_free(body.position())
    });
    note(
        "a march with a turn rate and an acceleration",
        &|body, kind| body.is_marching() && kind.turn_rate.is_some() && kind.acceleration.is_some(),
    );
    note("a speed of a unit's own", &|body, kind| {
        body.is_marching() && view.speed_of(body) != kind.speed
    });
    note("a radius of a unit's own", &|body, kind| {
        body.is_marching() && body.radius() != kind.radius
    });
    note("a stranded unit", &|body, _| view.is_stranded(body));
    note("a goal out of reach", &|body, _| {
        body.march_end() == Some(MarchEnd::OutOfReach)
    });
    note("a neutral unit", &|body, _| {
        body.player() == PlayerId::NEUTRAL && !body.is_sensor()
    });
    note("a unit in its own gate", &|body, kind| {
        kind.gate && !others(body, Fx::ONE).is_empty()
    });
    note("an enemy behind ground that hides it", &|body, _| {
        let is_hidden = |other: &Body| {
            other.player() != body.player()
                && !map.is_sight_clear(body.position(), other.position())
        };
        others(body, view.sight_of(body)).iter().any(is_hidden)
    });
    note("a hidden unit", &|body, _| {
        let misses = |other: &Body| {
            map.is_sight_clear(other.position(), body.position()) && !view.watches(other, body)
        };
        view.sight_of(body) == Fx::int(20) && others(body, Fx::int(10)).iter().any(misses)
    });

    list.note("a change of terrain that a team has not seen", || {
        view.terrain_known_to(PlayerId(0)) != map || view.terrain_known_to(PlayerId(1)) != map
    });
    list.note("a change of terrain that a team has seen", || {
        *view.terrain_known_to(PlayerId(0)) != setup.map
    });
    list.note("a building that is remembered and gone", || {
        let changes = Viewer::new(world, Some(PlayerId(0))).changes(world, 10_000);
        let mut places = changes.remembered.iter().map(|it| it.position());
        places.any(|at| view.query().in_radius(at, Fx::ZERO).is_empty())
    });
    list.note("an answer about a way", || {
        world.game().name() == phalanx_corpus::yard::NAME
            && view
                .read::<Surveyor>()
                .iter()
                .any(|(_, it)| it.time.is_some())
    });
}
