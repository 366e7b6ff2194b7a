//! The JSON bodies of the API and the webhook. Only [`Invites`] holds secrets.
//!
//! The doc comments here are also the descriptions in the OpenAPI document. Words such as a state
//! are strings, so that a caller can read those that a later server adds. A field that earlier
//! servers did not send has a default, so that their answers can be read.

mod convert;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use phalanx_protocol::{Name, Text};
use schemars::JsonSchema;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::overrides::settings_schema;
pub use super::overrides::{MatchOverrides, OptionValue};
use super::problem::Code;
pub use crate::Health;
use crate::MatchState;

/// The length of a match's label: that of the longest name of a file.
const LABEL_BYTES: usize = 255;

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
    /// What stands for that scenario's `File` map: a grid of letters, or Tiled's XML or JSON.
    pub map_text: Option<String>,
    /// In place of `map_text`, the map's file in base64. A PNG image needs this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map_base64: Option<String>,
    /// The texts of the tilesets and templates that a Tiled map links to, by their paths from its folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub map_files: BTreeMap<String, String>,
    /// The texts of a game in Lua, by their paths in its folder, with `game.lua` among them. The server
    /// takes them only if its setting `api.scripts` allows that.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<String, String>,
    /// That game's PNG images in base64, by their paths in its folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub images_base64: BTreeMap<String, String>,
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
                "map_base64" => creation.map_base64 = fields.next_value()?,
                "map_files" => creation.map_files = fields.next_value()?,
                "scripts" => creation.scripts = fields.next_value()?,
                "images_base64" => creation.images_base64 = fields.next_value()?,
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

/// The answer to a request that is refused.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub struct ErrorBody {
    /// Why it was refused.
    pub error: ErrorDetails,
}

/// The cause of a refusal.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ErrorDetails {
    /// The cause in one word, for programs.
    #[schemars(extend("enum" = Code::NAMES))]
    pub code: String,
    /// The cause for people. It may change.
    pub message: String,
}

/// What every answer about a match begins with.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Match {
    /// The match's id, in 16 hex digits.
    pub id: String,
    /// What lists call the match.
    pub label: String,
    /// When it was created.
    #[schemars(extend("format" = "date-time"))]
    pub created: String,
    /// When it finished or failed.
    pub closed: Option<String>,
    /// Whether it runs, and why not.
    #[schemars(extend("enum" = MatchState::NAMES))]
    pub state: String,
    /// Why it failed, was set aside or is unreadable; or why the server cut it short, for its
    /// memory or in a tick that did not finish.
    pub fault: Option<String>,
    /// Why it ended.
    #[schemars(extend("enum" = ["verdict", "tick_limit", "deserted", "stopped", "expired", null]))]
    pub reason: Option<String>,
    /// The game's verdict.
    pub result: Option<Verdict>,
    /// Who forfeited while still in the game, and why. The verdict cannot tell the causes apart.
    #[serde(default)]
    #[schemars(!default)]
    pub forfeits: Vec<Forfeit>,
    /// How often a replica's hash was not the server's.
    pub desyncs: Option<u64>,
}

/// How the game decided a match.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// The seats that won. It is empty in a draw.
    pub winners: Vec<u16>,
    /// What decided it, in the game's own word.
    pub reason: String,
    /// The scores by seat. It is empty in a game that keeps none.
    pub scores: Vec<u64>,
}

/// A player who left a match for good.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Forfeit {
    /// The player's seat.
    pub player: u16,
    /// Why the player forfeited.
    #[schemars(extend("enum" = ["resigned", "absent", "kicked"]))]
    pub cause: String,
}

/// A match in the list. Its counts are null while it is unfinished and has not run in this process.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The fields that every answer about a match has.
    #[serde(flatten)]
    pub base: Match,
    /// Where the match is in its life.
    #[schemars(extend("enum" = ["lobby", "running", "paused", "waiting", "over", null]))]
    pub phase: Option<String>,
    /// The server's tick.
    pub tick: Option<u32>,
    /// How many units there are.
    pub units: Option<u64>,
    /// How many seats it has.
    pub seat_count: Option<usize>,
    /// How many players and spectators are connected.
    pub client_count: usize,
}

/// One page of the list of matches.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// The matches, newest first.
    pub matches: Vec<Summary>,
    /// The `after` of the next page. It is null on the last one.
    pub next: Option<String>,
}

/// A match in full. Its counts are null while it is unfinished and has not run in this process.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    /// The fields that the list has too.
    #[serde(flatten)]
    pub summary: Summary,
    /// The hash of its tick. It is null while a thin-only match may go on.
    pub hash: Option<String>,
    /// Whether it has been in one tick, or has been read, for 3 s. It can still be ended.
    #[serde(default)]
    #[schemars(!default)]
    pub stuck: bool,
    /// How many ticks slowed the match down.
    pub late_ticks: Option<u64>,
    /// How many orders were in no turn.
    pub refused_orders: Option<u64>,
    /// Why its files cannot be written just now.
    pub storage_error: Option<String>,
    /// Its settings, named as in a request for a match.
    #[schemars(schema_with = "settings_schema")]
    pub settings: Map<String, Value>,
    /// Its seats, in order.
    pub seats: Vec<SeatStatus>,
    /// The players and spectators who are connected, oldest first.
    pub clients: Vec<Client>,
}

