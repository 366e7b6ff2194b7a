//! The functions of `world` that read and write a field of many components at once.

use mlua::{Lua, Result, Table, Value};
use phalanx_sim::Fx;
use phalanx_sim::reflect::{Role, ValueType};
use phalanx_sim::state::{Reader, append};

use super::Library;
use super::state::check_size;
use crate::call::Call;
use crate::fault::refuse;
use crate::limits::VALUE_BYTES;
use crate::state::Binding;
use crate::values::{self, Field, IS_SOUND, Number, Text, contents, leading_numbers, list_of};

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    world.add("column", column)?;
    world.add("set_column", set_column)
}

fn column(lua: &Lua, call: &Call<'_>, (Text(name), field): (Text, Option<Text>)) -> Result<Table> {
    let it = call.bindings.find(Role::Component, &name)?;
    let field = Field::of(&it.value_type, field.as_ref().map(|it| it.0.as_str()))?;
    let signed = |whole: &[u8], bits| {
        Reader::new(field.onward(whole))
            .signed(bits)
            .expect(IS_SOUND)
    };
    match field.value_type {
        ValueType::Signed(64) => list_of(lua, &gather(call, it, |whole| signed(whole, 64))),
        ValueType::Fixed => {
            let read = |whole: &[u8]| Number(Fx::from_bits(signed(whole, 32) as i32)).to_float();
            list_of(lua, &gather(call, it, read))
        }
        other => {
            let setup = Some(call.context.setup());
            let list = lua.create_table()?;
            let items = gather(call, it, |whole| whole[field.place_in(whole)].to_vec());
            for (index, bytes) in (1..).zip(items) {
                list.raw_set(index, values::decode(lua, other, &bytes, setup)?)?;
            }
            Ok(list)
        }
    }
}

#[inline]
fn gather<T>(call: &Call<'_>, binding: &Binding, read: impl Fn(&[u8]) -> T) -> Vec<T> {
    let mut items = Vec::new();
    let mut add = |_, whole: &[u8]| items.push(read(whole));
    binding.storage.each(&call.context, binding.table, &mut add);
    items
}

fn set_column(
    lua: &Lua,
    call: &Call<'_>,
    (Text(name), field, list): (Text, Option<Text>, Table),
) -> Result<()> {
    let it = call.writable(Role::Component, &name)?;
    let field = Field::of(&it.value_type, field.as_ref().map(|it| it.0.as_str()))?;
    let setup = Some(call.context.setup());
    let list = contents(&list);
    let one_by_one = |index: usize, new: &mut Vec<u8>| {
        values::append(field.value_type, &list.raw_get(index + 1)?, setup, new)
    };
    let count = match field.value_type {
        ValueType::Signed(64) => {
            let integers = leading_numbers::<i64>(lua, &list)?;
            scatter(call, it, field, |index, new| match integers.get(index) {
                Some(integer) => {
                    append(new, integer);
                    Ok(())
                }
                None => one_by_one(index, new),
            })?
        }
        ValueType::Fixed => {
            let numbers = leading_numbers::<f64>(lua, &list)?;
            scatter(call, it, field, |index, new| match numbers.get(index) {
                Some(&number) => Number::of(&Value::Number(number)).map(|it| append(new, &it.0)),
                None => one_by_one(index, new),
            })?
        }
        _ => scatter(call, it, field, one_by_one)?,
    };
    if !list.raw_get::<Value>(count + 1)?.is_nil() {
        return refuse(format!(
            "the list has more items than the {count} entities that have a {name}"
        ));
    }
    Ok(())
}

/// Has `write` append the field of each component in place of the old, and counts the components.
#[inline]
fn scatter(
    call: &Call<'_>,
    binding: &Binding,
    field: Field<'_>,
    write: impl Fn(usize, &mut Vec<u8>) -> Result<()>,
) -> Result<usize> {
    let mut count = 0;
    let mut written = 0;
    let mut rewrite = |old: &[u8], new: &mut Vec<u8>| {
        let place = field.place_in(old);
        // These are a few bytes, for which a call of `memcpy` takes longer.
        old[..place.start].iter().for_each(|&byte| new.push(byte));
        write(count, new)?;
        written += new.len() - place.start;
        old[place.end..].iter().for_each(|&byte| new.push(byte));
        count += 1;
        if written > VALUE_BYTES {
            call.count_written(std::mem::take(&mut written))?;
        }
        check_size(new)
    };
    binding
        .storage
        .rewrite_each(&call.context, binding.table, &mut rewrite)?;
    call.count_written(written).map(|()| count)
}
