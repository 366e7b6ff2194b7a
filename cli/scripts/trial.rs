//! Tries a game in Lua on its scenario, for `check`.

use std::collections::BTreeMap;
use std::iter::zip;

use phalanx_sim::reflect::ValueType;
use phalanx_sim::schema::Part;
use phalanx_sim::{Body, Entity, Game, Input, PlayerId, Vec2, World};
use serde_json::{Value, json};

use super::own_bots;
use crate::bots::Bots;
use crate::cli::Failure;

/// How much of a match `check` plays with each bot.
const TRIAL_SECONDS: u32 = 10;

/// Finds the mistakes of a scripted game that show only with a scenario. `start` makes its tick 0.
pub(crate) fn try_out(start: impl Fn() -> Result<World, Failure>) -> Result<(), Failure> {
    let world = start()?;
    check_kinds(&world)?;
    let bots = own_bots(world.game()).map(|bot| vec![bot.to_owned()]);
    for seats in [Vec::new()].into_iter().chain(bots) {
        let mut world = start()?;
        let setup = world.setup().clone();
        let mut bots = Bots::new(world.game(), setup.players, &seats)?;
        while world.tick().0 < TRIAL_SECONDS * u32::from(setup.tick_rate)
            && world.verdict().is_none()
        {
            bots.next_turn(&world).apply(&mut world);
        }
        // A view asks for the counters.
        phalanx_sim::view::Viewer::new(&world, None).changes(&world, usize::MAX);
    }
    for name in own_orders(world.game()) {
        try_order(start()?, name);
    }
    Ok(())
}

fn own_orders(game: &Game) -> impl Iterator<Item = &str> {
    let host = game.host();
    let is_new = move |name: &&str| {
        let fields = |game: &Game| game.schema().value_type(Part::Order, name);
        !game.has_hosts_parts() || fields(game) != fields(&host)
    };
    game.order_names().filter(is_new)
}

/// Gives an order as any player could: to all its units and to none, aimed at a unit of each kind and
/// owner and at one that is gone.
fn try_order(mut world: World, name: &str) {
    let game = world.game().clone();
    let setup = world.setup().clone();
    let Some(fields) = game.schema().value_type(Part::Order, name) else {
        return;
    };
    let player = PlayerId(0);
    let sort = |body: &Body| ((body.kind(), body.player()), body.entity());
    let targets = BTreeMap::from_iter(world.bodies().map(sort));
    let targets = Vec::from_iter(targets.into_values().chain([Entity::NONE]));
    let trials = targets.len().max(setup.kinds.len());
    for (&target, kind) in zip(targets.iter().cycle(), setup.kinds.iter().cycle()).take(trials) {
        let point = world.view().body(target).map_or(Vec2::ZERO, Body::position);
        let fields = Sample {
            target,
            point,
            kind: &kind.name,
        }
        .of(&fields)
        .to_string();
        let own = world.bodies().filter(|body| body.player() == player);
        for units in [own.map(Body::entity).collect(), Vec::new()] {
            if let Ok(bytes) = &game.order_from_json(units, name, &fields) {
                world.step(&[Input::Order { player, bytes }]);
            }
        }
    }
}

/// What the fields of an order are filled with.
struct Sample<'a> {
    target: Entity,
    point: Vec2,
    kind: &'a str,
}

impl Sample<'_> {
    fn of(&self, value_type: &ValueType) -> Value {
        match value_type {
            ValueType::Boolean => json!(false),
            ValueType::Unsigned(_) | ValueType::Signed(_) | ValueType::Fixed => json!(1),
            // A kind is a text too.
            ValueType::Text => json!(self.kind),
            ValueType::Entity => json!(self.target),
            ValueType::Point => json!(self.point),
            ValueType::List(item) => json!([self.of(item)]),
            ValueType::Map(_) => json!({}),
            ValueType::Optional(_) => Value::Null,
            ValueType::Enum(_, choices) => json!(choices[0].name),
            ValueType::Record(record) => match record.wrapped() {
                Some(wrapped) => self.of(wrapped),
                None => record
                    .fields
                    .iter()
                    .map(|it| (it.name.clone(), self.of(&it.value_type)))
                    .collect(),
            },
        }
    }
}

fn check_kinds(world: &World) -> Result<(), Failure> {
    let presentation = world.game().presentation();
    let buttons = presentation.buttons.iter();
    let of_buttons =
        buttons.flat_map(|it| it.kinds.iter().chain(&it.unit_kinds).chain(&it.choices));
    let mut named = presentation.looks.keys().chain(of_buttons);
    match named.find(|kind| world.setup().kind_named(kind).is_none()) {
        Some(kind) => Err(Failure::Usage(format!(
            "a look or a button of the game names the kind {kind:?}, which the scenario lacks"
        ))),
        None => Ok(()),
    }
}
