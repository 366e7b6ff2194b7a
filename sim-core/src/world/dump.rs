//! The state as records for people and outside programs.

use std::collections::BTreeSet;

use super::World;
use crate::entity::Table;
use crate::game::Role;
use crate::reflect::SmolStr;
use crate::state::Value;
use crate::{Body, Entity, Game, KindId};

impl World {
    /// A record for each unit: `tick`, `id`, `player`, `kind`, `x`, `y`, `radius`, and each of its components.
    /// One that is out of play also has `active`, which is false. One that has a facing has `facing`,
    /// in degrees, unless the game has state of that name.
    pub fn dump(&self) -> impl Iterator<Item = Value> {
        self.bodies().map(|body| self.record(body.entity))
    }

    /// The records of those of these entities that are alive, in the order in which
    /// [`dump`](Self::dump) and then [`dump_rest`](Self::dump_rest) have them.
    pub fn dump_entities(&self, entities: &[Entity]) -> Vec<Value> {
        let core = &self.core;
        let is_unit = |it| {
            core.space
                .get(it)
                .is_some_and(|body| body.kind != KindId::OBSTACLE)
        };
        let alive = entities.iter().filter(|&&it| core.alive.contains(it));
        let ordered = BTreeSet::from_iter(alive.map(|&it| (!is_unit(it), it)));
        Vec::from_iter(ordered.into_iter().map(|(_, entity)| self.record(entity)))
    }

    /// The registered state that [`dump`](Self::dump) leaves out: a record for each entity that is no
    /// unit, with its components, and then one with `tick` and every resource.
    pub fn dump_rest(&self) -> impl Iterator<Item = Value> {
        let core = &self.core;
        let is_obstacle = |body: &Body| body.kind == KindId::OBSTACLE;
        let entities = core.alive.iter().map(|(entity, _)| entity);
        let others = entities.filter(move |&entity| core.space.get(entity).is_none_or(is_obstacle));
        let mut fields = vec![("tick".into(), Value::of(&core.tick))];
        fields.extend(values(
            &core.game,
            &core.tables,
            Role::Resource,
            Entity::NONE,
        ));
        let records = others.map(|entity| self.record(entity));
        records.chain([Value::Record(fields)])
    }

    /// The last step's events, each with the name of its type: by type, then as they were sent.
    /// [`Context::events`](crate::Context::events) gives them typed.
    pub fn events(&self) -> impl Iterator<Item = (SmolStr, Value)> {
        let tables = self.core.game.0.tables.iter().zip(&self.core.tables);
        tables.flat_map(|(known, table)| {
            (0..).map_while(|number| Some((known.name.clone(), table.event(number)?)))
        })
    }

    /// Those of the last step's [events](Self::events) whose type has this name.
    pub fn events_named(&self, name: &str) -> impl Iterator<Item = Value> + use<'_> {
        let table = self.game().table(name);
        let table = table.map(|table| &self.core.tables[table.index()]);
        (0..).map_while(move |number| table?.event(number))
    }

    fn record(&self, entity: Entity) -> Value {
        let core = &self.core;
        let mut fields = vec![("tick", Value::of(&core.tick)), ("id", Value::of(&entity))];
        if let Some(body) = core.space.get(entity) {
            let kind = core.setup.kinds.get(usize::from(body.kind.0));
            let kind = kind.map_or("obstacle", |kind| &kind.name);
            fields.extend([
                ("player", Value::of(&body.player)),
                ("kind", Value::Text(kind.into())),
                ("x", Value::Fixed(body.position.x)),
                ("y", Value::Fixed(body.position.y)),
                ("radius", Value::Fixed(body.radius)),
            ]);
            fields.extend((!body.is_active()).then_some(("active", Value::Boolean(false))));
            if let Some(facing) = self.view().facing(entity)
                && core.game.0.table_named("facing").is_none()
            {
                fields.push(("facing", Value::Fixed(facing.to_degrees())));
            }
        }
        let fields = fields.into_iter().map(|(name, value)| (name.into(), value));
        Value::record(fields.chain(values(&core.game, &core.tables, Role::Component, entity)))
    }
}

/// An entity's components, or the resources, each with its name.
pub(super) fn values(
    game: &Game,
    tables: &[impl AsRef<dyn Table>],
    role: Role,
    entity: Entity,
) -> impl Iterator<Item = (SmolStr, Value)> {
    let tables = game.0.tables.iter().zip(tables);
    tables
        .filter(move |(known, _)| known.role == role)
        .filter_map(move |(known, table)| {
            Some((known.name.clone(), table.as_ref().value_of(entity)?))
        })
}
