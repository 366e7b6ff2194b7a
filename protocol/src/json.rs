//! What JSON carries in another form than bincode: bytes, 64-bit numbers, and a game's own values.

use std::fmt::{self, Write};

use phalanx_sim::state::Value;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// A value whose form is the game's. It is JSON in both encodings: in bincode, as a text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Json(String);

impl Json {
    /// The JSON of one of the engine's own values.
    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).expect("the engine's values have a form in JSON"))
    }

    /// The JSON text. If it came in bincode, nobody has checked that it is JSON.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The value, unless the text is no JSON.
    pub fn parse(&self) -> serde_json::Result<serde_json::Value> {
        serde_json::from_str(&self.0)
    }
}

/// The default is `null`.
impl Default for Json {
    fn default() -> Self {
        Self("null".to_owned())
    }
}

impl From<&serde_json::Value> for Json {
    fn from(value: &serde_json::Value) -> Self {
        Self(value.to_string())
    }
}

/// Decimals are rounded to a hundredth, which is finer than a view's positions.
impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        let mut text = String::new();
        write_rounded(&mut text, value).expect("a string takes any text");
        Self(text)
    }
}

fn write_rounded(text: &mut String, value: &Value) -> fmt::Result {
    let separator = |place: usize| if place == 0 { "" } else { "," };
    match value {
        Value::Fixed(number) => {
            let hundredths = (f64::from(number.to_bits()) / 655.36).round();
            write!(text, "{}", hundredths / 100.0 + 0.0)
        }
        Value::List(items) => {
            text.push('[');
            for (place, item) in items.iter().enumerate() {
                text.push_str(separator(place));
                write_rounded(text, item)?;
            }
            text.write_char(']')
        }
        Value::Record(fields) => {
            text.push('{');
            for (place, (name, field)) in fields.iter().enumerate() {
                write!(text, "{}{}:", separator(place), serde_json::json!(name))?;
                write_rounded(text, field)?;
            }
            text.write_char('}')
        }
        plain => write!(text, "{plain}"),
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if !to.is_human_readable() {
            return to.serialize_str(&self.0);
        }
        let raw: &RawValue = serde_json::from_str(&self.0).map_err(serde::ser::Error::custom)?;
        raw.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if !from.is_human_readable() {
            return String::deserialize(from).map(Self);
        }
        Box::<RawValue>::deserialize(from).map(|raw| Self(raw.get().to_owned()))
    }
}

/// In JSON, bytes are in base64 with padding.
pub(crate) mod bytes {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    use super::{Deserialize, Deserializer, Error, Serializer};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => to.serialize_str(&STANDARD.encode(bytes)),
            false => to.serialize_bytes(bytes),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        match from.is_human_readable() {
            true => STANDARD
                .decode(String::deserialize(from)?)
                .map_err(D::Error::custom),
            false => serde_bytes::deserialize(from),
        }
    }
}

/// In JSON, a random 64-bit number is 16 hex digits, since JavaScript would round it.
pub(crate) mod wide {
    use super::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(number: &u64, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => hex::serialize(number.to_be_bytes(), to),
            false => to.serialize_u64(*number),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        match from.is_human_readable() {
            true => hex::deserialize(from).map(u64::from_be_bytes),
            false => u64::deserialize(from),
        }
    }
}

/// In JSON, a secret is 32 hex digits. No error quotes it.
pub(crate) mod secret {
    use serde::Serialize;

    use super::{Deserialize, Deserializer, Error, Serializer};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8; 16], to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => hex::serialize(bytes, to),
            false => bytes.serialize(to),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<[u8; 16], D::Error> {
        match from.is_human_readable() {
            true => {
                hex::deserialize(from).map_err(|_| D::Error::custom("a secret is 32 hex digits"))
            }
            false => Deserialize::deserialize(from),
        }
    }
}
