//! The functions of `world` for components, resources, events and timers.

use mlua::{Lua, LuaString, Result, Value};
use phalanx_sim::Entity;
use phalanx_sim::reflect::Role;
use phalanx_sim::state::encode as bytes_of;

use super::Library;
use crate::call::Call;
use crate::declarations::DUE;
use crate::fault::refuse;
use crate::limits::VALUE_BYTES;
use crate::state::{Binding, SLOT_BYTES};
use crate::values::{self, Field, Id, Number, Text, fields_of};

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    add_components(world)?;
    world.add("after", after)?;
    world.add("resource", |lua, call, Text(name)| {
        let it = call.bindings.find(Role::Resource, &name)?;
        call.decode(lua, it, &it.storage.resource(&call.context, it.table))
    })?;
    world.add(
        "set_resource",
        |_, call, (Text(name), value): (_, Value)| {
            let it = call.writable(Role::Resource, &name)?;
            let bytes = call.encode(it, &value)?;
            it.storage.set_resource(&call.context, it.table, &bytes)
        },
    )?;
    world.add("events", |lua, call, Text(name)| {
        let it = call.bindings.find(Role::Event, &name)?;
        let list = lua.create_table()?;
        for event in it.storage.events(&call.context, it.table) {
            list.raw_push(call.decode(lua, it, &event)?)?;
        }
        Ok(list)
    })?;
    world.add("emit", |lua, call, (Text(name), value)| {
        let it = call.writable(Role::Event, &name)?;
        let bytes = call.encode(it, &or_empty(lua, value)?)?;
        call.command(|commands| it.storage.emit(commands, it.table, &bytes))?
    })
}

fn add_components(world: &Library<'_>) -> Result<()> {
    world.add("has", |_, call, (Id(entity), Text(name))| {
        let it = call.bindings.find(Role::Component, &name)?;
        Ok(it.storage.has(&call.context, it.table, entity))
    })?;
    world.add("get", |lua, call, (Id(entity), Text(name))| {
        let it = call.bindings.find(Role::Component, &name)?;
        let bytes = it.storage.get(&call.context, it.table, entity);
        bytes.map_or(Ok(Value::Nil), |bytes| call.decode(lua, it, &bytes))
    })?;
    world.add(
        "set",
        |_, call, (Id(entity), Text(name), value): (_, _, Value)| {
            let it = call.writable(Role::Component, &name)?;
            match it
                .storage
                .set(&call.context, it.table, entity, &call.encode(it, &value)?)?
            {
                true => Ok(()),
                false => lacks(entity, &name),
            }
        },
    )?;
    world.add(
        "set_field",
        |_, call, (Id(entity), Text(name), Text(field), value): (_, _, _, Value)| {
            let it = call.writable(Role::Component, &name)?;
            let field = Field::of(&it.value_type, Some(&field))?;
            let Some(mut bytes) = it.storage.get(&call.context, it.table, entity) else {
                return lacks(entity, &name);
            };
            let new = values::encode(field.value_type, &value, Some(call.context.setup()))?;
            bytes.splice(field.place_in(&bytes), new);
            call.replace(it, entity, &bytes)
        },
    )?;
    world.add("add", |lua, call, (Id(entity), Text(name), value)| {
        call.add_component(entity, &name, &or_empty(lua, value)?)
    })?;
    world.add("remove", |_, call, (Id(entity), Text(name))| {
        let it = call.writable(Role::Component, &name)?;
        call.command(|commands| commands.remove_by_id(entity, it.table))
    })?;
    world.add("all", |lua, call, Text(name)| {
        let it = call.bindings.find(Role::Component, &name)?;
        let mut ids = Vec::new();
        let mut add = |entity, _: &[u8]| ids.push(Id::number(entity));
        it.storage.each(&call.context, it.table, &mut add);
        lua.create_sequence_from(ids)
    })
}

/// `world.each` takes a value with its bytes, and gives both back.
pub(super) fn add_private(private: &Library<'_>) -> Result<()> {
    private.add("borrow", |lua, call, (Id(entity), Text(name))| {
        let it = call.bindings.find(Role::Component, &name)?;
        let Some(bytes) = it.storage.get(&call.context, it.table, entity) else {
            return lacks(entity, &name);
        };
        Ok((call.decode(lua, it, &bytes)?, lua.create_string(bytes)?))
    })?;
    private.add("give_back", give_back)
}

