//! The buildings that a team remembers and does not see now.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::visible::scaled;
use super::{SCALE, Sight};
use crate::setup::Domain;
use crate::sight::{Building, Target};
use crate::state::hash_of;
use crate::{Body, Entity, Fx, KindId, PlayerId, Rect, Shape, Vec2};

/// A building as a team last saw it. It has no id, and may be gone by now.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remembered {
    /// Its owner.
    pub player: PlayerId,
    /// Its kind.
    pub kind: KindId,
    /// The x of its centre, times [`SCALE`].
    pub x: i32,
    /// The y of its centre, times [`SCALE`].
    pub y: i32,
    /// Its radius, in world units.
    pub radius: Fx,
    /// The parts of its outline, unless that is its disc.
    pub shapes: Arc<[Shape]>,
}

impl Remembered {
    /// Its centre, rounded to one over [`SCALE`].
    pub fn position(&self) -> Vec2 {
        let part = |scaled| Fx::ratio(scaled, SCALE as i32);
        Vec2::new(part(self.x), part(self.y))
    }

    fn of(building: Building) -> Self {
        Self {
            player: building.player,
            kind: building.kind,
            x: scaled(building.position.x),
            y: scaled(building.position.y),
            radius: building.radius,
            shapes: building.shapes,
        }
    }

    /// It follows from what is remembered alone, so the order tells no ghost from a building that stands.
    fn rank(&self) -> impl Ord + use<> {
        let looks = (
            self.player,
            self.kind,
            self.radius,
            hash_of(0, &self.shapes),
        );
        (self.y, self.x, looks)
    }

    /// Those of a sorted list that another lacks.
    pub(super) fn only_in(list: &[Self], other: &[Self]) -> Vec<Self> {
        let is_missing = |it: &&Self| other.binary_search_by_key(&it.rank(), Self::rank).is_err();
        match list == other {
            true => Vec::new(),
            false => list.iter().filter(is_missing).cloned().collect(),
        }
    }
}

impl Sight<'_> {
    /// The buildings in the viewport that the team knows of, other than the sorted ones that it sees.
    /// They are sorted.
    pub(super) fn remembered(&self, seen: &[Entity]) -> Vec<Remembered> {
        let core = self.context.core;
        let Some(team) = self.fogged_team() else {
            return Vec::new();
        };
        let player = core.teams.first_of(team);
        let is_in_view = |at, radius| self.area.meets(Rect::around(at, radius));
        let is_remembered = |body: &Body| {
            core.kinds.of(body).domain == Domain::Static
                && body.kind != KindId::OBSTACLE
                && is_in_view(body.position, body.radius)
                && core.traits.is_known_to(body.entity, player)
                && seen.binary_search(&body.entity).is_err()
        };
        let mut buildings = Vec::new();
        core.collision().solids(self.area, |object| {
            if is_remembered(object.body) {
                buildings.extend(core.building(object.body.entity));
            }
        });
        for ghost in core.ghosts.all() {
            let building = &ghost.building;
            let place = Target {
                radius: building.radius,
                ..Target::point(building.position)
            };
            // The team forgets it within a few ticks of seeing its place, and is not shown it meanwhile.
            if ghost.known_to.contains(player)
                && is_in_view(building.position, building.radius)
                && building.outline().bounds().meets(self.area)
                && core.watcher(team, place).is_none()
            {
                buildings.push(building.clone());
            }
        }
        let mut remembered = Vec::from_iter(buildings.into_iter().map(Remembered::of));
        remembered.sort_by_cached_key(Remembered::rank);
        remembered.dedup();
        remembered
    }
}
