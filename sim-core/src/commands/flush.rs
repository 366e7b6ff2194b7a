//! Applies commands in an order that thread timing can't touch.
//!
//! The outcome is that of applying them one by one, except that a run of marches is one command.
//! Two parts of the work are moved and done a table at a time,
//! where that can't show. A spawn's components without hooks are stored first: no command
//! reaches them until their entity is alive. The components of the dead are removed last, or before
//! the next change that a hook would see. No index is used twice in a flush, since its ids are taken first.

use super::assigned::FinalIds;
use super::ground::TerrainChanges;
use super::marches::Marches;
use super::{Buffer, CommandError, GivenOrder, Op};
use crate::entity::{Alive, Allocator, Pending};
use crate::game::{COLLIDERS, TableId, UNITS};
use crate::reflect::SmolStr;
use crate::world::Core;
use crate::{Collider, Entity, Unit};

/// The flush's working memory, and the errors that it met.
#[derive(Default)]
pub(crate) struct Flush {
    assigned: FinalIds,
    marches: Marches,
    terrain_changes: TerrainChanges,
    /// The entities whose components, other than a body, have yet to be removed.
    dead: Vec<Entity>,
    /// The orders that commands have given, which the world has yet to apply.
    pub orders: Vec<GivenOrder>,
    /// The commands that could not apply since the step began.
    pub errors: Vec<CommandError>,
}

impl Flush {
    /// Empties the buffers into the world, one after the other. The spatial index may be left with
    /// regions to rebuild.
    pub fn apply(&mut self, buffers: &mut [Buffer], core: &mut Core, allocator: &mut Allocator) {
        let mut promised = false;
        buffers
            .iter_mut()
            .for_each(|buffer| buffer.each(&mut |buffer| promised |= buffer.promised > 0));
        if promised {
            self.assign_ids(buffers, core, allocator);
        }
        for buffer in buffers {
            buffer.each(&mut |buffer| self.store_spawned(buffer, core));
            buffer.walk(&mut |buffer| self.apply_run(buffer, core, allocator));
            buffer.each(&mut Buffer::clear);
        }
        self.sweep(core);
        if promised {
            self.assigned.clear();
        }
        self.terrain_changes.settle(core);
        core.update_collider_set();
    }

    /// Gives final ids, and puts them wherever a provisional one may have been stored.
    fn assign_ids(&mut self, buffers: &mut [Buffer], core: &mut Core, allocator: &mut Allocator) {
        let limit = core.setup.max_entities;
        for buffer in buffers.iter_mut() {
            buffer.walk(&mut |buffer| self.assigned.assign(buffer, allocator, limit));
        }
        let mut map = |entity| self.assigned.resolve(entity);
        for buffer in buffers {
            buffer.each(&mut |buffer| {
                buffer.cursor = 0;
                for &table in &buffer.carrying {
                    buffer.pending[table.index()].rewrite(&mut map);
                }
            });
        }
        core.tables
            .iter_mut()
            .for_each(|table| table.rewrite_touched(&mut map));
    }

    #[inline]
    fn living(&self, entity: Entity, core: &Core) -> Result<Entity, CommandError> {
        match self.assigned.resolve(entity) {
            entity if core.alive.contains(entity) => Ok(entity),
            entity => Err(gone(entity)),
        }
    }

    fn store_spawned(&mut self, buffer: &mut Buffer, core: &mut Core) {
        let ids = self.assigned.of(buffer.number);
        for table in buffer.carrying.iter().copied().map(TableId::index) {
            let name = &core.game.0.tables[table].name;
            let errors = &mut self.errors;
            let mut twice =
                |entity| errors.push(CommandError::ComponentPresent(entity, name.clone()));
            core.tables[table].accept_spawned(&mut *buffer.pending[table], ids, &mut twice);
        }
    }

