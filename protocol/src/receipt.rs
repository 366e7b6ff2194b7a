//! What became of an order, for its sender.

use phalanx_sim::{OrderError, Tick};
use serde::{Deserialize, Serialize};

use crate::text::{self, Harmless};

/// The answer to one order. Each order gets one, and only its sender sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The order's number among its seat's.
    pub sequence: u32,
    /// The tick of the turn in which it applied, or why it did nothing.
    pub outcome: Result<Tick, Refusal>,
}

impl Receipt {
    /// The receipt for an order that did nothing.
    pub fn refused(sequence: u32, reason: Refusal) -> Self {
        Self {
            sequence,
            outcome: Err(reason),
        }
    }

    /// The tick of the turn that the order was in, whether or not it applied.
    pub fn tick(&self) -> Option<Tick> {
        match self.outcome {
            Ok(tick) | Err(Refusal::Rejected { tick, .. }) => Some(tick),
            Err(_) => None,
        }
    }
}

/// Why an order did nothing. Only a [rejected](Self::Rejected) one was in a turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The game cannot read the order, for this cause.
    #[error("the game cannot read it: {}", Harmless(.0))]
    Malformed(#[serde(deserialize_with = "text::bounded")] String),
    /// Too many of the seat's orders are waiting for a turn.
    #[error("the seat's queue is full; send fewer or smaller orders, and this one again later")]
    QueueFull,
    /// There are no more turns.
    #[error("the match is over")]
    MatchOver,
    /// The simulation found the order against the rules.
    #[error("{}", Harmless(cause))]
    Rejected {
        /// The tick of the turn that the order was in.
        tick: Tick,
        /// Why the game rejected the order.
        #[serde(deserialize_with = "text::bounded")]
        cause: String,
    },
    /// The order names more units than this limit of the match.
    #[error("it names more than {0} units; split it")]
    TooManyUnits(u32),
    /// The seat has resigned or forfeited.
    #[error("the player is out of the match")]
    Forfeited,
    /// The order was in no turn, and the reason was lost when the server restarted.
    #[error("it was in no turn; give it again")]
    Lost,
    /// The order had applied, in a turn that a power cut took from the server. This is its second
    /// receipt.
    #[error("the server lost the turn that it was in; give it again")]
    Undone,
}

impl Refusal {
    /// One word for programs, such as `queue_full`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "malformed",
            Self::QueueFull => "queue_full",
            Self::MatchOver => "match_over",
            Self::Rejected { .. } => "rejected",
            Self::TooManyUnits(_) => "too_many_units",
            Self::Forfeited => "forfeited",
            Self::Lost => "lost",
            Self::Undone => "undone",
        }
    }

    /// The refusal of an order that failed [its check](phalanx_sim::Game::check_order).
    pub fn malformed(error: &OrderError) -> Self {
        Self::Malformed(text::cut(error.to_string()))
    }

    pub(crate) fn rejected(tick: Tick, error: &OrderError) -> Self {
        Self::Rejected {
            tick,
            cause: text::cut(error.to_string()),
        }
    }
}
