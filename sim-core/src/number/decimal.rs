//! Decimal numbers in text formats: the one place where a float is touched.
#![expect(
    clippy::disallowed_types,
    reason = "serde hands decimals over as f64, and the conversion is exact bit manipulation"
)]

use std::fmt;

use fixed::traits::ToFixed;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Fx;

struct Decimal;

fn nearest<E: Error>(value: impl ToFixed + fmt::Debug + Copy) -> Result<Fx, E> {
    let refusal = || {
        E::custom(format!(
            "{value:?} is not a number between -32768 and 32768"
        ))
    };
    value.checked_to_fixed().map(Fx).ok_or_else(refusal)
}

impl Visitor<'_> for Decimal {
    type Value = Fx;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Fx, E> {
        nearest(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Fx, E> {
        nearest(value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Fx, E> {
        nearest(value)
    }
}

impl<'de> Deserialize<'de> for Fx {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_f64(Decimal)
    }
}

impl Serialize for Fx {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.to_num())
    }
}