    /// Applies the ops from the cursor up to a `Fork`, a `Join` or the end.
    fn apply_run(&mut self, buffer: &mut Buffer, core: &mut Core, allocator: &mut Allocator) {
        let ops = &buffer.ops[..];
        let pending = &mut buffer.pending[..];
        let mut cursor = buffer.cursor;
        while let Some(op) = ops.get(cursor) {
            let rest = &ops[cursor..];
            cursor += match *op {
                Op::Fork(_) | Op::Join => break,
                Op::Spawn { components: 0, .. } => self.spawn_plain(rest, core),
                Op::Spawn { entity, components } => {
                    let parts = &rest[1..][..components.into()];
                    let spawned = self.spawn(entity, parts, pending, core, allocator);
                    if self.succeeded(spawned) {
                        1
                    } else {
                        1 + parts.len()
                    }
                }
                Op::Despawn(_) => self.despawn(rest, core, allocator),
                Op::March(..) => self.march(rest, core),
                Op::KeepStation(entity, index) => {
                    let station = buffer.stations[index as usize];
                    let unit = self.living(entity, core);
                    self.succeeded(unit.and_then(|unit| core.keep_station(unit, station)));
                    1
                }
                Op::PressOn(entity, target) => {
                    let leader = self.living(entity, core);
                    self.succeeded(leader.map(|leader| core.press_on(leader, target)));
                    1
                }
                Op::Motion(entity, motion) => {
                    let unit = self.living(entity, core);
                    self.succeeded(unit.and_then(|unit| motion.apply(unit, core)));
                    1
                }
                Op::Alter(entity, alteration) => {
                    let unit = self.living(entity, core);
                    self.succeeded(unit.and_then(|unit| alteration.apply(unit, core)));
                    1
                }
                Op::Order(index) => {
                    let mut order = buffer.orders[index as usize].clone();
                    for unit in &mut order.units {
                        *unit = self.assigned.resolve(*unit);
                    }
                    self.orders.push(order);
                    1
                }
                Op::Terrain(tiles, terrain) => {
                    let changed = self.terrain_changes.set(tiles, terrain, core);
                    self.succeeded(changed);
                    1
                }
                _ => {
                    let changed = self.change(op, pending, core);
                    self.succeeded(changed);
                    1
                }
            };
        }
        buffer.cursor = cursor;
    }

    #[inline(always)]
    fn succeeded(&mut self, outcome: Result<(), CommandError>) -> bool {
        outcome.map_err(|error| self.errors.push(error)).is_ok()
    }

    /// Applies the spawns without further ops that these begin with, and returns how many.
    #[inline(never)]
    fn spawn_plain(&mut self, ops: &[Op], core: &mut Core) -> usize {
        let mut count = 0;
        let full = CommandError::Full(core.setup.max_entities);
        let entities = ops.iter().map_while(|op| match *op {
            Op::Spawn {
                entity,
                components: 0,
            } => Some(self.assigned.resolve(entity)),
            _ => None,
        });
        let granted = entities.filter_map(|entity| {
            count += 1;
            if entity == Entity::NONE {
                self.errors.push(full.clone());
                return None;
            }
            Some((entity, Alive))
        });
        core.alive.insert_all(granted, |_| {});
        count
    }

    /// Makes an entity alive, if the ops that add its `parts` pass their checks. The caller applies
    /// those next.
    #[inline(always)]
    fn spawn(
        &mut self,
        entity: Entity,
        parts: &[Op],
        pending: &mut [Box<dyn Pending>],
        core: &mut Core,
        allocator: &mut Allocator,
    ) -> Result<(), CommandError> {
        let entity = self.assigned.resolve(entity);
        if entity == Entity::NONE {
            return Err(CommandError::Full(core.setup.max_entities));
        }
        for part in parts {
            if let Err(error) = check(part, entity, pending, core) {
                allocator.release(&[entity]);
                self.dead.push(entity);
                return Err(error);
            }
        }
        core.alive.insert(entity, Alive);
        Ok(())
    }

    /// Applies the despawns that these ops begin with, and returns how many.
    #[inline(never)]
    fn despawn(&mut self, ops: &[Op], core: &mut Core, allocator: &mut Allocator) -> usize {
        let dead_before = self.dead.len();
        let errors_before = self.errors.len();
        let entities = ops.iter().map_while(|op| match *op {
            Op::Despawn(entity) => Some(self.assigned.resolve(entity)),
            _ => None,
        });
        core.alive
            .remove_all(entities, |entity, alive| match alive {
                Some(Alive) => self.dead.push(entity),
                None => self.errors.push(gone(entity)),
            });
        let dead = &self.dead[dead_before..];
        allocator.release(dead);
        for &entity in dead {
            core.remove_body(entity);
        }
        dead.len() + self.errors.len() - errors_before
    }

    /// Applies the marches that these ops begin with, and returns how many.
    #[inline(never)]
    fn march(&mut self, ops: &[Op], core: &mut Core) -> usize {
        let mut count = 0;
        while let Some(&Op::March(entity, target)) = ops.get(count) {
            let unit = self.living(entity, core);
            let added = unit.and_then(|unit| self.marches.add(unit, target, core));
            self.succeeded(added);
            count += 1;
        }
        self.marches.apply(core);
        count
    }

