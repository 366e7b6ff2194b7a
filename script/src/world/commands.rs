//! The functions of `world` that give commands and orders.

use std::collections::BTreeMap;

use mlua::{Lua, Result, Table, Value};
use phalanx_sim::{Action, Angle, Collider, Entity, Game, Shape, Unit, Vec2, Visibility};
use serde_json::Value as Json;

use super::Library;
use super::state::or_empty;
use crate::call::{Call, Effects};
use crate::fault::{cause, refuse, unknown};
use crate::values::{
    Id, Number, Options, Point, Text, Whole, contents, each_entry, encode, kind_named, to_json,
};
use crate::{budget, limits};

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    world.add(
        "spawn",
        |_, call, (Text(kind), owner, Point(at), components)| {
            let unit = Unit::new(
                kind_named(call.context.setup(), &kind)?,
                call.owner(owner)?,
                at,
            );
            furnish(
                call,
                call.command(|commands| commands.spawn((unit,)))?,
                components,
            )
        },
    )?;
    world.add("create", |_, call, components| {
        furnish(
            call,
            call.command(|commands| commands.spawn(()))?,
            components,
        )
    })?;
    world.add("despawn", |_, call, Id(entity)| {
        call.command(|it| it.despawn(entity))
    })?;
    world.add("set_collider", set_collider)?;
    world.add("order", order)?;
    add_motion(world)?;
    add_alterations(world)
}

fn add_motion(world: &Library<'_>) -> Result<()> {
    world.add("move", |_, call, (Id(unit), Point(to))| {
        call.command(|it| it.move_to(unit, to))
    })?;
    world.add("stop", |_, call, Id(unit)| call.command(|it| it.stop(unit)))?;
    world.add("hold", |_, call, Id(unit)| call.command(|it| it.hold(unit)))?;
    world.add("place", |_, call, (Id(unit), Point(at))| {
        call.command(|it| it.place(unit, at))
    })?;
    world.add("impulse", |_, call, (Id(unit), Point(impulse))| {
        call.command(|it| it.impulse(unit, impulse))
    })?;
    world.add("turn_to", |_, call, (Id(unit), Number(degrees))| {
        call.command(|it| it.turn_to(unit, Angle::degrees(degrees)))
    })?;
    world.add("set_facing", |_, call, (Id(unit), Number(degrees))| {
        call.command(|it| it.set_facing(unit, Angle::degrees(degrees)))
    })
}

fn add_alterations(world: &Library<'_>) -> Result<()> {
    world.add("set_active", |_, call, (Id(unit), is_active)| {
        call.command(|it| it.set_active(unit, is_active))
    })?;
    world.add("set_owner", |_, call, (Id(unit), owner)| {
        let owner = call.owner(owner)?;
        call.command(|it| it.set_owner(unit, owner))
    })?;
    world.add("set_kind", |_, call, (Id(unit), Text(kind))| {
        let kind = kind_named(call.context.setup(), &kind)?;
        call.command(|it| it.set_kind(unit, kind))
    })?;
    world.add("set_radius", |_, call, (Id(unit), Number(radius))| {
        call.command(|it| it.set_radius(unit, radius))
    })?;
    world.add(
        "set_speed",
        |_, call, (Id(unit), speed): (_, Option<Number>)| {
            call.command(|it| it.set_speed(unit, speed.map(|it| it.0)))
        },
    )?;
    world.add(
        "set_sight",
        |_, call, (Id(unit), range): (_, Option<Number>)| {
            call.command(|it| it.set_sight(unit, range.map(|it| it.0)))
        },
    )?;
    world.add(
        "set_visibility",
        |_, call, (Id(unit), Text(name), to): (_, _, Option<Whole>)| {
            let visibility = match name.as_str() {
                "normal" => Visibility::Normal,
                "hidden" => Visibility::Hidden,
                "revealed" => Visibility::Revealed,
                _ => {
                    return refuse(unknown(
                        "visibility",
                        &name,
                        ["normal", "hidden", "revealed"],
                    ));
                }
            };
            let to = to.map(|player| call.player(player)).transpose()?;
            call.command(|it| match to {
                Some(player) => it.set_visibility_to(unit, player, visibility),
                None => it.set_visibility(unit, visibility),
            })
        },
    )
}