/// Writes only the fields that have changed, since others may have been set meanwhile.
fn give_back(
    _: &Lua,
    call: &Call<'_>,
    (Id(entity), Text(name), value, before): (Id, Text, Value, LuaString),
) -> Result<()> {
    let it = call.bindings.find(Role::Component, &name)?;
    let before = before.as_bytes();
    let after = values::encode(&it.value_type, &value, Some(call.context.setup()))?;
    if after == *before || fields_of(&it.value_type).is_empty() {
        return Ok(());
    }
    let it = call.writable(Role::Component, &name)?;
    let Some(now) = it.storage.get(&call.context, it.table, entity) else {
        return lacks(entity, &name);
    };
    if now == *before {
        return call.replace(it, entity, &after);
    }
    let mut merged = Vec::new();
    for field in fields_of(&it.value_type) {
        let field = Field::of(&it.value_type, Some(&field.name))?;
        let [before, after, now] = [&before[..], &after, &now].map(|it| &it[field.place_in(it)]);
        merged.extend(if after == before { now } else { after });
    }
    call.replace(it, entity, &merged)
}

fn after(
    lua: &Lua,
    call: &Call<'_>,
    (Number(seconds), Text(name), value): (Number, Text, Value),
) -> Result<Id> {
    let it = call.writable(Role::Component, &name)?;
    if !it.is_timer {
        return refuse(format!("{name} is no timer; declare it with `game.timer`"));
    }
    let due = i64::from(call.context.tick().0) + call.ticks(seconds).max(1);
    let mut bytes = call.encode(it, &or_empty(lua, value)?)?;
    let place = Field::of(&it.value_type, Some(DUE))?.place_in(&bytes);
    bytes.splice(place, bytes_of(&due));
    call.count_written(SLOT_BYTES as usize)?;
    call.command(|commands| {
        let timer = commands.spawn(());
        it.storage
            .add(commands, it.table, timer, &bytes)
            .map(|()| Id(timer))
    })?
}

/// Nil stands for a table in which every field is left out.
pub(super) fn or_empty(lua: &Lua, value: Value) -> Result<Value> {
    match value {
        Value::Nil => lua.create_table().map(Value::Table),
        given => Ok(given),
    }
}

fn lacks<T>(entity: Entity, component: &str) -> Result<T> {
    refuse(format!(
        "the entity {entity} has no {component}; one that is added is there once this phase's functions have run"
    ))
}

#[inline]
pub(super) fn check_size(bytes: &[u8]) -> Result<()> {
    if bytes.len() > VALUE_BYTES {
        return refuse(format!(
            "the value is larger than the limit of {VALUE_BYTES} bytes"
        ));
    }
    Ok(())
}

impl<'a> Call<'a> {
    pub(super) fn writable(&self, role: Role, name: &str) -> Result<&'a Binding> {
        self.require_writing()?;
        match self.bindings.find(role, name)? {
            binding if binding.is_writable => Ok(binding),
            _ => refuse(format!("scripts may only read {name}")),
        }
    }

    fn decode(&self, lua: &Lua, binding: &Binding, bytes: &[u8]) -> Result<Value> {
        values::decode(lua, &binding.value_type, bytes, Some(self.context.setup()))
    }

    fn encode(&self, binding: &Binding, value: &Value) -> Result<Vec<u8>> {
        let bytes = values::encode(&binding.value_type, value, Some(self.context.setup()))?;
        self.count_written(bytes.len()).map(|()| bytes)
    }

    fn replace(&self, binding: &Binding, entity: Entity, bytes: &[u8]) -> Result<()> {
        check_size(bytes)?;
        self.count_written(bytes.len())?;
        let storage = &binding.storage;
        storage
            .set(&self.context, binding.table, entity, bytes)
            .map(drop)
    }

    pub(super) fn add_component(&self, entity: Entity, name: &str, value: &Value) -> Result<()> {
        let it = self.writable(Role::Component, name)?;
        let bytes = self.encode(it, value)?;
        self.count_written(SLOT_BYTES as usize)?;
        self.command(|commands| it.storage.add(commands, it.table, entity, &bytes))?
    }
}
