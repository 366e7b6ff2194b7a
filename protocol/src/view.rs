//! What a thin client asks to see, and what it is shown.

use std::collections::BTreeMap;

use phalanx_sim::view::{Changes, Density, Move, Sighting};
use phalanx_sim::{PlayerId, StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::{Json, Mode, WireError};

/// What a thin client wants to be shown. The default is the whole map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Look {
    /// The viewport in whole world units: left, top, right and bottom.
    pub area: Option<[i32; 4]>,
    /// With more units in view than this, the client gets an overview in their place. The default and
    /// the limit are [`VIEW_UNITS`](crate::limits::VIEW_UNITS).
    pub most: Option<u32>,
    /// Whether the client also wants an overview of the whole map, once a second.
    pub minimap: bool,
}

impl Look {
    /// The look with these fields.
    pub fn new(area: Option<[i32; 4]>, most: Option<u32>, minimap: bool) -> Self {
        Self {
            area,
            most,
            minimap,
        }
    }
}

/// How what a thin client sees has changed since its last view. Its parts apply in their order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct View {
    /// Counts the views of this connection from 1.
    pub number: u32,
    /// The tick that the view shows.
    pub tick: Tick,
    /// That tick's hash, unless it is kept from this client.
    pub hash: Option<StateHash>,
    /// Whether the view stands alone: the client first forgets every unit.
    pub complete: bool,
    /// In a stepped match: whether the match waits for this seat's [step](crate::ClientMessage::Step).
    pub awaits_step: bool,
    /// The ids of units that have died, or have left the viewport or the team's sight.
    pub gone: Vec<u32>,
    /// Units that have come into view, without details. One with a known id replaces that unit.
    pub units: Vec<Sighting>,
    /// How the other units have [moved](Self::moves).
    #[serde(with = "crate::json::bytes")]
    pub moves: Vec<u8>,
    /// The components that are shown, where they have changed, and last the news of the map.
    pub details: Vec<Detail>,
    /// What has been seen to happen since the last view, by tick.
    pub events: Vec<Happening>,
    /// What the game [shows](phalanx_sim::GameBuilder::show_status) this player, if that has changed.
    pub status: Option<Json>,
    /// The viewport's overview, in each view that has too many units to list any.
    pub overview: Option<Density>,
    /// A new overview of the whole map, if the client has asked for those.
    pub minimap: Option<Density>,
}

/// One value of a component, and the units that now have it. News of the map is a detail of no unit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detail {
    /// The component's name.
    pub name: String,
    /// The component's value, or `null` if the units no longer have it.
    pub value: Json,
    /// The units' ids, rising.
    pub ids: Vec<u32>,
}

impl Detail {
    /// The name of a list of the [`TileRun`](phalanx_sim::setup::TileRun)s that the client now knows
    /// otherwise. A complete view lists those that are not as in the scene.
    pub const TILES: &str = "map.tiles";
    /// The name of a list of the [`Remembered`](phalanx_sim::view::Remembered) buildings to drop.
    pub const FORGOTTEN: &str = "map.forgotten";
    /// The name of a list of the [`Remembered`](phalanx_sim::view::Remembered) buildings to add.
    pub const REMEMBERED: &str = "map.remembered";

    /// News of the map, unless there is none.
    fn of_map(name: &str, news: &[impl Serialize]) -> Option<Self> {
        (!news.is_empty()).then(|| Self {
            name: name.to_owned(),
            value: Json::of(&news),
            ids: Vec::new(),
        })
    }
}

/// One of the game's events.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Happening {
    /// The tick that the event's step led to.
    pub tick: Tick,
    /// The name of the event's type.
    pub name: String,
    /// The event's fields.
    pub value: Json,
}

/// The state of the players' connections.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pulse {
    /// How long this client last took to answer a view.
    pub round_trip_ms: Option<u32>,
    /// Each seat that has a client now.
    pub players: Vec<PlayerPulse>,
}

