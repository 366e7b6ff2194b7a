//! What an operator chooses for one match.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::time::Duration;

use phalanx_protocol::{MatchId, Name};
use phalanx_replay::Spacing;
use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};

use crate::limits::{SNAPSHOT_BYTES, UNITS_PER_ORDER};

/// How a match is joined, paused and ended. It is stored with the match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MatchSettings {
    /// The last tick, unless the game gives a verdict first.
    pub tick_limit: Option<Tick>,
    /// By player, the bots that the server plays.
    pub bots: BTreeMap<u16, String>,
    /// By player, the names that the seats start with.
    pub names: BTreeMap<u16, Name>,
    /// The players who were out before the match's first tick. Their seats have no invite, are not
    /// waited for, and no turn tells the simulation of their forfeit.
    pub out: BTreeSet<u16>,
    /// Whether there is also one invite that takes any free seat.
    pub open_invite: bool,
    /// Whether players may choose their teams in a lobby at tick 0.
    pub free_teams: bool,
    /// Whether players get only views: no turns, snapshots, seed or hashes before the end.
    pub thin_only: bool,
    /// If given, there is no clock: the match takes so many ticks whenever every seat has asked.
    pub step: Option<NonZero<u32>>,
    /// How long such a match waits for a seat to ask. By default 10 s.
    #[serde(with = "humantime_serde")]
    pub step_timeout: Duration,
    /// The most spectators at a time. By default 256.
    pub spectators: u16,
    /// How far spectators are kept behind, in match time. By default not at all.
    #[serde(with = "humantime_serde")]
    pub spectator_delay: Duration,
    /// How long each player may pause in all. By default 60 s.
    #[serde(with = "humantime_serde")]
    pub pause_budget: Duration,
    /// How long a player may be away while others play on, before forfeiting. By default 120 s.
    #[serde(with = "humantime_serde")]
    pub grace: Duration,
    /// How long a lobby waits to be filled. By default 30 minutes.
    #[serde(with = "humantime_serde")]
    pub lobby_time: Duration,
    /// How long a match goes on while every player is away. By default 120 s.
    #[serde(with = "humantime_serde")]
    pub deserted_time: Duration,
    /// The longest duration, with the pauses since the last restart. By default 6 hours.
    #[serde(with = "humantime_serde")]
    pub longest: Duration,
    /// How long after the end its clients may take to acknowledge it. By default 30 s.
    #[serde(with = "humantime_serde")]
    pub end_grace: Duration,
    /// The most units that one order may name.
    pub units_per_order: u32,
    /// The bytes of snapshots that are kept for those who are loading them. By default 512 MiB.
    pub snapshot_bytes: usize,
    /// A checkpoint is saved when resuming would simulate so many units times ticks, but at most
    /// every 10 s. By default three million, which takes up to a second.
    pub checkpoint_work: u64,
    /// How far apart the journal's keyframes are, at the least: one is packed at a time.
    pub keyframes: Spacing,
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self {
            tick_limit: None,
            bots: BTreeMap::new(),
            names: BTreeMap::new(),
            out: BTreeSet::new(),
            open_invite: false,
            free_teams: false,
            thin_only: false,
            step: None,
            step_timeout: Duration::from_secs(10),
            spectators: 256,
            spectator_delay: Duration::ZERO,
            pause_budget: Duration::from_secs(60),
            grace: Duration::from_secs(120),
            lobby_time: Duration::from_secs(30 * 60),
            deserted_time: Duration::from_secs(120),
            longest: Duration::from_secs(6 * 3600),
            end_grace: Duration::from_secs(30),
            units_per_order: UNITS_PER_ORDER,
            snapshot_bytes: SNAPSHOT_BYTES,
            checkpoint_work: 3_000_000,
            keyframes: Spacing::Auto,
        }
    }
}

/// What the driver draws at random for a new match, since logic cannot.
#[derive(Clone, Copy)]
pub struct MatchSecrets {
    /// The match's id.
    pub id: MatchId,
    /// The key from which its tokens are made.
    pub key: [u8; 32],
    /// A number that differs each time the match is opened or resumed.
    pub epoch: u64,
}

impl MatchSecrets {
    /// The draw with these fields.
    pub const fn new(id: MatchId, key: [u8; 32], epoch: u64) -> Self {
        Self { id, key, epoch }
    }
}
