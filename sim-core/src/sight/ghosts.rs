//! Ghosts: buildings that are gone or have changed, as the teams that have not noticed last saw them.

use std::sync::Arc;

use crate::collision::Outline;
use crate::setup::Filter;
use crate::state::hash_of;
use crate::world::Core;
use crate::{Body, Collider, Fx, KindId, PlayerId, Players, Shape, State, Vec2};

/// All that is remembered of a solid static body.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(crate) struct Building {
    pub kind: KindId,
    pub player: PlayerId,
    pub position: Vec2,
    pub radius: Fx,
    pub shapes: Arc<[Shape]>,
    pub filter: Filter,
}

impl Building {
    pub fn outline(&self) -> Outline<'_> {
        Outline {
            at: self.position,
            radius: self.radius,
            shapes: &self.shapes,
        }
    }

    fn is_sound(&self, core: &Core) -> bool {
        core.knows(self.kind, self.player)
            && core.terrain.map().contains(self.position)
            && (Body::SMALLEST..=Body::LARGEST).contains(&self.radius)
            && Collider::of(self.shapes.clone()).check().is_ok()
    }
}

#[derive(Clone, Debug, State)]
pub(crate) struct Ghost {
    pub building: Building,
    /// The players who still believe in it.
    pub known_to: Players,
}

/// Every ghost, the oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ghosts {
    all: Vec<Ghost>,
    hash: u64,
}

impl Ghosts {
    pub fn restore(saved: Vec<Ghost>) -> Self {
        let mut ghosts = Self::default();
        saved.into_iter().for_each(|ghost| ghosts.add(ghost));
        ghosts
    }

    pub fn all(&self) -> &[Ghost] {
        &self.all
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    pub fn add(&mut self, ghost: Ghost) {
        self.hash = self.hash.wrapping_add(hash_of(0, &ghost));
        self.all.push(ghost);
    }

    /// Has some players forget a ghost. It keeps its index until the next [`sweep`](Self::sweep).
    pub fn forget(&mut self, index: usize, players: Players) {
        let ghost = &mut self.all[index];
        self.hash = self.hash.wrapping_sub(hash_of(0, ghost));
        ghost.known_to = ghost.known_to.without(players);
        if !ghost.known_to.is_empty() {
            self.hash = self.hash.wrapping_add(hash_of(0, ghost));
        }
    }

    /// Drops the ghosts that nobody believes in.
    pub fn sweep(&mut self) {
        self.all.retain(|ghost| !ghost.known_to.is_empty());
    }

    /// Whether restored ghosts are ones that a match could have made.
    pub fn is_sound(&self, core: &Core) -> bool {
        self.all.iter().all(|ghost| {
            core.teams.has_fog
                && ghost.building.is_sound(core)
                && !ghost.known_to.is_empty()
                && ghost.known_to.without(core.teams.seated).is_empty()
        })
    }
}
