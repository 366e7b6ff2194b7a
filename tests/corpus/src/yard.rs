//! The standard game with what it never uses itself: shaped colliders, contact callbacks,
//! provisional ids, and [spells](crate::spells).

use phalanx_game::events::Hit;
use phalanx_sim::setup::{Field, Scope, Setup};
use phalanx_sim::{
    Collider, Commands, Contact, Context, Entity, Game, Phase, State, System, Touch, Unit, Vec2,
};
use serde::Deserialize;

use crate::spells::{Cast, Surveyor, survey};

/// The name of [`game`].
pub const NAME: &str = "yard";

/// The game. Its kinds may have the fields `collider`, `trap` and `lays`.
pub fn game() -> Game {
    phalanx_game::builder(NAME, 1)
        .component::<Sapper>("sapper")
        .component::<Surveyor>("surveyor")
        .order::<Cast>()
        .event::<Told>("told")
        .field::<Outline>(Scope::Kind)
        .field::<Trap>(Scope::Kind)
        .field::<Lays>(Scope::Kind)
        .on_added::<Unit>(equip)
        .on_contact(|_, commands, contact| commands.emit(Told(contact)))
        .on_contact(spring)
        .system(System::new("lay", Phase::Late, lay).writes::<Sapper>())
        .system(System::new("survey", Phase::Early, survey).writes::<Surveyor>())
        .build()
        .expect("the yard's parts fit together")
}

/// An event for each call of a contact callback, which puts their order into the hash.
#[derive(Clone, Copy, Debug, State)]
pub struct Told(pub Contact);

/// A unit that lays a new trap whenever its last is gone.
#[derive(Clone, Copy, Debug, Default, State)]
pub struct Sapper {
    /// That trap. It is stored under its provisional id.
    pub laid: Option<Entity>,
}

#[derive(Clone, State, Deserialize)]
#[serde(transparent)]
struct Outline(Collider);

impl Field for Outline {
    const NAME: &'static str = "collider";

    fn check(&self, _setup: &Setup) -> Result<(), String> {
        Ok(self.0.check()?)
    }
}

/// What a reporting collider does to an enemy that enters it.
#[derive(Clone, Copy, State, Deserialize)]
enum Trap {
    /// Deals this damage, and is used up.
    Blast(u32),
    /// Puts it there.
    Portal(Vec2),
    /// Takes it out of play.
    Pit,
}

impl Field for Trap {
    const NAME: &'static str = "trap";
}

/// The kind that a sapper lays.
#[derive(Clone, State, Deserialize)]
#[serde(transparent)]
struct Lays(String);

impl Field for Lays {
    const NAME: &'static str = "lays";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        let unknown = || format!("there is no kind {:?}", self.0);
        setup.kind_named(&self.0).map(drop).ok_or_else(unknown)
    }
}

fn equip(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    let Some(body) = context.body(unit) else {
        return;
    };
    if let Some(Outline(collider)) = context.kind_field(body.kind()) {
        commands.add(unit, (collider.clone(),));
    }
    if context.kind_field::<Lays>(body.kind()).is_some() {
        commands.add(unit, (Sapper::default(),));
    }
}

fn spring(context: &Context<'_>, commands: &mut Commands<'_>, contact: Contact) {
    let other = contact.other.and_then(|other| context.body(other));
    let (Some(trap), Some(other)) = (context.body(contact.entity), other) else {
        return;
    };
    if contact.touch != Touch::Enter || other.player() == trap.player() {
        return;
    }
    match context.kind_field(trap.kind()) {
        Some(&Trap::Blast(damage)) => {
            commands.emit(Hit::new(
                other.entity(),
                damage,
                trap.entity(),
                trap.player(),
            ));
            commands.despawn(trap.entity());
        }
        Some(&Trap::Portal(to)) => commands.place(other.entity(), to),
        Some(Trap::Pit) => commands.set_active(other.entity(), false),
        None => {}
    }
}

fn lay(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each_mut(&mut context.write::<Sapper>(), |commands, unit, sapper| {
        let is_due = !sapper.laid.is_some_and(|trap| context.is_alive(trap));
        if let Some(body) = context.body(unit).filter(|_| is_due)
            && let Some(Lays(name)) = context.kind_field(body.kind())
            && let Some(kind) = context.setup().kind_named(name)
        {
            let trap = Unit::new(kind, body.player(), body.position());
            sapper.laid = Some(commands.spawn((trap,)));
        }
    });
}
