//! Turns what a type's `Deserialize` finds wrong with a value into a message.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use crate::spelling;

/// An error without a position. It is plain text, which is all that survives `erased_serde`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct ValueError(String);

impl de::Error for ValueError {
    fn custom<T: Display>(cause: T) -> Self {
        Self(cause.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_value(found, expected)
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self(format!("expected {expected}, found {found}"))
    }

    fn unknown_variant(found: &str, valid: &'static [&'static str]) -> Self {
        Self(spelling::unknown("name", found, valid.iter().copied()))
    }

    fn unknown_field(found: &str, valid: &'static [&'static str]) -> Self {
        Self(spelling::unknown("field", found, valid.iter().copied()))
    }

    fn missing_field(name: &'static str) -> Self {
        Self(format!("the field `{name}` is missing"))
    }
}
