//! The functions of `math` whose results would differ between machines, done alike on all.

use mlua::{FromLua, Lua, Result, Table, Value};

use crate::call;
use crate::fault::refuse;
use crate::values::Whole;

/// A number. mlua would take a string for one too, as the machine's C library reads it.
struct Float(f64);

impl FromLua for Float {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        match value {
            Value::Integer(whole) => Ok(Self(whole as f64)),
            Value::Number(number) => Ok(Self(number)),
            other => refuse(format!("expected a number, got {}", other.type_name())),
        }
    }
}

pub(super) fn library(lua: &Lua) -> Result<Table> {
    let math = lua.create_table()?;
    let of_one_number = [
        ("sin", libm::sin as fn(f64) -> f64),
        ("cos", libm::cos),
        ("tan", libm::tan),
        ("asin", libm::asin),
        ("acos", libm::acos),
        ("exp", libm::exp),
        // That of MinGW rounds twice.
        ("sqrt", f64::sqrt),
    ];
    for (name, function) in of_one_number {
        math.set(
            name,
            lua.create_function(move |_, Float(x)| Ok(function(x)))?,
        )?;
    }
    let atan = |_: &Lua, (Float(y), x): (Float, Option<Float>)| {
        Ok(libm::atan2(y, x.map_or(1.0, |it| it.0)))
    };
    math.set("atan", lua.create_function(atan)?)?;
    math.set("log", lua.create_function(log)?)?;
    math.set("random", lua.create_function(random)?)?;
    Ok(math)
}

fn log(_: &Lua, (Float(x), base): (Float, Option<Float>)) -> Result<f64> {
    Ok(match base.map(|it| it.0) {
        None => libm::log(x),
        Some(2.0) => libm::log2(x),
        Some(10.0) => libm::log10(x),
        Some(base) => libm::log(x) / libm::log(base),
    })
}

fn random(_: &Lua, bounds: (Option<Whole>, Option<Whole>)) -> Result<Value> {
    let bits = call::with(|call| Ok(call.random_bits()))?;
    let (low, high) = match bounds {
        (None, None) => return Ok(Value::Number((bits >> 11) as f64 / (1_u64 << 53) as f64)),
        (Some(Whole(low)), Some(Whole(high))) => (low, high),
        (Some(Whole(high)), None) | (None, Some(Whole(high))) => (1, high),
    };
    if low > high {
        return refuse(format!("there is no number from {low} to {high}"));
    }
    let choices = u128::from(high.abs_diff(low)) + 1;
    let offset = (u128::from(bits) * choices) >> 64;
    Ok(Value::Integer(low.wrapping_add(offset as i64)))
}
