//! Applies commands in an order that thread timing can't touch.

use std::any::Any;

use super::{Buffer, CommandError, Op};
use crate::entity::{Alive, Allocator, Change, Components, Pending};
use crate::game::{COLLIDERS, UNITS};
use crate::world::Core;
use crate::{Collider, Entity, Unit};

/// The flush's working memory, and the errors that it met.
#[derive(Default)]
pub(crate) struct Flush {
    /// For each buffer, the final ids of its provisional ones.
    assigned: Vec<Vec<Entity>>,
    /// Since the step began.
    pub errors: Vec<CommandError>,
}

impl Flush {
    /// Empties the buffers into the world, one after the other. The index is left unsettled.
    pub fn apply(&mut self, buffers: &mut [Buffer], core: &mut Core, allocator: &mut Allocator) {
        let mut promised = false;
        buffers
            .iter_mut()
            .for_each(|buffer| buffer.each(&mut |buffer| promised |= buffer.promised > 0));
        if promised {
            self.assign_ids(buffers, core, allocator);
        }
        for buffer in buffers {
            buffer.walk(
                &mut |op, buffer| match (self.apply_one(op, buffer, core, allocator), op) {
                    (Ok(()), _) => 0,
                    (Err(error), op) => {
                        self.errors.push(error);
                        if let Op::Spawn { components, .. } = op {
                            components
                        } else {
                            0
                        }
                    }
                },
            );
            buffer.each(&mut Buffer::clear);
        }
        if promised {
            self.assigned.iter_mut().for_each(Vec::clear);
        }
        core.settle_members();
    }

    /// Gives final ids, and puts them wherever a provisional one may have been stored.
    fn assign_ids(&mut self, buffers: &mut [Buffer], core: &mut Core, allocator: &mut Allocator) {
        let limit = core.setup.max_entities;
        for buffer in buffers.iter_mut() {
            buffer.walk(&mut |op, buffer| {
                if matches!(op, Op::Spawn { entity, .. } if entity.is_provisional()) {
                    let number = buffer.number as usize;
                    self.assigned
                        .resize_with(self.assigned.len().max(number + 1), Vec::new);
                    self.assigned[number].push(allocator.reserve(limit).unwrap_or(Entity::NONE));
                }
                0
            });
        }
        let mut map = |entity| self.resolve(entity);
        for buffer in buffers {
            buffer.each(&mut |buffer| {
                buffer.cursor = 0;
                buffer
                    .pending
                    .iter_mut()
                    .for_each(|values| values.rewrite(&mut map));
            });
        }
        core.tables
            .iter_mut()
            .for_each(|table| table.rewrite_touched(&mut map));
    }

    #[inline]
    fn resolve(&self, entity: Entity) -> Entity {
        if !entity.is_provisional() {
            return entity;
        }
        let ids = self
            .assigned
            .get((entity.generation.get() - Entity::PROVISIONAL) as usize);
        ids.and_then(|ids| ids.get(entity.index as usize))
            .copied()
            .unwrap_or(Entity::NONE)
    }

    #[inline]
    fn living(&self, entity: Entity, core: &Core) -> Result<Entity, CommandError> {
        match self.resolve(entity) {
            entity if core.alive.contains(entity) => Ok(entity),
            Entity::NONE => Err(CommandError::BadReservation),
            entity => Err(CommandError::EntityGone(entity)),
        }
    }

    #[inline]
    fn apply_one(
        &self,
        op: Op,
        buffer: &mut Buffer,
        core: &mut Core,
        allocator: &mut Allocator,
    ) -> Result<(), CommandError> {
        let name = |core: &Core, table: u16| core.game.0.tables[usize::from(table)].name;
        match op {
            Op::Spawn { entity, components } => match self.resolve(entity) {
                Entity::NONE => return Err(CommandError::Full(core.setup.max_entities)),
                entity => {
                    let parts = buffer.cursor..buffer.cursor + usize::from(components);
                    let checked = parts
                        .into_iter()
                        .try_for_each(|part| check(buffer.ops[part], entity, buffer, core));
                    checked.inspect_err(|_| allocator.release(entity))?;
                    core.alive.insert(entity, Alive);
                }
            },
            Op::Despawn(entity) => {
                let entity = self.living(entity, core)?;
                (0..core.tables.len() as u16).for_each(|table| _ = remove(core, entity, table));
                core.alive.remove(entity);
                allocator.release(entity);
            }
            Op::Add {
                entity,
                table,
                value,
            } => {
                let entity = self.living(entity, core)?;
                check(op, entity, buffer, core)?;
                let pending = &mut *buffer.pending[usize::from(table)];
                let added = match table {
                    UNITS => add_unit(core, entity, pending.take(value))?,
                    COLLIDERS => add_collider(core, entity, pending, value),
                    _ => core.tables[usize::from(table)].accept(entity, pending, value),
                };
                if !added {
                    return Err(CommandError::ComponentPresent(entity, name(core, table)));
                }
            }
            Op::Remove { entity, table } => {
                let entity = self.living(entity, core)?;
                if !remove(core, entity, table) {
                    return Err(CommandError::ComponentAbsent(entity, name(core, table)));
                }
            }
            Op::Emit { table, value } => {
                let table = usize::from(table);
                core.tables[table].accept(Entity::NONE, &mut *buffer.pending[table], value);
            }
            Op::Motion(entity, motion) => motion.apply(self.living(entity, core)?, core)?,
            Op::Fork(_) | Op::Join => {}
            Op::Unregistered(name) => return Err(CommandError::Unregistered(name)),
        }
        Ok(())
    }
}

fn add_unit(core: &mut Core, entity: Entity, unit: Unit) -> Result<bool, CommandError> {
    let added = core.add_body(entity, unit)?;
    if added {
        note(core, Change::Added(entity));
    }
    Ok(added)
}

/// Whether what an op adds is well formed.
#[inline]
fn check(op: Op, entity: Entity, buffer: &mut Buffer, core: &Core) -> Result<(), CommandError> {
    let Op::Add {
        table: table @ (UNITS | COLLIDERS),
        value,
        ..
    } = op
    else {
        return Ok(());
    };
    let (pending, value) = (&mut buffer.pending[usize::from(table)], value as usize);
    if table == UNITS {
        let known =
            pending.values::<Unit>()[value].is_some_and(|unit| core.knows(unit.kind, unit.player));
        return known.then_some(()).ok_or(CommandError::BadUnit(entity));
    }
    let checked = pending.values::<Collider>()[value]
        .as_ref()
        .map_or(Ok(()), Collider::check);
    checked.map_err(|reason| CommandError::BadCollider(entity, reason))
}

fn add_collider(core: &mut Core, entity: Entity, pending: &mut dyn Pending, value: u32) -> bool {
    !core.colliders_mut().contains(entity)
        && core.reshape(entity, |core| {
            core.tables[usize::from(COLLIDERS)].accept(entity, pending, value)
        })
}

#[inline]
fn remove(core: &mut Core, entity: Entity, table: u16) -> bool {
    let remove = |core: &mut Core| core.tables[usize::from(table)].remove(entity);
    match table {
        UNITS => core
            .remove_body(entity)
            .map(|unit| note(core, Change::Removed(entity, unit)))
            .is_some(),
        COLLIDERS => core.colliders_mut().contains(entity) && core.reshape(entity, remove),
        _ => remove(core),
    }
}

fn note(core: &mut Core, change: Change<Unit>) {
    let table: &mut dyn Any = &mut *core.tables[usize::from(UNITS)];
    table
        .downcast_mut::<Components<Unit>>()
        .expect("units are registered first")
        .note(change);
}
