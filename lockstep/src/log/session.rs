//! The session log: what a match must remember and no replay may hold. Each note is a line of JSON.

use std::time::Duration;

use phalanx_protocol::{MatchId, Receipt};
use phalanx_sim::{PlayerId, StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::chat_log::Logged;
use crate::core::Core;
use crate::orders::{EarlierRules, Orders};
use crate::roster::{Generations, SeatNote};
use crate::views::{IdsNote, SquadNote};
use crate::{MatchSecrets, MatchSettings};

/// The version of the session log's format.
pub(crate) const VERSION: u32 = 1;

/// A later note replaces an earlier one about the same thing.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Note {
    Opened {
        version: u32,
        id: MatchId,
        #[serde(with = "hex")]
        key: [u8; 32],
        settings: MatchSettings,
    },
    Seat(u16, SeatNote),
    Generations(Generations),
    Started,
    /// Whether the operator has paused the match.
    Held(bool),
    /// The player whose pause lasts, and how much of it is left.
    Paused(Option<(u16, Duration)>),
    Totals(Totals),
    /// The clients have the receipts from all turns up to this tick.
    Answered(Tick),
    /// The match was suspended or upgraded at the keyframe of this tick and hash. With the receipts
    /// that clients may lack, by player, resuming needs no turn before that keyframe.
    Stopped(Tick, StateHash, Vec<Vec<Receipt>>),
    /// The match has had these rules, or is about to be upgraded from them.
    Upgraded(EarlierRules),
    /// A player's line of chat.
    Chat(Logged),
    Ids(PlayerId, IdsNote),
    Squad(PlayerId, SquadNote),
}

/// The counts in a match's result, which are noted so that they outlast a restart.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) desyncs: u64,
    pub(crate) refused_orders: u64,
    pub(crate) late_ticks: u64,
    /// For each seat that has had any: its player, its desyncs, and the tick of the last.
    pub(crate) seat_desyncs: Vec<(u16, u32, Option<Tick>)>,
}

impl Note {
    pub(crate) fn opened(secrets: &MatchSecrets, settings: &MatchSettings) -> Self {
        Self::Opened {
            version: VERSION,
            id: secrets.id,
            key: secrets.key,
            settings: settings.clone(),
        }
    }

    pub(crate) fn stopped(core: &Core, orders: &Orders) -> Self {
        let world = core.world();
        Self::Stopped(world.tick(), world.hash(), orders.receipts_from_turns(core))
    }

    pub(crate) fn last_stopped(notes: &[Self]) -> Option<Tick> {
        notes.iter().rev().find_map(|note| match note {
            Self::Stopped(tick, ..) => Some(*tick),
            _ => None,
        })
    }

    pub(crate) fn last_answered(notes: &[Self]) -> Option<Tick> {
        notes.iter().rev().find_map(|note| match note {
            Self::Answered(tick) => Some(*tick),
            _ => None,
        })
    }

    /// The receipts that were noted for the state of this tick and hash.
    pub(crate) fn receipts_at(
        notes: &[Self],
        tick: Tick,
        hash: StateHash,
    ) -> Option<Vec<Vec<Receipt>>> {
        notes.iter().rev().find_map(|note| match note {
            Self::Stopped(at, of, receipts) if (*at, *of) == (tick, hash) => Some(receipts.clone()),
            _ => None,
        })
    }

    /// The whole lines of `bytes`, and their length. A line that is no note gives its number.
    pub(crate) fn read_all(bytes: &[u8]) -> Result<(Vec<Self>, u64), usize> {
        let whole = bytes.iter().rposition(|&byte| byte == b'\n');
        let whole = &bytes[..whole.map_or(0, |last| last + 1)];
        let lines = (1..).zip(whole.split_inclusive(|&byte| byte == b'\n'));
        // The parser's own error may quote a secret.
        let notes = lines.map(|(number, line)| serde_json::from_slice(line).map_err(|_| number));
        Ok((notes.collect::<Result<_, usize>>()?, whole.len() as u64))
    }
}
