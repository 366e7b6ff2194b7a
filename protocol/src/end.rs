//! The end of a match, who forfeited, and the check of a verdict against a simulation.

use std::fmt;

use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{PlayerId, StateHash, Tick, Verdict, World};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::limits::REASON_BYTES;
use crate::text::{self, Harmless};

/// The end of a match, with the one hash that no turn carries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct End {
    /// The last tick.
    pub tick: Tick,
    /// The server's hash of the last tick.
    pub hash: StateHash,
    /// Why there are no more ticks.
    pub reason: EndReason,
}

impl End {
    /// An end at the tick where `world` stands: by its verdict if it has one, or else for `reason`.
    pub fn at(world: &World, reason: EndReason) -> Self {
        Self {
            tick: world.tick(),
            hash: world.hash(),
            reason: verdict_of(world).map_or(reason, EndReason::Verdict),
        }
    }

    /// The match's result, if the game decided it.
    pub fn verdict(&self) -> Option<&Verdict> {
        match &self.reason {
            EndReason::Verdict(verdict) => Some(verdict),
            _ => None,
        }
    }
}

/// Why a match ended. It displays as a clause that is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EndReason {
    /// The match reached its tick limit.
    TickLimit,
    /// Every player had left or stayed away.
    Deserted,
    /// The server stopped the match, for its operator or at one of its limits.
    Stopped,
    /// The game gave this verdict.
    Verdict(#[serde(deserialize_with = "bounded")] Verdict),
    /// The lobby was not filled in time, or the match lasted as long as the server allows.
    Expired,
    /// The replay is a piece of a match that went on.
    Cut,
}

impl EndReason {
    /// One word for programs, such as `tick_limit`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TickLimit => "tick_limit",
            Self::Deserted => "deserted",
            Self::Stopped => "stopped",
            Self::Verdict(_) => "verdict",
            Self::Expired => "expired",
            Self::Cut => "cut",
        }
    }
}

impl fmt::Display for EndReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::TickLimit => "it reached its tick limit".to_owned(),
            Self::Deserted => "every player left".to_owned(),
            Self::Stopped => "the server stopped it".to_owned(),
            Self::Expired => "its time on the server ran out".to_owned(),
            Self::Cut => "the replay was cut here".to_owned(),
            Self::Verdict(verdict) => in_words(Some(verdict)),
        })
    }
}

/// A server or a replay claims another result than the simulation gives.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "at tick {tick} it claims that {}, but in the simulation {}",
    in_words(.claimed.as_ref()),
    in_words(.computed.as_ref())
)]
#[non_exhaustive]
pub struct WrongVerdict {
    /// The tick at which the claim and the simulation differ.
    pub tick: Tick,
    /// The verdict that was claimed. Playing on, or ending for another reason, claims none.
    pub claimed: Option<Verdict>,
    /// What the simulation gives.
    pub computed: Option<Verdict>,
}

impl WrongVerdict {
    /// Fails if the verdict of `world` is not the `claimed` one.
    pub fn check(world: &World, claimed: Option<&Verdict>) -> Result<(), Box<Self>> {
        Self::compare(world.tick(), claimed, verdict_of(world))
    }

    /// Fails if the verdict that was `computed` for a tick is not the `claimed` one.
    pub fn compare(
        tick: Tick,
        claimed: Option<&Verdict>,
        computed: Option<Verdict>,
    ) -> Result<(), Box<Self>> {
        if computed.as_ref() == claimed {
            return Ok(());
        }
        Err(Box::new(Self {
            tick,
            claimed: claimed.cloned(),
            computed,
        }))
    }
}

/// The world's verdict within the limits. Every peer cuts it alike, so they still agree.
fn verdict_of(world: &World) -> Option<Verdict> {
    let mut verdict = world.verdict()?;
    verdict.winners.truncate(PLAYERS.into());
    verdict.scores.truncate(PLAYERS.into());
    verdict.reason = text::cut(verdict.reason);
    Some(verdict)
}

fn bounded<'de, D: Deserializer<'de>>(from: D) -> Result<Verdict, D::Error> {
    let verdict = Verdict::deserialize(from)?;
    let players = verdict.winners.len().max(verdict.scores.len());
    if players > usize::from(PLAYERS) || verdict.reason.len() > REASON_BYTES {
        return Err(D::Error::custom(format_args!(
            "a verdict has more than {PLAYERS} winners or scores, or {REASON_BYTES} bytes of reason"
        )));
    }
    Ok(verdict)
}

/// Such as `players 0, 2 won (zones; scores 5, 1, 4, 0)`.
fn in_words(verdict: Option<&Verdict>) -> String {
    let Some(verdict) = verdict else {
        return "the match is undecided".to_owned();
    };
    let who = match &verdict.winners[..] {
        [] => "it was a draw".to_owned(),
        [winner] => format!("player {winner} won"),
        winners => format!("players {} won", listed(winners)),
    };
    let reason = Harmless(&verdict.reason);
    match &verdict.scores[..] {
        [] => format!("{who} ({reason})"),
        scores => format!("{who} ({reason}; scores {})", listed(scores)),
    }
}

fn listed(items: &[impl ToString]) -> String {
    let items: Vec<String> = items.iter().map(ToString::to_string).collect();
    items.join(", ")
}

/// A player who forfeited while still in the game. It displays as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forfeit {
    /// The seat.
    pub player: PlayerId,
    /// Why the seat forfeited.
    pub cause: ForfeitCause,
}

/// Why a seat forfeited. The simulation is told only that it happened, so no verdict says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ForfeitCause {
    /// The player gave up.
    Resigned,
    /// The player stayed away for longer than the grace period, or never came.
    Absent,
    /// The operator kicked the player.
    Kicked,
}

impl ForfeitCause {
    /// One word for programs, such as `absent`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resigned => "resigned",
            Self::Absent => "absent",
            Self::Kicked => "kicked",
        }
    }
}

impl fmt::Display for Forfeit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deed = match self.cause {
            ForfeitCause::Resigned => "resigned",
            ForfeitCause::Absent => "was absent for too long",
            ForfeitCause::Kicked => "was kicked",
        };
        write!(f, "player {} {deed}", self.player)
    }
}
