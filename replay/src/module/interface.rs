//! What a module is asked, and what it answers.
//!
//! Released modules speak this for good. So nothing here, and nothing that it names, may change its
//! encoding: add a request at the end, and have the host do without it when a module does not know it.

#[cfg(test)]
mod tests;

use phalanx_protocol::{EndReason, PackedSetup, Rules, Turn};
use phalanx_sim::{Entity, PlayerId};
use serde::{Deserialize, Serialize};

use crate::{Era, StateSummary};

/// The most bytes in a request or an answer, which is all the memory that a module may have.
pub(super) const MESSAGE_BYTES: usize = (1 << 31) - 1;

pub(super) const ANSWERED: u8 = 0;
pub(super) const FAILED: u8 = 1;
pub(super) const UNKNOWN: u8 = 2;

/// A request, in bincode. A state or an order follows it as plain bytes.
///
/// The answer is [`ANSWERED`] and then what is named here, or [`FAILED`] and a
/// [`RulesError`](crate::RulesError), or [`UNKNOWN`] alone. "Values" are those of [`values`](super::values).
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Gives the [`Manifest`].
    Manifest,
    /// Takes the setup for all later requests, and gives its `SetupSummary`.
    Open(PackedSetup),
    /// Gives one value.
    DescribeSetup { with_own_fields: bool },
    /// Gives one value for the order that follows, or none.
    DescribeOrder,
    /// Gives an optional text for the order that follows.
    OrderName,
    /// Makes tick 0, and gives the [`Status`].
    Start,
    /// Restores the state that follows, and gives the [`Status`].
    Restore,
    /// Migrates the state that follows, and gives the [`Status`].
    Migrate(Box<Era>),
    /// Steps, and gives the [`Status`].
    TakeTurn(Turn),
    /// Gives a list of players and receipts.
    Receipts(Turn),
    /// Gives the state as plain bytes.
    State,
    /// Gives a value for each record.
    Records { with_rest: bool },
    /// Gives a value for each that is alive.
    RecordsOf(Vec<Entity>),
    /// Gives a value for each event: a record whose one field is named after its type.
    Events,
    /// Gives a value for each field in which the state that follows differs: a list of the
    /// entity's id, the field, and both sides. That state is of this setup, unless one is given.
    Diff {
        setup: Option<PackedSetup>,
        most: u32,
    },
    /// Gives the `Scene` in JSON, which a later version can extend.
    Scene,
    /// Gives each player's team.
    Teams,
    /// Gives a list of `Figure`s.
    Figures,
    /// Starts the spectator anew, and gives nothing.
    Spectate {
        fog: Option<PlayerId>,
        ids: Vec<Entity>,
    },
    /// Keeps the last step's events for the spectator, and gives nothing.
    NoteEvents,
    /// Takes a `Look` in JSON. Gives the `View` in JSON, and the entities of its new ids.
    Show(String),
}

/// What a module says of itself. Its file has a copy, so that it need not run to be known.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub rules: Rules,
    /// The game's schema, packed.
    pub schema: Vec<u8>,
}

/// A simulation after each change.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Status {
    pub summary: StateSummary,
    /// The verdict, if there is one. An `EndReason` holds it to the protocol's limits.
    pub end: Option<EndReason>,
}
