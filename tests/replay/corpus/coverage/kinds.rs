//! Each built-in kind, with its built-in numbers, has to do all that those let it.

use phalanx_config::{Catalogue, Scenario};
use phalanx_game::events::{Built, Fired, Hit};
use phalanx_game::{Agenda, Earner, Factory, Projectile, Rules, Task};
use phalanx_sim::setup::{Domain, Kind};
use phalanx_sim::{Body, Entity, Vec2, World};

use super::Checklist;

pub(super) fn built_in() -> Vec<Kind> {
    let game = phalanx_game::standard();
    let catalogue = Catalogue::standard();
    let empty = Scenario::parse(
        "empty",
        b"(map: Open(width: 8, height: 8))",
        &game,
        &catalogue,
    );
    empty.unwrap().setup.kinds
}

pub(super) fn note(list: &mut Checklist, world: &World, built_in: &[Kind]) {
    let view = world.view();
    list.note("a projectile in flight", || {
        !view.read::<Projectile>().is_empty()
    });
    for kind in built_in {
        let mut note = |deed: &str, shows: &dyn Fn() -> bool| {
            let is_unchanged = || world.setup().kinds.contains(kind);
            let thing = format!("the kind {} {deed}", kind.name);
            list.note(thing, || is_unchanged() && shows());
        };
        // A file that was recorded before the kind was added doesn't have it.
        let Some(id) = world.setup().kind_named(&kind.name) else {
            note("is built", &|| false);
            continue;
        };
        let stats = Rules::of(&view).kind(id).unwrap();
        let is_one = |unit: Entity| view.tag(unit).is_some_and(|tag| tag.kind == id);
        let built = view.events::<Built>();
        let hits = view.events::<Hit>();
        note("is built", &|| built.iter().any(|built| built.kind == id));
        note("is hit", &|| hits.iter().any(|hit| is_one(hit.target)));
        if kind.domain != Domain::Static {
            let marches = |body: &Body| body.is_marching() && body.velocity() != Vec2::ZERO;
            note("marches", &|| {
                world
                    .bodies()
                    .any(|body| body.kind() == id && marches(body))
            });
        }
        if stats.weapon().is_some() {
            let fired = view.events::<Fired>();
            note("fires", &|| fired.iter().any(|shot| is_one(shot.unit)));
            note("hits", &|| hits.iter().any(|hit| is_one(hit.by)));
        }
        if !stats.produces.is_empty() {
            let factories = view.read::<Factory>();
            note("produces", &|| {
                factories
                    .iter()
                    .any(|(unit, factory)| is_one(unit) && factory.done.is_some())
            });
        }
        if !stats.builds.is_empty() {
            let agendas = view.read::<Agenda>();
            let builds = |agenda: &Agenda| matches!(agenda.current, Task::Build { .. });
            note("builds", &|| {
                agendas
                    .iter()
                    .any(|(unit, agenda)| is_one(unit) && builds(agenda))
            });
        }
        if stats.income > 0 {
            let earners = view.read::<Earner>();
            note("earns", &|| earners.iter().any(|(unit, _)| is_one(unit)));
        }
    }
}
