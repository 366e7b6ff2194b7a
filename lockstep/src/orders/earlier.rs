//! Reads the orders of a thin client that was built for the rules that its match had before an upgrade.
//!
//! An order's bytes name neither the order nor its fields, so they mean what the sender's schema says.

use phalanx_protocol::{Build, Refusal, Rules};
use phalanx_replay::{Era, Module, RulesError};
use phalanx_sim::schema::{GameSchema, Migration, StoredRules};
use phalanx_sim::{Game, OrderError};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Rules by which a match was played before an upgrade. The session log keeps them, since the
/// journal of a lobby does not.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct EarlierRules {
    pub(crate) rules: Rules,
    /// Version 0.1.0 stored none, so there it is the module's, if the game has one.
    schema: Option<HexSchema>,
}

impl EarlierRules {
    pub(crate) fn of(era: &Era, game: &Game) -> Result<Self, RulesError> {
        let mut schema = era.schema.clone();
        if schema.is_none() {
            let mut modules = Module::all_of(game)?.into_iter();
            let module = modules.rfind(|module| *module.rules() == era.rules);
            schema = module.map(|module| module.schema().clone());
        }
        Ok(Self {
            rules: era.rules.clone(),
            schema: schema.map(HexSchema),
        })
    }

    pub(crate) fn has_schema_of(&self, build: Build) -> bool {
        let schema = self.schema.as_ref();
        schema.is_some_and(|HexSchema(schema)| Build::digest(schema) == build.schema)
    }

    /// The bytes that `game` has for an order of these rules.
    pub(crate) fn migrate_order(&self, game: &Game, bytes: &[u8]) -> Result<Vec<u8>, Refusal> {
        let refuse = |cause: &dyn ToString| {
            Refusal::malformed(&OrderError::Refused(cause.to_string().into()))
        };
        let stored = match &self.schema {
            Some(HexSchema(schema)) => StoredRules::Schema(schema.clone()),
            None if self.rules.game_version == game.version() => StoredRules::Release {
                game: self.rules.game.clone(),
                game_version: self.rules.game_version,
            },
            // Only the engine's part of such an order is known, and the rest would be a guess.
            None => {
                let cause = "the server has been upgraded, and lacks the rules module of this \
                             client's version; use a build of the server's release";
                return Err(refuse(&cause));
            }
        };
        let migration = Migration::new(game, stored);
        let migrated = migration.and_then(|mut migration| migration.order(bytes));
        migrated.map_err(|error| refuse(&error))
    }
}

/// A schema that is stored as its encoding, in hex digits.
#[derive(Clone, PartialEq, Eq)]
struct HexSchema(GameSchema);

impl Serialize for HexSchema {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        hex::serialize(self.0.encode(), to)
    }
}

impl<'de> Deserialize<'de> for HexSchema {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let bytes: Vec<u8> = hex::deserialize(from)?;
        let schema = GameSchema::decode(&bytes);
        schema.map(Self).map_err(D::Error::custom)
    }
}
