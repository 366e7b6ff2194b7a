//! A game's own values in a scenario.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::Setup;
use crate::State;
use crate::state::{decode, encode};

/// A value that a game lets scenarios give, at the top or in a kind.
pub trait Field: State + DeserializeOwned {
    /// Its name in a scenario.
    const NAME: &'static str;

    /// Checks it before a match starts.
    ///
    /// # Errors
    /// With a message that says what is wrong and what is allowed.
    fn check(&self, setup: &Setup) -> Result<(), String> {
        let _ = setup;
        Ok(())
    }
}

/// Where in a scenario a [`Field`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// At the top.
    Scenario,
    /// In a kind.
    Kind,
}

/// The [`Field`]s that were given, encoded, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, State)]
pub struct Fields(pub(crate) BTreeMap<String, Vec<u8>>);

impl Fields {
    /// Gives a field, or replaces it.
    pub fn set<F: Field>(&mut self, value: &F) {
        self.0.insert(F::NAME.into(), encode(value));
    }

    /// The bytes of the field with this name, if it was given.
    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// A field, if it was given and is well formed. It is decoded on each call.
    pub fn get<F: Field>(&self) -> Option<F> {
        decode(self.0.get(F::NAME)?).ok()
    }
}
