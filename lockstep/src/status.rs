//! How a match, its seats and its clients stand.

use std::time::Duration;

use phalanx_protocol::{End, Forfeit, Mode, Name, Phase, SeatView};
use phalanx_sim::{PlayerId, StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::ClientId;

/// How a match stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// Where it is in its life.
    pub phase: Phase,
    /// The tick of its lobby: 0, unless it plays on from another match.
    #[serde(default)]
    pub first_tick: Tick,
    /// The server's tick.
    pub tick: Tick,
    /// The hash of the server's world.
    pub hash: StateHash,
    /// How many units there are.
    pub units: u64,
    /// The end, once it has reached it.
    pub end: Option<End>,
    /// Who has forfeited and why, by player. A verdict cannot tell the causes apart.
    #[serde(default)]
    pub forfeits: Vec<Forfeit>,
    /// The seats, by player.
    pub seats: Vec<SeatStatus>,
    /// Players and spectators who are connected, oldest first.
    pub clients: Vec<ClientStatus>,
    /// How often a replica's hash was not the server's.
    pub desyncs: u64,
    /// Turns that were [late](super::Event::Late).
    pub late_ticks: u64,
    /// Orders that were in no turn.
    pub refused_orders: u64,
    /// The journal's length as far as spectators may see it. In a thin-only match it is 0 until the end.
    pub public_bytes: u64,
}

impl Status {
    /// The status of a match whose files have not been read.
    pub(crate) fn unknown() -> Self {
        Self {
            phase: Phase::Waiting,
            first_tick: Tick(0),
            tick: Tick(0),
            hash: StateHash(0),
            units: 0,
            end: None,
            forfeits: Vec::new(),
            seats: Vec::new(),
            clients: Vec::new(),
            desyncs: 0,
            late_ticks: 0,
            refused_orders: 0,
            public_bytes: 0,
        }
    }
}

/// How a seat stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SeatStatus {
    /// What everybody may see of it.
    pub seat: SeatView,
    /// The last tick at which its replica's hash was the server's.
    pub agreed: Option<Tick>,
    /// How often its replica's hash was not the server's.
    pub desyncs: u32,
    /// The tick of its last desync.
    pub last_desync: Option<Tick>,
    /// How long it may still pause.
    pub pause_left: Duration,
    /// While it is away, the match time until it forfeits.
    pub grace_left: Option<Duration>,
}

/// How a connected client stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClientStatus {
    /// Its connection.
    pub client: ClientId,
    /// Its seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// How it takes part.
    pub mode: Mode,
    /// What it is called.
    pub name: Name,
    /// The last tick of this round at which its hash was the server's.
    pub agreed: Option<Tick>,
    /// By how many ticks its reports trail the turns that it may have, or its answers its views.
    pub behind: u32,
    /// Whether it has yet to report on the world that it is being given.
    pub loading: bool,
    /// What holds it up, if anything does.
    pub cause: Option<Cause>,
}

/// Why a player feels lag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// Turns or chunks don't reach the client, or nothing is heard from it.
    Network,
    /// The client has its turns, and is slow to simulate them.
    Processor,
    /// The match's ticks are late, or the client waits for a snapshot to be packed.
    Server,
}

impl Cause {
    /// One word for programs, such as `network`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Processor => "processor",
            Self::Server => "server",
        }
    }
}
