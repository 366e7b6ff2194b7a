//! Groups that march as one: each member's station, and each group's anchor.

use std::collections::BTreeMap;

use crate::crowd::Anchor;
use crate::state::hash_of;
use crate::traits::assign;
use crate::world::Core;
use crate::{Body, CommandError, Entity, Fx, PlayerId, State, Vec2, limits};

/// A unit's station in a group that marches as one. See [`Commands::keep_station`](crate::Commands::keep_station).
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Station {
    /// Tells apart the groups that one player sends to one centre. Any number will do that differs between them.
    pub group: u32,
    /// The point that the group as a whole is sent to.
    pub centre: Vec2,
    /// Where the unit walks, as an offset from the group's middle. Without one it only keeps pace.
    pub slot: Option<Vec2>,
}

impl Station {
    /// A station anywhere in a group, at the pace of its slowest.
    pub fn new(group: u32, centre: Vec2) -> Self {
        Self {
            group,
            centre,
            slot: None,
        }
    }

    /// With a slot of its own.
    #[must_use]
    pub fn with_slot(mut self, offset: Vec2) -> Self {
        self.slot = Some(offset);
        self
    }

    pub(crate) fn key(&self, player: PlayerId) -> GroupKey {
        (player, self.group, self.centre)
    }

    /// The same with a centre on the map, and a slot that is no farther off than a map is wide.
    pub(crate) fn bounded(self, core: &Core) -> Self {
        let most = Vec2::splat(Fx::int(limits::MAP_SIDE as i32 / 2));
        Self {
            centre: core.terrain.map().clamp(self.centre),
            slot: self.slot.map(|slot| slot.clamp_to(-most, most)),
            ..self
        }
    }
}

/// What the members of a group have in common.
pub(crate) type GroupKey = (PlayerId, u32, Vec2);

/// The anchors of all groups. The stations lie among the units' traits.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct Formations {
    pub anchors: BTreeMap<GroupKey, Anchor>,
    /// Whether some unit has taken a station since the groups were last mustered.
    pub has_recruits: bool,
}

impl Formations {
    pub fn hash(&self) -> u64 {
        hash_of(0, self)
    }

    pub fn is_sound(&self, core: &Core) -> bool {
        let map = core.terrain.map();
        let mut anchors = self.anchors.iter();
        anchors.all(|(key, anchor)| map.contains(key.2) && anchor.is_sound(map))
    }
}

impl Core {
    pub(crate) fn keep_station(
        &mut self,
        unit: Entity,
        station: Station,
    ) -> Result<(), CommandError> {
        let absent = || CommandError::no_unit(unit);
        if self
            .space
            .get(unit)
            .ok_or_else(absent)
            .map(Body::is_marching)?
        {
            let station = station.bounded(self);
            assign(&mut self.traits.stations, unit, Some(station));
            self.formations.has_recruits = true;
        }
        Ok(())
    }
}
