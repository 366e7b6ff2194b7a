//! Every sort of collider has to touch a unit, and every sort of contact has to reach a callback.

use phalanx_corpus::yard::{self, Sapper, Told};
use phalanx_sim::setup::Domain;
use phalanx_sim::{Collider, Contact, Shape, Touch, World};

use super::Checklist;

/// Lists the variants of an enum, and names a value's. It panics on one that is not listed.
macro_rules! variants {
    ($type:ident: $($variant:ident),*) => {
        (
            [$(stringify!($variant)),*],
            |value: &$type| match value {
                $($type::$variant { .. } => stringify!($variant),)*
                #[allow(unreachable_patterns, reason = "only some of the enums may grow")]
                other => panic!("{other:?} is not on the checklist"),
            },
        )
    };
}

pub(super) fn note(list: &mut Checklist, world: &World) {
    let view = world.view();
    let is_yard = world.game().name() == yard::NAME;
    let told = if is_yard { view.events::<Told>() } else { &[] };
    let (touches, name_of) = variants!(Touch: Enter, Stay, Leave);
    for touch in touches {
        for (what, is_unit) in [("a unit", true), ("the map", false)] {
            let fits = |Told(contact): &Told| {
                name_of(&contact.touch) == touch && contact.other.is_some() == is_unit
            };
            let thing = format!("a callback for {touch} with {what}");
            list.note(thing, || told.iter().any(fits));
        }
    }
    list.note("a Leave of a dead entity", || {
        told.iter().any(|told| !view.is_alive(told.0.entity))
    });
    list.note("a provisional id in a component", || {
        is_yard
            && view
                .read::<Sapper>()
                .iter()
                .any(|(_, sapper)| sapper.laid.is_some())
    });
    list.note("an inactive unit", || {
        world.bodies().any(|body| !body.is_active())
    });
    note_outlines(list, world);
}

fn note_outlines(list: &mut Checklist, world: &World) {
    let view = world.view();
    let colliders = view.read::<Collider>();
    let mut note = |thing: String, fits: &dyn Fn(&Collider, bool) -> bool| {
        let shows = |contact: &Contact| {
            let (body, collider) = view
                .body(contact.entity)
                .zip(colliders.get(contact.entity))?;
            let kind = world.setup().kinds.get(usize::from(body.kind().0))?;
            let moves = kind.domain != Domain::Static;
            let is_new = contact.touch == Touch::Enter && contact.other.is_some();
            Some(is_new && moves == body.is_marching() && fits(collider, moves))
        };
        list.note(thing, || {
            view.contacts()
                .iter()
                .any(|contact| shows(contact) == Some(true))
        });
    };
    let (shapes, name_of) = variants!(Shape: Circle, Rect);
    // Only of a lone shape is it known that it was the one to touch.
    let outline = |collider: &Collider| match &collider.shapes[..] {
        [] => "its own disc",
        [shape] => name_of(shape),
        _ => "several shapes",
    };
    for wanted in shapes.into_iter().chain(["its own disc", "several shapes"]) {
        for (form, sensor) in [("solid", false), ("sensor", true)] {
            for (motion, moving) in [("static", false), ("moving", true)] {
                note(
                    format!("a contact of a {motion} {form} of {wanted}"),
                    &|collider, moves| {
                        (outline(collider), collider.sensor, moves) == (wanted, sensor, moving)
                    },
                );
            }
        }
    }
    let thing = "a contact of a solid with layers of its own".to_owned();
    note(thing, &|collider, _| {
        !collider.sensor && collider.layers.is_some()
    });
}
