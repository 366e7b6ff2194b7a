//! The functions of `world` for the time, the players and the scenario.

use mlua::{Lua, Result, Value};
use phalanx_sim::Fx;
use phalanx_sim::setup::{Fields, Scope};

use super::Library;
use crate::call::Call;
use crate::fault::{refuse, unknown};
use crate::state::PlayerValue;
use crate::values::{Number, Text, Whole, decode, kind_named};

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    world.add("tick", |_, call, ()| Ok(call.context.tick().0))?;
    world.add("ticks", |_, call, Number(seconds)| Ok(call.ticks(seconds)))?;
    world.add("players", |lua, call, ()| {
        lua.create_sequence_from(0..call.context.setup().players)
    })?;
    world.add(
        "are_allies",
        |_, call, (a, b): (Option<Whole>, Option<Whole>)| {
            let is_seated = a.is_some() && b.is_some();
            let allies = call.context.allies_of(call.owner(a)?);
            Ok(allies.contains(call.owner(b)?) && is_seated)
        },
    )?;
    world.add("are_enemies", |_, call, (a, b)| {
        Ok(call
            .context
            .enemies_of(call.owner(a)?)
            .contains(call.owner(b)?))
    })?;
    world.add("kinds", |lua, call, ()| {
        let kinds = call.context.setup().kinds.iter();
        lua.create_sequence_from(kinds.map(|kind| kind.name.as_str()))
    })?;
    world.add("kind_radius", |_, call, Text(kind)| {
        let setup = call.context.setup();
        Ok(Number(
            setup.kinds[usize::from(kind_named(setup, &kind)?.0)].radius,
        ))
    })?;
    world.add("scenario_field", |lua, call, Text(name)| {
        field(
            lua,
            call,
            Scope::Scenario,
            &call.context.setup().fields,
            &name,
        )
    })?;
    world.add("kind_field", |lua, call, (Text(kind), Text(name))| {
        let setup = call.context.setup();
        let kind = &setup.kinds[usize::from(kind_named(setup, &kind)?.0)];
        field(lua, call, Scope::Kind, &kind.fields, &name)
    })?;
    world.add("player_value", |_, call, (player, Text(name))| {
        Ok((player_value(call, &name)?.read)(
            &call.context,
            call.player(player)?,
        ))
    })?;
    world.add(
        "set_player_value",
        |_, call, (player, Text(name), Whole(value))| {
            call.require_writing()?;
            (player_value(call, &name)?.write)(&call.context, call.player(player)?, value);
            Ok(())
        },
    )
}

impl Call<'_> {
    /// The whole number of ticks that is nearest to a time.
    pub(super) fn ticks(&self, seconds: Fx) -> i64 {
        let rate = i64::from(self.context.setup().tick_rate);
        (i64::from(seconds.to_bits()) * rate + (1 << 15)) >> 16
    }
}

fn field(lua: &Lua, call: &Call<'_>, scope: Scope, given: &Fields, name: &str) -> Result<Value> {
    let known = &call.bindings.fields[usize::from(scope == Scope::Kind)];
    let Some(value_type) = known.get(name) else {
        return refuse(unknown("field", name, known.keys().map(String::as_str)));
    };
    let setup = Some(call.context.setup());
    let bytes = given.bytes(name);
    bytes.map_or(Ok(Value::Nil), |bytes| {
        decode(lua, value_type, bytes, setup)
    })
}

fn player_value<'a>(call: &Call<'a>, name: &str) -> Result<&'a PlayerValue> {
    let known = &call.bindings.player_values;
    let names = known.keys().map(String::as_str);
    let found = known.get(name);
    found.map_or_else(|| refuse(unknown("value of a player", name, names)), Ok)
}
