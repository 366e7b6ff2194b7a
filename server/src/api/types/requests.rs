//! The bodies of requests.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use phalanx_protocol::{Name, Text};
use schemars::JsonSchema;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::super::limits::LABEL_BYTES;
use super::MatchOverrides;

/// What lists call a match.
pub type Label = Text<LABEL_BYTES>;

/// A request for a match. Durations are like `90s`. A setting that is left out is the server's.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Creation {
    /// A built-in scenario's name. Give this or `scenario_text`.
    pub scenario: Option<String>,
    /// A scenario in RON.
    pub scenario_text: Option<String>,
    /// The Moving AI map that stands for that scenario's `File` map.
    pub map_text: Option<String>,
    /// What lists call the match, in at most 255 bytes.
    #[schemars(with = "Option<String>")]
    pub label: Option<Label>,
    /// The seed, in place of the scenario's. Without it a thin-only match draws a secret one,
    /// unless it is stepped and its `scenario_text` names a seed other than 0.
    pub seed: Option<u64>,
    /// By seat, the bots that the server plays, such as `{"1": "rush"}`.
    pub bots: BTreeMap<u16, String>,
    /// By seat, the players' names, each of at most 48 bytes.
    #[schemars(with = "BTreeMap<u16, String>")]
    pub names: BTreeMap<u16, Name>,
    /// The settings in place of the server's.
    #[serde(flatten)]
    pub settings: MatchOverrides,
}

/// This is not derived, since `flatten` would buffer unknown fields of any size before it refuses
/// them, and its errors would not name the field.
impl<'de> Deserialize<'de> for Creation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(CreationVisitor)
    }
}

struct CreationVisitor;

impl<'de> Visitor<'de> for CreationVisitor {
    type Value = Creation;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a request for a match")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Creation, A::Error> {
        let mut creation = Creation::default();
        let mut seen = BTreeSet::new();
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "scenario" => creation.scenario = fields.next_value()?,
                "scenario_text" => creation.scenario_text = fields.next_value()?,
                "map_text" => creation.map_text = fields.next_value()?,
                "label" => creation.label = fields.next_value()?,
                "seed" => creation.seed = fields.next_value()?,
                "bots" => creation.bots = fields.next_value()?,
                "names" => creation.names = fields.next_value()?,
                setting => creation.settings.read(setting, &mut fields)?,
            }
            if let Some(name) = seen.replace(name) {
                return Err(A::Error::custom(format!("duplicate field `{name}`")));
            }
        }
        Ok(creation)
    }
}

/// A request to have a bot play a seat.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SeatBot {
    /// The name of one of the game's bots.
    pub bot: String,
}
