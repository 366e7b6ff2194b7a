//! Finds where two worlds differ: by entity, then by field.

use super::World;
use crate::Entity;
use crate::game::Role;
use crate::state::Value;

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

impl World {
    /// The first `most` fields in which `other` differs: those of entities, then those of
    /// resources, then the engine's own. An entity that only one world has differs in `alive`.
    pub fn diff(&self, other: &Self, most: usize) -> Vec<Divergence> {
        let only_theirs = other.entities().filter(|&entity| !self.has(entity));
        let of_entities = self.entities().chain(only_theirs).flat_map(|entity| {
            let [left, right] = if self.has(entity) && other.has(entity) {
                // Equal bodies are the rule, and comparing them is far cheaper than their trees.
                let with_body = self.core.space.get(entity) != other.core.space.get(entity);
                [self, other].map(|world| world.fields(entity, with_body))
            } else {
                [self, other]
                    .map(|world| Value::Record(vec![("alive", Value::Boolean(world.has(entity)))]))
            };
            divergences(Some(entity), &left, &right, most)
        });
        let of_nobody =
            std::iter::once_with(|| divergences(None, &self.rest(), &other.rest(), most));
        of_entities.chain(of_nobody.flatten()).take(most).collect()
    }

    fn entities(&self) -> impl Iterator<Item = Entity> {
        self.core.alive.iter().map(|(entity, _)| entity)
    }

    fn has(&self, entity: Entity) -> bool {
        self.core.alive.contains(entity)
    }

    fn fields(&self, entity: Entity, with_body: bool) -> Value {
        let body = self.core.space.get(entity).filter(|_| with_body);
        let mut fields = match body.map(Value::of) {
            Some(Value::Record(fields)) => fields,
            _ => Vec::new(),
        };
        fields.extend(self.values(Role::Component, entity));
        Value::Record(fields)
    }

    fn rest(&self) -> Value {
        let resources = self.values(Role::Resource, Entity::NONE);
        Value::Record(resources.chain([("engine", self.globals())]).collect())
    }
}

fn divergences(
    entity: Option<Entity>,
    left: &Value,
    right: &Value,
    most: usize,
) -> Vec<Divergence> {
    let found = left
        .first_differences(right, most)
        .into_iter()
        .map(|difference| Divergence {
            entity,
            field: difference.field,
            left: difference.left,
            right: difference.right,
        });
    found.collect()
}
