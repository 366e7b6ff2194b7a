//! One client's own ids. The world's would tell how many entities there are, and have been.

use std::collections::BTreeMap;

use crate::game::Run;
use crate::{Context, Entity};

/// The dead are forgotten once there are this many ids, and then at each doubling.
const FIRST_SWEEP: usize = 1024;

/// Counts up from 1 in the order in which units are first seen. No id is given twice.
#[derive(Default)]
pub(super) struct Ids {
    by_entity: BTreeMap<Entity, u32>,
    entities: BTreeMap<u32, Entity>,
    pub(super) given: u32,
    next_sweep: usize,
    /// Whether the dead may come back, as they do when a replay is wound back.
    pub(super) keeps_the_dead: bool,
}

/// An id as the entity that stands for it in a value or an order. Id 0 is for what is not seen.
pub(super) fn stand_in(id: u32) -> Entity {
    Entity::first(id)
}

impl Ids {
    pub(super) fn of(&mut self, entity: Entity) -> u32 {
        *self.by_entity.entry(entity).or_insert_with(|| {
            self.given += 1;
            self.entities.insert(self.given, entity);
            self.given
        })
    }

    /// Makes `entity` the one that has the next id. One that is forgotten leaves its id unused.
    pub(super) fn restore(&mut self, entity: Option<Entity>) {
        self.given += 1;
        if let Some(entity) = entity {
            self.entities.insert(self.given, entity);
            self.by_entity.insert(entity, self.given);
        }
    }

    pub(super) fn entity(&self, stand_in: Entity) -> Option<Entity> {
        self.entities.get(&stand_in.id().try_into().ok()?).copied()
    }

    /// The entities of a run of ids. It takes time in proportion to the ids that are known, however
    /// long the run is.
    pub(super) fn entities(&self, run: Run) -> impl Iterator<Item = Entity> {
        let first = u32::try_from(run.first.id()).unwrap_or(u32::MAX);
        let known = self.entities.range(first..first.saturating_add(run.length));
        known.map(|(_, &entity)| entity)
    }

    /// Drops the ids of the dead. No client can tell: the id of a dead unit and an unknown one do
    /// the same in an order.
    pub(super) fn forget_the_dead(&mut self, context: &Context<'_>) {
        if self.entities.len() >= self.next_sweep && !self.keeps_the_dead {
            self.entities.retain(|_, entity| context.is_alive(*entity));
            self.by_entity.retain(|entity, _| context.is_alive(*entity));
            self.next_sweep = FIRST_SWEEP.max(2 * self.entities.len());
        }
    }
}
