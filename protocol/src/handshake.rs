//! How a client gets into a match, and how it gets a world to simulate.

use std::fmt;

use phalanx_sim::schema::GameSchema;
use phalanx_sim::{Game, PlayerId, RULES_VERSION, StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::{Name, PROTOCOL_VERSION, Secret, Token};

/// A client's half of the handshake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hello {
    /// The client's [`PROTOCOL_VERSION`]. It is first in every version, so all can read it.
    pub protocol: u32,
    /// The rules that the client was built with. A replica must give them; others may.
    pub rules: Option<Rules>,
    /// The token from the invite.
    pub token: Token,
    /// How the client takes part.
    pub mode: Mode,
    /// Drawn at random by the client and kept across its connections. It tells a client that
    /// returns from a second one with the same token.
    pub login: Secret,
    /// The player's name. An empty name leaves the seat's as it is.
    #[serde(default)]
    pub name: Name,
    /// What the client knows from its last connection, if it had one.
    pub resume: Option<Resume>,
    /// The client's build of its [`rules`](Self::rules). A replica must give it; others may.
    /// A hello may end before this field, as those of version 0.1.0 do.
    #[serde(default)]
    pub build: Option<Build>,
    /// Whether a thin client wants its scene with the [`ground`](crate::Scene::ground).
    #[serde(default)]
    pub ground: bool,
}

impl Hello {
    /// The first hello of a nameless replica of `game`.
    pub fn replica(game: &Game, token: Token, login: Secret) -> Self {
        Self::new(Mode::Replica, token, login).with_game(&game.host())
    }

    /// Says that the client was built with `game`.
    pub fn with_game(self, game: &Game) -> Self {
        Self {
            rules: Some(Rules::of(game)),
            build: Some(Build::of(game)),
            ..self
        }
    }

    /// The first hello of a nameless client of any game.
    pub fn new(mode: Mode, token: Token, login: Secret) -> Self {
        Self {
            protocol: PROTOCOL_VERSION,
            rules: None,
            token,
            mode,
            login,
            name: Name::default(),
            resume: None,
            build: None,
            ground: false,
        }
    }
}

/// Everything besides the setup and the orders that decides a hash. Hashes under unequal rules are
/// never compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// The game's name.
    pub game: String,
    /// The version of the game's own rules.
    pub game_version: u32,
    /// The version of the engine's rules.
    pub rules_version: u32,
}

impl Rules {
    /// The rules by which this build plays `game`. Those of a scripted game are its host's, since
    /// the scripts are part of the setup.
    pub fn of(game: &Game) -> Self {
        let game = game.host();
        Self {
            game: game.name().to_owned(),
            game_version: game.version(),
            rules_version: RULES_VERSION,
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The name may come from a stranger, so it is quoted and escaped.
        write!(
            f,
            "game {:?} version {}, rules version {}",
            self.game, self.game_version, self.rules_version
        )
    }
}

/// What a game is made of. It tells two builds apart when nobody has raised the game's version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// The [digest](Self::digest) of the game's schema, which has its types and its orders.
    pub schema: u32,
    /// The game's [fingerprint](Game::fingerprint), which covers its systems too.
    #[serde(with = "crate::json::wide")]
    pub fingerprint: u64,
}

impl Build {
    /// This build of `game`.
    pub fn of(game: &Game) -> Self {
        Self {
            schema: Self::digest(game.schema()),
            fingerprint: game.fingerprint(),
        }
    }

    /// The CRC-32 of the schema's encoding.
    pub fn digest(schema: &GameSchema) -> u32 {
        crc32fast::hash(&schema.encode())
    }

    /// What keeps two builds from playing together, if anything does.
    pub fn difference(self, other: Self) -> Option<BuildDifference> {
        // A Rust type's name is in the schema and not in the fingerprint.
        if self.fingerprint == other.fingerprint {
            return None;
        }
        Some(match self.schema == other.schema {
            true => BuildDifference::Systems,
            false => BuildDifference::Types,
        })
    }
}