    /// Removes the components of the dead.
    fn sweep(&mut self, core: &mut Core) {
        if self.dead.is_empty() {
            return;
        }
        if !core.colliders_mut().is_empty() {
            self.dead
                .iter()
                .for_each(|&entity| _ = remove(core, entity, COLLIDERS));
        }
        for &table in &core.game.0.table_index.components {
            core.tables[table.index()].sweep(&self.dead);
        }
        self.dead.clear();
    }

    /// Removes the components of the dead now, if this table is about to change and has hooks that
    /// must hear of them first.
    #[inline]
    fn sweep_before(&mut self, table: TableId, core: &mut Core) {
        let watched = &core.game.0.table_index.watched;
        if !self.dead.is_empty() && table != UNITS && watched.contains(&table) {
            self.sweep(core);
        }
    }

    /// Applies an op that concerns one table.
    #[inline(never)]
    fn change(
        &mut self,
        op: &Op,
        pending: &mut [Box<dyn Pending>],
        core: &mut Core,
    ) -> Result<(), CommandError> {
        let name = |core: &Core, table| SmolStr::new(core.game.0.name_of(table));
        match *op {
            Op::Add {
                entity,
                table,
                value,
            } => {
                let entity = self.living(entity, core)?;
                check(op, entity, pending, core)?;
                self.sweep_before(table, core);
                let pending = &mut *pending[table.index()];
                let added = match table {
                    UNITS => core.add_body(entity, pending.take(value))?,
                    COLLIDERS => add_collider(core, entity, pending, value),
                    _ => core.tables[table.index()].accept(entity, pending, value),
                };
                if !added {
                    return Err(CommandError::ComponentPresent(entity, name(core, table)));
                }
            }
            Op::Remove { entity, table } => {
                let entity = self.living(entity, core)?;
                self.sweep_before(table, core);
                if !remove(core, entity, table) {
                    return Err(CommandError::ComponentAbsent(entity, name(core, table)));
                }
            }
            Op::ClearCollider(entity) => {
                let entity = self.living(entity, core)?;
                self.sweep_before(COLLIDERS, core);
                remove(core, entity, COLLIDERS);
            }
            Op::Emit { table, value } => {
                let table = table.index();
                core.tables[table].accept(Entity::NONE, &mut *pending[table], value);
            }
            Op::Unregistered(name) => return Err(CommandError::Unregistered(name.into())),
            _ => unreachable!("{op:?} concerns no one table"),
        }
        Ok(())
    }
}

/// Why an id that was resolved names nothing alive.
#[cold]
fn gone(entity: Entity) -> CommandError {
    match entity {
        Entity::NONE => CommandError::BadReservation,
        entity => CommandError::EntityGone(entity),
    }
}

/// Whether what an op adds is well formed.
#[inline]
fn check(
    op: &Op,
    entity: Entity,
    pending: &mut [Box<dyn Pending>],
    core: &Core,
) -> Result<(), CommandError> {
    let Op::Add {
        table: table @ (UNITS | COLLIDERS),
        value,
        ..
    } = *op
    else {
        return Ok(());
    };
    let pending = &mut pending[table.index()];
    if table == UNITS {
        let unit = pending.of::<Unit>().ordered[value as usize];
        let known = unit.is_some_and(|unit| core.knows(unit.kind, unit.player));
        return known.then_some(()).ok_or(CommandError::BadUnit(entity));
    }
    let collider = pending.of::<Collider>().ordered[value as usize].as_ref();
    let checked = collider.map_or(Ok(()), Collider::check);
    checked.map_err(|reason| CommandError::BadCollider(entity, reason))
}

fn add_collider(core: &mut Core, entity: Entity, pending: &mut dyn Pending, value: u32) -> bool {
    !core.colliders_mut().contains(entity)
        && core.reshape(entity, |core| {
            core.tables[COLLIDERS.index()].accept(entity, pending, value)
        })
}

#[inline]
fn remove(core: &mut Core, entity: Entity, table: TableId) -> bool {
    let remove = |core: &mut Core| core.tables[table.index()].remove(entity);
    match table {
        UNITS => core.remove_body(entity),
        COLLIDERS => core.colliders_mut().contains(entity) && core.reshape(entity, remove),
        _ => remove(core),
    }
}
