//! The functions of `world` that tell of one unit. Each gives nil for an entity that is none.

use mlua::{FromLua, Lua, Result, Table, Value};
use phalanx_sim::{Body, Context, MarchEnd, Unit, Vec2};

use super::{Library, number_of_owner};
use crate::call::Call;
use crate::values::{Id, Number, Point, name_of_kind};

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    world.add("is_alive", |_, call, entity: Option<Id>| {
        Ok(entity.is_some_and(|Id(entity)| call.context.is_alive(entity)))
    })?;
    world.add("position", |_, call, Id(unit)| {
        Ok(call.context.body(unit).map(|body| Point(body.position())))
    })?;
    world.add("kind", |lua, call, Id(unit)| {
        let tag = call.context.tag(unit);
        let name = tag.and_then(|tag| name_of_kind(call.context.setup(), tag.kind));
        name.map(|name| lua.create_string(name)).transpose()
    })?;
    world.add("owner", |_, call, Id(unit)| {
        Ok(call
            .context
            .tag(unit)
            .and_then(|tag| number_of_owner(tag.player)))
    })?;
    world.add("is_marching", |_, call, Id(unit)| {
        Ok(call.context.body(unit).is_some_and(Body::is_marching))
    })?;
    world.add("unit", |lua, call, Id(unit)| {
        let body = call.context.body(unit);
        body.map(|body| describe_body(lua, &call.context, body))
            .transpose()
    })?;
    world.add("distance", |_, call, (a, b): (Place, Place)| {
        let ends = a.disc(call).zip(b.disc(call));
        Ok(ends.map(|((a, _), (b, _))| distance(a, b)))
    })?;
    world.add("gap", |_, call, (a, b): (Place, Place)| {
        let ends = a.disc(call).zip(b.disc(call));
        Ok(ends.map(|((a, first), (b, second))| distance(a, b) - first - second))
    })?;
    world.add("sees", |_, call, (player, place): (_, Place)| {
        let context = &call.context;
        let player = call.player(player)?;
        Ok(match place {
            Place::Point(point) => context.sees_point(player, point),
            Place::Unit(Id(unit)) => context
                .body(unit)
                .is_some_and(|it| context.sees(player, it)),
        })
    })
}

/// In floats, since two points can be farther apart than the engine's numbers go.
fn distance(a: Vec2, b: Vec2) -> f64 {
    let across = Number(a.x).to_float() - Number(b.x).to_float();
    let down = Number(a.y).to_float() - Number(b.y).to_float();
    (across * across + down * down).sqrt()
}

/// A point, or a unit.
enum Place {
    Point(Vec2),
    Unit(Id),
}

impl Place {
    /// Its centre and its radius.
    fn disc(&self, call: &Call<'_>) -> Option<(Vec2, f64)> {
        match *self {
            Self::Point(point) => Some((point, 0.0)),
            Self::Unit(Id(unit)) => {
                let body = call.context.body(unit)?;
                Some((body.position(), Number(body.radius()).to_float()))
            }
        }
    }
}

impl FromLua for Place {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        match value {
            Value::Table(_) => Ok(Self::Point(Point::of(&value)?.0)),
            _ => Id::of(&value).map(Self::Unit),
        }
    }
}

/// What a hook is told of a unit.
pub(crate) fn describe_unit(lua: &Lua, context: &Context<'_>, unit: &Unit) -> Result<Table> {
    let table = lua.create_table()?;
    table.raw_set("kind", name_of_kind(context.setup(), unit.kind))?;
    table.raw_set("owner", number_of_owner(unit.player))?;
    table.raw_set("position", Point(unit.at))?;
    table.raw_set("radius", unit.radius.map(Number))?;
    Ok(table)
}

fn describe_body(lua: &Lua, context: &Context<'_>, body: &Body) -> Result<Table> {
    let unit = Unit::new(body.kind(), body.player(), body.position());
    let table = describe_unit(lua, context, &unit.with_radius(body.radius()))?;
    let entity = body.entity();
    let march_end = body.march_end().map(|end| match end {
        MarchEnd::Arrived => "arrived",
        MarchEnd::OutOfReach => "out_of_reach",
        _ => "gave_up",
    });
    table.raw_set("velocity", Point(body.velocity()))?;
    table.raw_set("speed", Number(context.speed_of(body)))?;
    table.raw_set("sight", Number(context.sight_of(body)))?;
    table.raw_set(
        "facing",
        context.facing(entity).map(|it| Number(it.to_degrees())),
    )?;
    table.raw_set("destination", context.destination(entity).map(Point))?;
    table.raw_set("is_marching", body.is_marching())?;
    table.raw_set("is_holding", body.is_holding())?;
    table.raw_set("is_active", body.is_active())?;
    table.raw_set("march_end", march_end)?;
    Ok(table)
}