/// What two builds of equal [`Rules`] differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BuildDifference {
    /// They have other components, resources, events, fields or orders.
    Types,
    /// They have other systems, or run them in another order.
    Systems,
}

impl fmt::Display for BuildDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Types => "types or orders",
            Self::Systems => "systems",
        })
    }
}

/// How a client takes part in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mode {
    /// A replica simulates every turn and reports its hashes.
    Replica,
    /// A thin client is sent [views](crate::View) of what its team sees, or as a spectator of
    /// everything.
    Thin,
    /// A watcher is sent hashes and status. It takes no seat, whatever its token is for.
    Watch,
}

impl Mode {
    /// One word for programs, such as `replica`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Replica => "replica",
            Self::Thin => "thin",
            Self::Watch => "watch",
        }
    }
}

/// What a returning client repeats from its last [`Welcome`], and the world that it still has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resume {
    /// The client's seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// The [`tenure`](Welcome::tenure) of that welcome.
    pub tenure: u32,
    /// The client's world, unless it has none that it trusts. A watcher gives the last tick and hash
    /// that it got.
    pub held: Option<Held>,
}

/// A world that a client still has from an earlier connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    /// The [id](crate::PackedSetup::id) of the world's setup.
    #[serde(with = "crate::json::wide")]
    pub setup: u64,
    /// The world's tick.
    pub tick: Tick,
    /// The world's hash.
    pub hash: StateHash,
    /// The epoch in which the server last started the client on this world.
    #[serde(with = "crate::json::wide")]
    pub epoch: u64,
}

/// A server's half of the handshake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Welcome {
    /// The client's seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// Counts the logins that the seat has had, this one included.
    pub tenure: u32,
    /// Changes whenever the server restarts, and so may have lost turns.
    #[serde(with = "crate::json::wide")]
    pub epoch: u64,
    /// The tick at which the match ends at the latest.
    pub tick_limit: Option<Tick>,
    /// No order of the seat from this number on has reached the server.
    pub next_sequence: u32,
    /// By how many ticks this client is kept behind the match.
    pub delay: u32,
    /// In a stepped match, the ticks in a [step](crate::ClientMessage::Step).
    pub step: Option<u32>,
    /// Whether players may choose their teams in the lobby.
    pub free_teams: bool,
}

impl Welcome {
    /// The first welcome to a match with a clock, and without a tick limit, a delay or free teams.
    pub fn new(player: Option<PlayerId>, tenure: u32, epoch: u64) -> Self {
        Self {
            player,
            tenure,
            epoch,
            tick_limit: None,
            next_sequence: 0,
            delay: 0,
            step: None,
            free_teams: false,
        }
    }
}

/// Begins a round, which is one state transfer and the turns after it. It says which world to simulate
/// from.
///
/// The round's chunks hold the packed setup and then the packed state, if it has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// Counts the rounds of this connection from 1.
    pub round: u32,
    /// The world's tick.
    pub tick: Tick,
    /// The [id](crate::PackedSetup::id) of the world's setup.
    #[serde(with = "crate::json::wide")]
    pub setup: u64,
    /// The length of the packed setup, or 0 if the client has it.
    pub setup_bytes: u64,
    /// Where the state comes from.
    pub start: Start,
}

/// Where the state of a round comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Start {
    /// The client goes on with the world that its hello named.
    Held,
    /// The client builds tick 0 from the setup.
    Setup,
    /// The client loads a packed state of this many bytes.
    Snapshot(u64),
}

impl Transfer {
    /// The bytes of all the round's chunks.
    pub fn bytes(&self) -> u64 {
        match self.start {
            Start::Snapshot(bytes) => self.setup_bytes.saturating_add(bytes),
            Start::Held | Start::Setup => self.setup_bytes,
        }
    }
}
