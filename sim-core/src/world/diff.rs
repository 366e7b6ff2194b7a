//! Finds where two worlds differ: by entity, then by field.

use super::dump::values;
use super::{SharedState, World};
use crate::game::Role;
use crate::state::Value;
use crate::{Body, Entity};

/// One field in which two worlds differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// Whose field it is. A resource and the engine's own state belong to nobody.
    pub entity: Option<Entity>,
    /// The path to the field, such as `position.x`, `health` or `engine.goals.0`.
    pub field: String,
    /// What the first world holds there.
    pub left: Value,
    /// What the second holds.
    pub right: Value,
}

impl Divergence {
    /// A field of an entity, or of nobody, with what each world holds there.
    pub fn new(entity: Option<Entity>, field: String, left: Value, right: Value) -> Self {
        Self {
            entity,
            field,
            left,
            right,
        }
    }
}

impl World {
    /// The first `most` fields in which `other` differs: those of entities, then those of
    /// resources, then the engine's own. An entity that only one world has differs in `alive`.
    pub fn diff(&self, other: &Self, most: usize) -> Vec<Divergence> {
        self.share().diff(&other.share(), most)
    }
}

impl SharedState {
    /// As [`World::diff`].
    pub fn diff(&self, other: &Self, most: usize) -> Vec<Divergence> {
        let states = [self, other];
        let bodies = states.map(Self::bodies);
        let only_theirs = other.entities().filter(|&entity| !self.has(entity));
        let of_entities = self.entities().chain(only_theirs).flat_map(|entity| {
            let [left, right] = if self.has(entity) && other.has(entity) {
                let bodies = bodies.each_ref().map(|bodies| body_of(entity, bodies));
                // Equal bodies are the rule, and comparing them is far cheaper than their trees.
                let differ = bodies[0] != bodies[1];
                [0, 1].map(|side| states[side].fields(entity, bodies[side].filter(|_| differ)))
            } else {
                states.map(|state| Value::record([("alive", Value::of(&state.has(entity)))]))
            };
            divergences(Some(entity), &left, &right, most)
        });
        let of_nobody =
            std::iter::once_with(|| divergences(None, &self.rest(), &other.rest(), most));
        of_entities.chain(of_nobody.flatten()).take(most).collect()
    }

    fn has(&self, entity: Entity) -> bool {
        self.engine.alive.contains(entity)
    }

    fn entities(&self) -> impl Iterator<Item = Entity> {
        self.engine.alive.iter().map(|(entity, _)| entity)
    }

    fn fields(&self, entity: Entity, body: Option<&Body>) -> Value {
        let mut fields = match body.map(Value::of) {
            Some(Value::Record(fields)) => fields,
            _ => Vec::new(),
        };
        fields.extend(self.engine.traits.values(entity));
        fields.extend(values(&self.game, &self.tables, Role::Component, entity));
        Value::Record(fields)
    }

    fn rest(&self) -> Value {
        let resources = values(&self.game, &self.tables, Role::Resource, Entity::NONE);
        let engine = ("engine".into(), Value::of(&self.engine.globals));
        Value::Record(resources.chain([engine]).collect())
    }
}

fn body_of<'a>(entity: Entity, sorted: &[&'a Body]) -> Option<&'a Body> {
    let index = sorted.binary_search_by_key(&entity, |body| body.entity);
    Some(sorted[index.ok()?])
}

pub(crate) fn divergences(
    entity: Option<Entity>,
    left: &Value,
    right: &Value,
    most: usize,
) -> Vec<Divergence> {
    let differences = left.first_differences(right, most).into_iter();
    let found = differences.map(|difference| Divergence {
        entity,
        field: difference.field,
        left: difference.left,
        right: difference.right,
    });
    found.collect()
}
