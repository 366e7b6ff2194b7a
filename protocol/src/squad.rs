//! A seat's selection and control groups, which the server keeps.
//!
//! A client sees only what is near its screen, and could not list a million units anyway. So it
//! describes each set once, and then names it by a number.

use phalanx_sim::KindId;
use phalanx_sim::view::Census;
use serde::{Deserialize, Serialize};

use crate::Json;

/// Forms a squad of the seat's own units, and puts it into a slot. A squad never gains a unit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Select {
    /// The squad's number, which rises with each of the seat. The server ignores one that does not.
    pub squad: u32,
    /// The slot, below [`SQUAD_SLOTS`](crate::limits::SQUAD_SLOTS). Slot 0 is the selection.
    pub slot: u8,
    /// Include the squads that are in these slots now.
    pub slots: Vec<u8>,
    /// Include the units with these ids.
    pub units: Vec<u32>,
    /// Include the active units that reach into this area: left, top, right and bottom.
    pub area: Option<[i32; 4]>,
    /// Whether to include all of the seat's units, active or not.
    pub all: bool,
    /// Leave out the units with these ids.
    pub except: Vec<u32>,
    /// Leave out whatever is not of one of these kinds.
    pub kinds: Option<Vec<KindId>>,
}

/// An order for a squad. It counts as an [`Order`](crate::ClientMessage::Order).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SquadCommand {
    /// The order's number among the seat's.
    pub sequence: u32,
    /// The order's name, such as `Move`.
    pub name: String,
    /// The squad's number.
    pub squad: u32,
    /// The order goes only to the units of these kinds.
    pub kinds: Option<Vec<KindId>>,
    /// The order goes only to one of so many parts, counted from 0. That is for a squad whose units are
    /// too many and too scattered for one order.
    pub part: Option<(u16, u16)>,
    /// The order's fields.
    pub fields: Json,
}

/// What the server has of a seat's squads and ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Squads {
    /// The number of the last squad that was formed, or 0.
    pub last: u32,
    /// The number of the squad in each slot, or 0.
    pub slots: Vec<u32>,
    /// The ids up to this one mean what they did before the server last started.
    pub kept_ids: u32,
}

impl Squads {
    /// The message with these fields.
    pub fn new(last: u32, slots: Vec<u32>, kept_ids: u32) -> Self {
        Self {
            last,
            slots,
            kept_ids,
        }
    }
}

/// News of the squads in a seat's slots. It is of the same tick as the view that follows it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Roster {
    /// The squads that are new to this connection, or have changed.
    pub squads: Vec<SquadCount>,
    /// The number of the squad in slot 0.
    pub selection: u32,
    /// Whether `selected` has all of its units in that view, and not only those that came into it.
    pub complete: bool,
    /// The ids of those units, rising.
    pub selected: Vec<u32>,
}

/// What is left of a squad.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SquadCount {
    /// The squad's number.
    pub squad: u32,
    /// How many units the squad has of each kind.
    pub kinds: Vec<(KindId, u32)>,
    /// How many of them hold their ground.
    pub holding: u32,
    /// How many of them are out of play, and so in no view.
    pub inactive: u32,
    /// Where a unit near the squad's middle is, in whole world units.
    pub centre: Option<[i32; 2]>,
}

impl SquadCount {
    /// The message's form of a squad's `census`.
    pub fn of(squad: u32, census: Census) -> Self {
        Self {
            squad,
            kinds: census.kinds.into_iter().collect(),
            holding: census.holding,
            inactive: census.inactive,
            centre: census.centre.map(|at| [at.x.floor(), at.y.floor()]),
        }
    }
}
