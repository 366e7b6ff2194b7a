//! The yard's order that gives each command that alters a unit or the terrain, and its surveyors.

use phalanx_sim::setup::Setup;
use phalanx_sim::{
    Angle, Commands, Context, Fx, Issued, Order, OrderError, PlayerId, Rect, State, Vec2,
    Visibility,
};
use serde::Deserialize;

/// A command for each of the named units, or for the ground.
#[derive(Clone, Debug, State, Deserialize)]
pub struct Cast(pub Spell);

/// What a [`Cast`] does.
#[derive(Clone, Debug, State, Deserialize)]
#[allow(missing_docs, reason = "each is named after its command")]
pub enum Spell {
    Owner(PlayerId),
    Kind(String),
    Radius(Fx),
    Speed(Option<Fx>),
    Impulse(Vec2),
    TurnTo(Angle),
    Sight(Option<Fx>),
    Hide,
    Reveal,
    Place(Vec2),
    Despawn,
    Fill(Vec2, Vec2, String),
    /// Has the units ask about the way to a point from now on.
    Survey(Vec2),
}

impl Order for Cast {
    const NAME: &'static str = "Cast";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        let is_known = match &self.0 {
            Spell::Kind(name) => setup.kind_named(name).is_some(),
            Spell::Fill(.., name) => setup.map.terrain_named(name).is_some(),
            _ => true,
        };
        is_known.then_some(()).ok_or("the name is unknown".into())
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let setup = context.setup();
        for &unit in issued.units {
            match &self.0 {
                Spell::Owner(player) => commands.set_owner(unit, *player),
                Spell::Kind(name) => {
                    commands.set_kind(unit, setup.kind_named(name).unwrap_or_default())
                }
                Spell::Radius(radius) => commands.set_radius(unit, *radius),
                Spell::Speed(speed) => commands.set_speed(unit, *speed),
                Spell::Impulse(impulse) => commands.impulse(unit, *impulse),
                Spell::TurnTo(facing) => commands.turn_to(unit, *facing),
                Spell::Sight(range) => commands.set_sight(unit, *range),
                Spell::Hide => commands.set_visibility(unit, Visibility::Hidden),
                Spell::Reveal => commands.set_visibility(unit, Visibility::Revealed),
                Spell::Place(at) => commands.place(unit, *at),
                Spell::Despawn => commands.despawn(unit),
                Spell::Fill(from, to, name) => {
                    let terrain = setup.map.terrain_named(name).unwrap_or_default();
                    commands.fill_terrain(Rect::between(*from, *to), terrain);
                }
                Spell::Survey(to) => commands.add(unit, (Surveyor::of(*to),)),
            }
        }
        Ok(())
    }
}

/// A unit whose answers about the way to a point are state, and so reach the hash.
#[derive(Clone, Debug, State)]
pub struct Surveyor {
    to: Vec2,
    /// The seconds that the way takes, if there is one.
    pub time: Option<Fx>,
    way: Vec<Vec2>,
    bearing: Angle,
    is_in_sight: bool,
}

impl Surveyor {
    fn of(to: Vec2) -> Self {
        Self {
            to,
            time: None,
            way: Vec::new(),
            bearing: Angle::ZERO,
            is_in_sight: false,
        }
    }
}

pub(crate) fn survey(context: &Context<'_>, commands: &mut Commands<'_>) {
    if !context.tick().0.is_multiple_of(15) {
        return;
    }
    commands.for_each_mut(&mut context.write::<Surveyor>(), |_, unit, surveyor| {
        let Some(body) = context.body(unit) else {
            return;
        };
        let path = context.path(unit);
        surveyor.time = path.time_to(surveyor.to).ok();
        surveyor.way = path.way_to(surveyor.to).unwrap_or_default();
        surveyor.bearing = (surveyor.to - body.position()).angle();
        surveyor.is_in_sight = context.sees_point(body.player(), surveyor.to);
    });
}