/// Gives a new entity components, in the order of their names.
fn furnish(call: &Call<'_>, entity: Entity, components: Option<Table>) -> Result<Id> {
    let mut sorted = BTreeMap::new();
    if let Some(components) = components {
        each_entry(&contents(&components), |Text(name), value: Value| {
            sorted.insert(name, value);
            Ok(())
        })?;
    }
    for (name, value) in &sorted {
        call.add_component(entity, name, value)?;
    }
    Ok(Id(entity))
}

fn set_collider(_: &Lua, call: &Call<'_>, (Id(unit), table): (Id, Option<Table>)) -> Result<()> {
    let collider = table.as_ref().map(collider).transpose()?;
    call.command(|commands| commands.set_collider(unit, collider))
}

fn collider(table: &Table) -> Result<Collider> {
    let options = Options::new(Some(table), &["shapes", "sensor", "reports", "map"])?;
    let mut shapes = Vec::new();
    if let Some(listed) = options.get::<Table>("shapes")? {
        for table in contents(&listed).sequence_values::<Table>() {
            shapes.push(shape(&table?)?);
        }
    }
    let mut collider = Collider::of(shapes);
    collider.sensor = options.get("sensor")?.unwrap_or(false);
    collider.reports = options.get("reports")?.unwrap_or(collider.sensor);
    collider.map = options.get("map")?.unwrap_or(false);
    collider.check().or_else(refuse).map(|()| collider)
}

fn shape(table: &Table) -> Result<Shape> {
    let options = Options::new(Some(table), &["radius", "size", "offset"])?;
    let offset = options.get("offset")?.map_or(Vec2::ZERO, |Point(it)| it);
    match (options.get("radius")?, options.get("size")?) {
        (Some(Number(radius)), None) => Ok(Shape::Circle { offset, radius }),
        (None, Some(Point(size))) => Ok(Shape::Rect { offset, size }),
        _ => refuse("a shape has either a `radius` or a `size`"),
    }
}

fn order(
    lua: &Lua,
    call: &Call<'_>,
    (player, units, Text(name), fields): (Whole, Table, Text, Value),
) -> Result<()> {
    let game = call.context.game();
    let player = call.player(player)?;
    if game.order_names().all(|known| known != name) {
        return refuse(unknown("order", &name, game.order_names()));
    }
    let units = contents(&units)
        .sequence_values()
        .map(|unit| unit.map(|Id(it)| it))
        .collect::<Result<Vec<_>>>()?;
    // The order's own work comes later, where no clock would see it.
    budget::charge(limits::COMMAND_WORK * units.len() as u64)?;
    let action = match call.bindings.orders.get(&name) {
        Some(order_type) => {
            let fields = or_empty(lua, fields)?;
            let bytes = encode(order_type, &fields, Some(call.context.setup()));
            let bytes = bytes.or_else(|error| refuse(format!("{name}: {}", cause(&error))))?;
            budget::charge(bytes.len() as u64)?;
            game.action_of_bytes(&name, bytes)
                .expect("the game has the order")
        }
        None => host_action(game, &name, &fields)?,
    };
    match call.effects {
        Effects::Orders(seat, _) if seat != player => refuse(format!("this bot is player {seat}")),
        Effects::Orders(_, orders) => {
            budget::charge(limits::COMMAND_WORK)?;
            orders.borrow_mut().push(action.given_to(units));
            Ok(())
        }
        _ => call.command(|commands| commands.order(player, units, action)),
    }
}

/// An order of the host game, whose fields have the form that they have in JSON.
fn host_action(game: &Game, name: &str, fields: &Value) -> Result<Action> {
    let parse =
        |json: Json| game.parse_action(name, &mut <dyn erased_serde::Deserializer>::erase(json));
    let action = match to_json(fields)? {
        json if json.is_null() || json.as_object().is_some_and(|it| it.is_empty()) => {
            parse(Json::Null).or_else(|_| parse(Json::Object(serde_json::Map::new())))
        }
        json => parse(json),
    };
    action.or_else(|cause| refuse(format!("{name}: {cause}")))
}