/// The answer to a request for a match.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Created {
    /// The match.
    #[serde(flatten)]
    pub status: Status,
    /// Its invites. They are null if it is not live.
    pub invites: Option<Invites>,
}

/// How a match ended or failed.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Result")]
pub struct MatchResult {
    /// The fields that every answer about a match has.
    #[serde(flatten)]
    pub base: Match,
    /// Its last tick. It is null if the match failed.
    pub ticks: Option<u32>,
    /// The hash of its last tick.
    pub hash: Option<String>,
    /// Its seats, in order.
    pub seats: Vec<Seat>,
}

/// The first of the webhook's two posts about a match.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// The result, as the API gives it.
    #[serde(flatten)]
    pub result: MatchResult,
    /// The size of the replay. It is null if no replay follows.
    pub replay_bytes: Option<u64>,
}

/// A seat, and who has it.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Seat {
    /// The seat's number, from 0.
    pub player: u16,
    /// Its player's name, or its bot's.
    pub name: String,
    /// Seats with the same number are allies.
    pub team: u16,
    /// Who plays the seat.
    #[schemars(extend("enum" = ["vacant", "client", "bot"]))]
    pub occupant: String,
    /// Whether it is out of the match for good.
    pub forfeited: bool,
}

/// A seat, and how it stands now.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SeatStatus {
    /// The fields that a result has too.
    #[serde(flatten)]
    pub seat: Seat,
    /// Whether a client is there now.
    pub connected: bool,
    /// In the lobby, whether the match may start.
    pub ready: bool,
    /// Up to this tick its hashes are the server's.
    pub agreed: Option<u32>,
    /// How often its hash was not the server's.
    pub desyncs: u32,
    /// The last tick at which its hash was not the server's.
    pub last_desync: Option<u32>,
    /// How long it may still pause.
    pub pause_left_ms: f64,
    /// While its player is away, the match time until it forfeits.
    pub grace_left_ms: Option<f64>,
}

/// A connected player or spectator.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Client {
    /// Its seat. It is null for a spectator.
    pub player: Option<u16>,
    /// How it takes part.
    #[schemars(extend("enum" = ["replica", "thin", "watch"]))]
    pub mode: String,
    /// What it is called.
    pub name: String,
    /// Up to this tick its hashes are the server's.
    pub agreed: Option<u32>,
    /// By how many ticks its reports trail what it has been sent.
    pub ticks_behind: u32,
    /// Whether it is being sent a setup or a snapshot.
    pub loading: bool,
    /// Why it lags.
    #[schemars(extend("enum" = ["network", "processor", "server", null]))]
    pub cause: Option<String>,
    /// Its IP address and port.
    pub address: Option<String>,
    /// Its smoothed round trip.
    pub round_trip_ms: Option<f64>,
    /// The share of recent packets to it that were lost, from 0 to 1. It is 0 for a WebSocket.
    pub loss: Option<f64>,
    /// The bytes that were sent to it.
    pub sent_bytes: Option<u64>,
    /// The bytes that came from it.
    pub received_bytes: Option<u64>,
}

/// The ways into a live match. They are secrets.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Invites {
    /// The invites for native clients.
    #[serde(flatten)]
    pub invites: Roles,
    /// The same as links for browsers. They are null without a public HTTP side, or if they would
    /// be plain HTTP to a public host.
    pub links: Option<Roles>,
}

/// One invite, or one link, for each role in a match.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Links")]
pub struct Roles {
    /// One for each seat. It is null for a bot's seat, or one that a kick has forfeited.
    pub seats: Vec<Option<String>>,
    /// The one for spectators.
    pub spectator: String,
    /// The one for any free seat, if the match has an open invite.
    pub open: Option<String>,
}

/// A match's desync reports.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Desyncs {
    /// The reports, oldest first.
    pub desyncs: Vec<Desync>,
}

/// A replica's first wrong tick, and where its state differed from the server's.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Desync {
    /// The first tick that differs.
    pub tick: u32,
    /// The replica's seat. It is null for a spectator.
    pub player: Option<u16>,
    /// The server's hash.
    pub expected: String,
    /// The replica's hash.
    pub reported: String,
    /// The entity of the first difference.
    pub entity: Value,
    /// The field of the first difference.
    pub field: Option<String>,
    /// That field's value on the server.
    pub server: Value,
    /// That field's value in the replica.
    pub client: Value,
    /// The first differences, each with its `entity`, `field`, `server` and `client`.
    pub differences: Vec<Map<String, Value>>,
    /// Why no difference is known.
    pub undiagnosed: Option<String>,
}
