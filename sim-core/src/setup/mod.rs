//! Everything that a match starts from. With the orders, it decides every later state.

mod check;
mod fields;
mod kind;
mod map;
mod sections;
mod terrain;

pub use check::{Place, SetupError};
pub use fields::{Field, Fields, Scope};
pub use kind::{Domain, Filter, Flock, Kind, Layers};
pub(crate) use map::{CLIMB, PAGE};
pub use map::{Map, TileRun};
pub use sections::{Section, Sections};
pub use terrain::{LAND, MovementClass, Terrain, TerrainId};

pub use crate::walls::Walls;

use crate::state::{DecodeError, Reader};
use crate::{Action, Angle, Fx, KindId, PlayerId, State, Tick, Vec2, limits};

/// The resolved start of a match. It names no file, so every replica can be sent the same one.
#[derive(Clone, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Setup {
    /// The source of all randomness.
    pub seed: u64,
    /// How many seats there are.
    pub players: u16,
    /// Ticks a second.
    pub tick_rate: u16,
    /// The most entities alive at once. It is a limit and reserves no memory.
    pub max_entities: u32,
    /// The ground at tick 0.
    pub map: Map,
    /// The kinds of unit, which a [`KindId`] indexes.
    pub kinds: Vec<Kind>,
    /// Round things that stand in the way.
    pub obstacles: Vec<Obstacle>,
    /// The units at tick 0, placed in this order.
    pub spawns: Vec<Spawn>,
    /// Orders that the scenario gives by itself. Those of one tick apply in this order.
    pub orders: Vec<ScriptedOrder>,
    /// The game's own values.
    pub fields: Fields,
    /// The optional parts. They take no bytes while there are none, so they must stay last.
    pub sections: Sections,
}

impl Setup {
    /// The seats of a setup that doesn't say.
    pub const USUAL_PLAYERS: u16 = 2;

    /// An empty match of two players on a map, at 30 ticks a second.
    pub fn new(map: Map) -> Self {
        Self {
            seed: 0,
            players: Self::USUAL_PLAYERS,
            tick_rate: 30,
            max_entities: limits::ENTITIES,
            map,
            kinds: Vec::new(),
            obstacles: Vec::new(),
            spawns: Vec::new(),
            orders: Vec::new(),
            fields: Fields::default(),
            sections: Sections::default(),
        }
    }

    /// Reads what [`encode`](crate::state::encode) wrote, and takes no memory for a list that is beyond
    /// its limit. All else is left to [`check`](Self::check).
    ///
    /// # Errors
    /// If the bytes are no setup, or hold such a list.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let reader = &mut Reader::new(bytes);
        let setup = Self {
            seed: State::read(reader)?,
            players: State::read(reader)?,
            tick_rate: State::read(reader)?,
            max_entities: State::read(reader)?,
            map: State::read(reader)?,
            kinds: reader.at_most(limits::KINDS)?,
            obstacles: reader.at_most(limits::OBSTACLES)?,
            spawns: reader.at_most(limits::SPAWNS)?,
            orders: reader.at_most(limits::SCRIPTED_ORDERS)?,
            fields: State::read(reader)?,
            sections: State::read(reader)?,
        };
        reader.finish().map(|()| setup)
    }

    /// The kind of this name.
    pub fn kind_named(&self, name: &str) -> Option<KindId> {
        let index = self.kinds.iter().position(|kind| kind.name == name)?;
        Some(KindId(index as u16))
    }
}

/// A hard disc that never moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Obstacle {
    /// The centre.
    pub at: Vec2,
    /// The radius.
    pub radius: Fx,
}

/// Units of one kind that are there from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Spawn {
    /// Their owner, who may be [neutral](PlayerId::NEUTRAL).
    pub player: PlayerId,
    /// Their kind.
    pub kind: KindId,
    /// How many units there are.
    pub count: u32,
    /// The point that they stand around.
    pub at: Vec2,
    /// With a spread they stand at random within that distance; without, side by side.
    pub spread: Option<Fx>,
    /// Which way they face, if they are to have a facing.
    #[state(default)]
    pub facing: Option<Angle>,
}

impl Spawn {
    /// So many units, side by side around a point.
    pub fn new(player: PlayerId, kind: KindId, count: u32, at: Vec2) -> Self {
        Self {
            player,
            kind,
            count,
            at,
            spread: None,
            facing: None,
        }
    }

    /// Scatters them within a distance of that point.
    #[must_use]
    pub fn with_spread(mut self, spread: Fx) -> Self {
        self.spread = Some(spread);
        self
    }
}

/// An order that is part of the scenario. Each owner gives it to its own units.
#[derive(Clone, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct ScriptedOrder {
    /// It applies in the step that leaves this tick.
    pub tick: Tick,
    /// Whose units get it, as indices into [`Setup::spawns`].
    pub spawns: Vec<u32>,
    /// What they are told.
    pub action: Action,
}

impl ScriptedOrder {
    /// An [action](crate::Game::action) for the units of some spawns.
    pub fn new(tick: Tick, spawns: Vec<u32>, action: Action) -> Self {
        Self {
            tick,
            spawns,
            action,
        }
    }
}
