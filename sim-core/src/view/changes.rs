//! The difference between two looks at a world.

use serde::{Deserialize, Serialize};

use super::{Density, Remembered};
use crate::reflect::SmolStr;
use crate::setup::TileRun;
use crate::state::Value;
use crate::{Fx, KindId, PlayerId, Tick};

/// What a [`Viewer`](super::Viewer) has to tell its client. In every value, an entity is the
/// client's id for it, or 0 if it is not in view.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// The tick that it leads to.
    pub tick: Tick,
    /// Whether it starts from nothing.
    pub complete: bool,
    /// The ids that are no longer in view, rising.
    pub gone: Vec<u32>,
    /// Units that are new in view, or have another owner, kind or size, by id.
    pub units: Vec<Sighting>,
    /// The others that have moved, by id.
    pub moves: Vec<Move>,
    /// A component's name, a value, and the units that have newly got that. It is
    /// [absent](Value::Absent) for those that have lost the component.
    pub details: Vec<(SmolStr, Value, Vec<u32>)>,
    /// The tiles that the client knows otherwise from now on, anywhere on the map. Changes that
    /// start from nothing start from the setup's map.
    pub tiles: Vec<TileRun>,
    /// The buildings that are no longer to be shown as remembered.
    pub forgotten: Vec<Remembered>,
    /// The buildings in the viewport that are newly known and not seen.
    pub remembered: Vec<Remembered>,
    /// Each event's tick, name and value.
    pub events: Vec<(Tick, SmolStr, Value)>,
    /// The player's status, if it has changed.
    pub status: Option<Value>,
    /// Stands for the units, if they are too many.
    pub overview: Option<Density>,
    /// How many units are in view, listed or not. The work is in proportion to that.
    pub in_view: usize,
}

/// A unit as anybody sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sighting {
    /// The client's id for it: from 1, and the same for the unit's life.
    pub id: u32,
    /// Its owner.
    pub player: PlayerId,
    /// Its kind.
    pub kind: KindId,
    /// The x of its centre, times [`SCALE`](super::SCALE).
    pub x: i32,
    /// The y of its centre, times [`SCALE`](super::SCALE).
    pub y: i32,
    /// Its radius, in world units.
    pub radius: Fx,
}

/// What is added to a [`Sighting`]'s coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The client's id for the unit.
    pub id: u32,
    /// To the right.
    pub x: i32,
    /// Downward.
    pub y: i32,
}
