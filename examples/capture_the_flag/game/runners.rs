//! The players on the field, and the bench that the tagged sit out on.

use phalanx::prelude::*;

use super::flags;

const LONGEST_RANGE: Fx = Fx::int(100);

/// How far a kind throws. The kinds that have a range are the runners.
#[derive(Clone, Copy, State, Deserialize)]
#[serde(transparent)]
pub struct Range(pub Fx);

impl Field for Range {
    const NAME: &'static str = "range";

    fn check(&self, _setup: &Setup) -> Result<(), String> {
        if !(Fx::ONE..=LONGEST_RANGE).contains(&self.0) {
            let range = self.0;
            return Err(format!(
                "range is {range}, but must be from 1 to {LONGEST_RANGE}"
            ));
        }
        Ok(())
    }
}

/// A unit that is in play.
#[derive(Clone, Default, State)]
pub struct Runner {
    /// Its last snowball. It throws no other while that one flies.
    pub ball: Option<Entity>,
    /// Where its player told it to throw next.
    pub aim: Option<Vec2>,
}

/// A runner that was tagged. With a deadline and no countdown, it never has to be hashed again.
#[derive(Clone, State)]
pub struct Benched {
    pub until: Tick,
}

/// A runner that stands against a wall or the map's edge, where only a direct hit tags it.
#[derive(Clone, State)]
pub struct Cover;

pub fn equip(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    let Some(body) = context.body(unit) else {
        return;
    };
    if context.kind_field::<Range>(body.kind()).is_some() {
        commands.add(unit, (Runner::default(), Collider::default().reporting()));
    }
}

pub fn take_cover(_context: &Context<'_>, commands: &mut Commands<'_>, contact: Contact) {
    // No `other` means the map, which only runners report.
    match (contact.other, contact.touch) {
        (None, Touch::Enter) => commands.add(contact.entity, (Cover,)),
        (None, Touch::Leave) => commands.remove::<(Cover,)>(contact.entity),
        _ => {}
    }
}

pub fn sit_out(_context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    commands.remove::<(Runner, Collider)>(unit);
    commands.set_active(unit, false);
}

pub fn recover(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each(&context.read::<Benched>(), |commands, unit, benched| {
        if benched.until <= context.tick() {
            commands.remove::<(Benched,)>(unit);
        }
    });
}

pub fn come_back(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity, _: &Benched) {
    // A despawn calls this hook too, and leaves no body.
    let Some(body) = context.body(unit) else {
        return;
    };
    if let Some(home) = flags::home(context, body.player()) {
        // At the top edge: coming back beside the flag would make it too easy to defend.
        commands.place(unit, Vec2::new(home.x, body.radius()));
    }
    commands.set_active(unit, true);
    equip(context, commands, unit);
}
