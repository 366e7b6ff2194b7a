//! The JSON bodies of the API and the webhook. Only [`Invites`] holds secrets.
//!
//! The doc comments here are also the descriptions in the OpenAPI document. Words such as a state
//! are strings, so that a caller can read those that a later server adds.

mod answers;
mod convert;
mod requests;

pub use self::answers::*;
pub use self::requests::*;
pub use super::overrides::{MatchOverrides, OptionValue};
