//! Converts between JSON and Godot's values. Whole numbers stay whole, and a point is a `Vector2`.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use phalanx_embed::{ErrorKind, Json};
use serde_json::{Map, Number};

use crate::Result;

/// An array may contain itself. No game's type is nested half as deep as this.
const DEEPEST: usize = 32;
/// Up to here a float holds every whole number.
const LARGEST_WHOLE_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// No coordinate of a point is larger.
const LARGEST_COORDINATE: f64 = 32_768.0;

pub(crate) fn to_variant(json: &Json) -> Variant {
    match json {
        Json::Null => Variant::nil(),
        Json::Bool(truth) => truth.to_variant(),
        Json::Number(number) => number_to_variant(number),
        Json::String(text) => text.to_variant(),
        Json::Array(items) => VarArray::from_iter(items.iter().map(to_variant)).to_variant(),
        Json::Object(fields) => match as_point(fields) {
            Some(point) => point.to_variant(),
            None => to_dictionary(json).to_variant(),
        },
    }
}

/// What is no object gives an empty dictionary.
pub(crate) fn to_dictionary(json: &Json) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in json.as_object().into_iter().flatten() {
        dictionary.set(key.as_str(), &to_variant(value));
    }
    dictionary
}

/// Godot's integers are signed, so the largest unsigned ones keep their bits and turn negative.
fn number_to_variant(number: &Number) -> Variant {
    match number.as_i64().or(number.as_u64().map(u64::cast_signed)) {
        Some(whole) => whole.to_variant(),
        None => number.as_f64().unwrap_or(f64::NAN).to_variant(),
    }
}

fn as_point(fields: &Map<String, Json>) -> Option<Vector2> {
    let coordinate = |name| {
        let number = fields.get(name)?.as_f64()?;
        (number.abs() <= LARGEST_COORDINATE).then_some(number as f32)
    };
    let point = Vector2::new(coordinate("x")?, coordinate("y")?);
    (fields.len() == 2).then_some(point)
}

/// `what` names the dictionary in an error.
pub(crate) fn from_dictionary(dictionary: &AnyDictionary, what: &str) -> Result<Json> {
    let json = object(dictionary, 0);
    json.map_err(|cause| ErrorKind::Argument.because(format_args!("{what}: {cause}")))
}

type Converted = std::result::Result<Json, String>;

fn from_variant(value: &Variant, depth: usize) -> Converted {
    if depth > DEEPEST {
        return Err("it is nested too deep, or contains itself".to_owned());
    }
    match value.get_type() {
        VariantType::NIL => Ok(Json::Null),
        VariantType::BOOL => Ok(value.to::<bool>().into()),
        VariantType::INT => Ok(value.to::<i64>().into()),
        VariantType::FLOAT => number(value.to()),
        VariantType::STRING | VariantType::STRING_NAME => Ok(value.to_string().into()),
        VariantType::VECTOR2 => point(value.to()),
        VariantType::VECTOR2I => point(value.to::<Vector2i>().to_vector2()),
        VariantType::VECTOR3 => {
            let Vector3 { x, z, .. } = value.to();
            point(Vector2::new(x, z))
        }
        VariantType::DICTIONARY => object(&value.to(), depth),
        // Godot turns each packed array into a plain one.
        other => match value.try_to_relaxed::<VarArray>() {
            Ok(items) => list(items.iter_shared(), depth),
            Err(_) => match value.try_to::<AnyArray>() {
                Ok(items) => list(items.iter_shared(), depth),
                Err(_) => Err(format!("a value of the type {other:?} can't be sent")),
            },
        },
    }
}

/// A whole float, as a `SpinBox` gives it, can stand for an integer.
fn number(float: f64) -> Converted {
    if !float.is_finite() {
        Err(format!("{float} is no finite number"))
    } else if float.fract() == 0.0 && float.abs() <= LARGEST_WHOLE_FLOAT {
        Ok((float as i64).into())
    } else {
        Ok(float.into())
    }
}

fn point(Vector2 { x, y }: Vector2) -> Converted {
    Ok(Json::Array(vec![number(x.into())?, number(y.into())?]))
}

fn list(items: impl Iterator<Item = Variant>, depth: usize) -> Converted {
    items.map(|item| from_variant(&item, depth + 1)).collect()
}

fn object(dictionary: &AnyDictionary, depth: usize) -> Converted {
    let mut fields = Map::new();
    for (key, value) in dictionary.iter_shared() {
        let field = from_variant(&value, depth + 1).map_err(|cause| match depth {
            0 => format!("{key}: {cause}"),
            _ => cause,
        })?;
        fields.insert(key.to_string(), field);
    }
    Ok(Json::Object(fields))
}
