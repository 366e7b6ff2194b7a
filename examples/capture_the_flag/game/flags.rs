//! The flags: sensors that an enemy lifts by standing in them for a second.

use phalanx::prelude::*;

use super::score::Captures;

/// A flag's body never moves. While the flag is carried, the body is inactive.
#[derive(Clone, Copy, PartialEq, State)]
pub enum Flag {
    Planted,
    Lifting { by: Entity, until: Tick },
    Carried { by: Entity },
}

pub fn plant(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    let flag = context.setup().kind_named("flag");
    if context.body(unit).is_some_and(|b| Some(b.kind()) == flag) {
        let sensor = Collider::default().sensor().without_map();
        commands.add(unit, (Flag::Planted, sensor));
    }
}

pub fn lift(context: &Context<'_>, commands: &mut Commands<'_>, contact: Contact) {
    let mut flags = context.write::<Flag>();
    let (Some(flag), Some(runner)) = (flags.get_mut(contact.entity), contact.other) else {
        return;
    };
    let owner = |entity| context.body(entity).map(Body::player);
    if owner(runner) == owner(contact.entity) {
        return;
    }
    let now = context.tick();
    match (contact.touch, *flag) {
        (Touch::Enter | Touch::Stay, Flag::Planted) => {
            let until = now.after(context.setup().tick_rate.into());
            *flag = Flag::Lifting { by: runner, until };
        }
        (Touch::Stay, Flag::Lifting { by, until }) if by == runner && until <= now => {
            *flag = Flag::Carried { by };
            commands.set_active(contact.entity, false);
        }
        (Touch::Leave, Flag::Lifting { by, .. }) if by == runner => *flag = Flag::Planted,
        _ => {}
    }
}

/// The place of a player's first flag.
pub fn home(context: &Context<'_>, player: PlayerId) -> Option<Vec2> {
    let flags = context.read::<Flag>();
    let mut bodies = flags.iter().filter_map(|(flag, _)| context.body(flag));
    Some(bodies.find(|body| body.player() == player)?.position())
}

/// A scenario that asks for captures needs a flag.
pub fn check(setup: &Setup) -> Result<(), String> {
    let flag = setup.kind_named("flag");
    let planted = setup.spawns.iter().any(|spawn| Some(spawn.kind) == flag);
    let practice = setup.fields.get::<Captures>().is_none();
    (planted || practice)
        .then_some(())
        .ok_or_else(|| "no spawn is of the kind \"flag\"".to_owned())
}