/// The state of one player's connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayerPulse {
    /// The player's seat.
    pub player: PlayerId,
    /// How the client takes part.
    pub mode: Mode,
    /// Whether the client keeps up; for a replica, with the server's hashes.
    pub in_sync: bool,
    /// How often the seat's hash has not been the server's.
    pub desyncs: u32,
}

impl Pulse {
    /// The pulse with these fields.
    pub fn new(round_trip_ms: Option<u32>, players: Vec<PlayerPulse>) -> Self {
        Self {
            round_trip_ms,
            players,
        }
    }
}

impl PlayerPulse {
    /// A player's entry with these fields.
    pub fn new(player: PlayerId, mode: Mode, in_sync: bool, desyncs: u32) -> Self {
        Self {
            player,
            mode,
            in_sync,
            desyncs,
        }
    }
}

impl View {
    /// The view of `changes`, without a number or a hash.
    pub fn of(changes: Changes) -> Self {
        let mut details = BTreeMap::<_, Vec<u32>>::new();
        for (name, value, ids) in changes.details {
            let holders = details.entry((name, Json::from(&value)));
            holders.or_default().extend(ids);
        }
        let details = details.into_iter().map(|((name, value), mut ids)| {
            ids.sort_unstable();
            let name = name.to_string();
            Detail { name, value, ids }
        });
        let news = [
            Detail::of_map(Detail::TILES, &changes.tiles),
            Detail::of_map(Detail::FORGOTTEN, &changes.forgotten),
            Detail::of_map(Detail::REMEMBERED, &changes.remembered),
        ];
        let events = changes.events.iter().map(|(tick, name, value)| Happening {
            tick: *tick,
            name: name.to_string(),
            value: value.into(),
        });
        // As they were sent, they would be in the order of the server's own ids.
        let mut events: Vec<Happening> = events.collect();
        events.sort_unstable();
        Self {
            tick: changes.tick,
            complete: changes.complete,
            gone: changes.gone,
            units: changes.units,
            moves: pack(&changes.moves),
            details: details.chain(news.into_iter().flatten()).collect(),
            events,
            status: changes.status.as_ref().map(Json::from),
            overview: changes.overview,
            ..Self::default()
        }
    }

    /// Unpacks `moves`. Each is three LEB128 numbers: by how much its id exceeds the last one's or
    /// 0, then the changes of x and y, as 2n for n ≥ 0 and −2n − 1 otherwise.
    ///
    /// # Errors
    /// If the bytes end within a move, or a number is too large.
    pub fn moves(&self) -> Result<Vec<Move>, WireError> {
        let mut bytes = self.moves.iter();
        let mut moves = Vec::new();
        let mut id = 0_u32;
        let signed = |number: u32| (number >> 1).cast_signed() ^ -(number & 1).cast_signed();
        while bytes.len() > 0 {
            let mut next = || {
                let number = read_number(&mut bytes);
                number.ok_or_else(|| WireError::Malformed("a view's moves are cut".to_owned()))
            };
            id = id.wrapping_add(next()?);
            let (x, y) = (signed(next()?), signed(next()?));
            moves.push(Move { id, x, y });
        }
        Ok(moves)
    }
}

fn pack(moves: &[Move]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(3 * moves.len());
    let mut last = 0;
    let unsigned = |number: i32| ((number << 1) ^ (number >> 31)).cast_unsigned();
    for step in moves {
        for mut number in [step.id - last, unsigned(step.x), unsigned(step.y)] {
            while number >= 0x80 {
                bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            bytes.push(number as u8);
        }
        last = step.id;
    }
    bytes
}

fn read_number(bytes: &mut std::slice::Iter<'_, u8>) -> Option<u32> {
    let mut number = 0_u64;
    for shift in (0..35).step_by(7) {
        let byte = *bytes.next()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number.try_into().ok();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn moves_survive_their_bytes(steps in btree_map(any::<u32>(), any::<(i32, i32)>(), 0..20)) {
            let moves = Vec::from_iter(steps.into_iter().map(|(id, (x, y))| Move { id, x, y }));
            let view = View { moves: pack(&moves), ..View::default() };
            prop_assert_eq!(view.moves()?, moves);
        }
    }
}
