//! Finds where two worlds differ: by entity, then by field.

use super::World;
use crate::entity::Alive;
use crate::game::Role;
use crate::state::Value;
use crate::{Body, Entity, Store};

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
        differences(self, other, most)
    }
}

/// A whole state that can be compared: a world, or a snapshot from the middle of a step.
pub(crate) trait Comparable {
    fn alive(&self) -> &Store<Alive>;
    fn body(&self, entity: Entity) -> Option<&Body>;
    /// An entity's components, or the resources.
    fn named(&self, role: Role, entity: Entity) -> impl Iterator<Item = (&'static str, Value)>;
    fn engine(&self) -> Value;
}

impl Comparable for World {
    fn alive(&self) -> &Store<Alive> {
        &self.core.alive
    }

    fn body(&self, entity: Entity) -> Option<&Body> {
        self.core.space.get(entity)
    }

    fn named(&self, role: Role, entity: Entity) -> impl Iterator<Item = (&'static str, Value)> {
        self.values(role, entity)
    }

    fn engine(&self) -> Value {
        self.globals()
    }
}

pub(crate) fn differences<S: Comparable>(ours: &S, theirs: &S, most: usize) -> Vec<Divergence> {
    let has = |state: &S, entity| state.alive().contains(entity);
    let only_theirs = entities(theirs).filter(|&entity| !has(ours, entity));
    let of_entities = entities(ours).chain(only_theirs).flat_map(|entity| {
        let [left, right] = if has(ours, entity) && has(theirs, entity) {
            // Equal bodies are the rule, and comparing them is far cheaper than their trees.
            let with_body = ours.body(entity) != theirs.body(entity);
            [ours, theirs].map(|state| fields(state, entity, with_body))
        } else {
            [ours, theirs]
                .map(|state| Value::Record(vec![("alive", Value::Boolean(has(state, entity)))]))
        };
        divergences(Some(entity), &left, &right, most)
    });
    let of_nobody = std::iter::once_with(|| divergences(None, &rest(ours), &rest(theirs), most));
    of_entities.chain(of_nobody.flatten()).take(most).collect()
}

fn entities(state: &impl Comparable) -> impl Iterator<Item = Entity> {
    state.alive().iter().map(|(entity, _)| entity)
}

fn fields(state: &impl Comparable, entity: Entity, with_body: bool) -> Value {
    let body = state.body(entity).filter(|_| with_body);
    let mut fields = match body.map(Value::of) {
        Some(Value::Record(fields)) => fields,
        _ => Vec::new(),
    };
    fields.extend(state.named(Role::Component, entity));
    Value::Record(fields)
}

fn rest(state: &impl Comparable) -> Value {
    let resources = state.named(Role::Resource, Entity::NONE);
    Value::Record(resources.chain([("engine", state.engine())]).collect())
}

pub(crate) fn divergences(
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
