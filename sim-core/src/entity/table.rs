//! Components, resources and events behind one interface, so the engine needn't know their types.

use std::any::Any;
use std::sync::{
    Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError,
};

use super::store::MayExist;
use super::{Pending, Store};
use crate::game::Hook;
use crate::lookup::Lookup;
use crate::runtime::Workers;
use crate::space::bytes_of;
use crate::state::{DecodeError, Reader, Value, Visitor, hash_of};
use crate::{Commands, Context, Entity, State};

/// What a game registered under one name. The defaults suit whatever isn't kept by entity.
pub(crate) trait Table: Any + Send + Sync {
    /// Takes a pending value. Returns false if the entity has one already.
    fn accept(&mut self, _entity: Entity, _pending: &mut dyn Pending, _index: u32) -> bool {
        false
    }

    /// Takes the pending values that came with spawns. `ids` are the final ids of their buffer's
    /// provisional ones. `twice` gets the entities that were spawned with two.
    fn accept_spawned(
        &mut self,
        _pending: &mut dyn Pending,
        _ids: &[Entity],
        _twice: &mut dyn FnMut(Entity),
    ) {
    }

    /// Removes what these entities have.
    fn sweep(&mut self, _dead: &[Entity]) {}

    /// Removes an entity's component. Returns false if it had none.
    fn remove(&mut self, _entity: Entity) -> bool {
        false
    }

    fn value_of(&self, _entity: Entity) -> Option<Value> {
        None
    }

    /// This step's event with this number.
    fn event(&self, _number: usize) -> Option<Value> {
        None
    }

    /// Whether hooks are due.
    fn has_changes(&mut self) -> bool {
        false
    }

    /// Hands each change since the last call to the hooks.
    fn run_hooks(&self, _hooks: &[Hook], _context: &Context<'_>, _commands: &mut Commands<'_>) {}

    fn begin_tick(&mut self) {}

    /// Rewrites the entities in whatever systems may have changed in this tick.
    fn rewrite_touched(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) {}

    /// Does what it can of [`rehash`](Self::rehash) on several threads.
    fn hash_ahead(&mut self, _workers: Workers) {}

    /// Hashes what changed, and returns the hash of all.
    fn rehash(&mut self) -> u64 {
        0
    }

    /// The memory that it keeps, without what its values point to.
    fn bytes(&self) -> u64 {
        0
    }

    /// A copy for a snapshot, sharing what it can.
    fn share(&self) -> Box<dyn Table>;

    fn visit(&self, _visitor: &mut dyn Visitor) {}

    fn read(&mut self, _reader: &mut Reader<'_>, _alive: MayExist<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}

impl dyn Table {
    /// The table as what it is known to be: the components of type `T`.
    #[inline]
    pub fn components<T: State>(&self) -> &Components<T> {
        let table: &dyn Any = self;
        table.downcast_ref().expect("the table has this type")
    }

    #[inline]
    pub fn components_mut<T: State>(&mut self) -> &mut Components<T> {
        let table: &mut dyn Any = self;
        table.downcast_mut().expect("the table has this type")
    }
}

/// Locks a mutex. A panic ends its match, so a poisoned lock guards nothing that is still in use.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a mutex guards, without the cost of locking it.
pub(crate) fn own_mutex<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// The schedule keeps systems apart, so a lock can only be held by the system that asks.
fn unshared<T, G>(attempt: Result<G, TryLockError<G>>) -> G {
    match attempt {
        Ok(guard) => guard,
        Err(TryLockError::Poisoned(error)) => error.into_inner(),
        Err(TryLockError::WouldBlock) => {
            let name = std::any::type_name::<T>();
            panic!("{name} is borrowed for writing and for something else at once")
        }
    }
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    unshared::<T, _>(lock.try_read())
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    unshared::<T, _>(lock.try_write())
}

pub(crate) fn own<T>(lock: &mut RwLock<T>) -> &mut T {
    lock.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// What a hook is told.
pub(crate) enum Change<T> {
    Added(Entity),
    Removed(Entity, T),
    /// The value before, and the value after.
    Altered(Entity, [T; 2]),
}

/// Leaves one change for all that altered an entity, and none if it is new. A hook that hears of a
/// new entity finds it as it is by now.
fn merge_alterations<T>(changes: &mut Vec<Change<T>>) {
    let mut last_of = Lookup::<Entity, usize>::default();
    for change in std::mem::take(changes) {
        let (Change::Added(entity) | Change::Removed(entity, _) | Change::Altered(entity, _)) =
            change;
        let last = last_of.get(&entity).map(|&index| &mut changes[index]);
        match (last, change) {
            (Some(Change::Added(_)), Change::Altered(..)) => {}
            (Some(Change::Altered(_, merged)), Change::Altered(_, [_, after])) => merged[1] = after,
            (_, change) => {
                last_of.insert(entity, changes.len());
                changes.push(change);
            }
        }
    }
}

/// A component's table. Systems share it, and the schedule keeps its lock uncontended.
pub(crate) struct Components<T> {
    pub store: RwLock<Store<T>>,
    /// The changes that hooks have yet to see; `None` for a type without hooks.
    changes: Option<Mutex<Vec<Change<T>>>>,
}

impl<T: Clone> Components<T> {
    pub fn new(watched: bool) -> Self {
        Self {
            store: RwLock::new(Store::new()),
            changes: watched.then(Mutex::default),
        }
    }

    fn changes(&mut self) -> Option<&mut Vec<Change<T>>> {
        self.changes.as_mut().map(own_mutex)
    }

    #[inline]
    pub fn record_change(&mut self, change: Change<T>) {
        if let Some(changes) = self.changes() {
            changes.push(change);
        }
    }
}

impl<T: State> Table for Components<T> {
    fn accept(&mut self, entity: Entity, pending: &mut dyn Pending, index: u32) -> bool {
        let added = own(&mut self.store).insert(entity, pending.take(index));
        if added {
            self.record_change(Change::Added(entity));
        }
        added
    }

    fn accept_spawned(
        &mut self,
        pending: &mut dyn Pending,
        ids: &[Entity],
        twice: &mut dyn FnMut(Entity),
    ) {
        let spawned = pending.of::<T>().spawned.drain(..);
        let resolved = spawned.filter_map(|(mut entity, value)| {
            if entity.is_provisional() {
                entity = ids[entity.index as usize];
            }
            (entity != Entity::NONE).then_some((entity, value))
        });
        own(&mut self.store).insert_all(resolved, twice);
    }

    fn sweep(&mut self, dead: &[Entity]) {
        if own(&mut self.store).is_empty() {
            return;
        }
        match self.changes {
            None => own(&mut self.store).remove_all(dead.iter().copied(), |_, _| {}),
            Some(_) => dead.iter().for_each(|&entity| _ = self.remove(entity)),
        }
    }

    fn remove(&mut self, entity: Entity) -> bool {
        let removed = own(&mut self.store).remove(entity);
        removed
            .map(|value| self.record_change(Change::Removed(entity, value)))
            .is_some()
    }

    fn value_of(&self, entity: Entity) -> Option<Value> {
        read(&self.store).get(entity).map(Value::of)
    }

    fn has_changes(&mut self) -> bool {
        self.changes().is_some_and(|changes| !changes.is_empty())
    }

    fn run_hooks(&self, hooks: &[Hook], context: &Context<'_>, commands: &mut Commands<'_>) {
        let Some(changes) = &self.changes else { return };
        let mut changes = lock(changes);
        if changes.iter().any(|it| matches!(it, Change::Altered(..))) {
            merge_alterations(&mut changes);
        }
        for change in changes.drain(..) {
            for hook in hooks {
                match (hook, &change) {
                    (Hook::Added(hook), Change::Added(entity)) => hook(context, commands, *entity),
                    (Hook::Removed(hook), Change::Removed(entity, value)) => {
                        hook(context, commands, *entity, value);
                    }
                    (Hook::Altered(hook), Change::Altered(entity, values)) => {
                        hook(context, commands, *entity, values);
                    }
                    _ => {}
                }
            }
        }
    }

    fn rewrite_touched(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        own(&mut self.store).rewrite_touched(map);
    }

    fn hash_ahead(&mut self, workers: Workers) {
        own(&mut self.store).hash_ahead(workers);
    }

    fn rehash(&mut self) -> u64 {
        own(&mut self.store).rehash()
    }

    fn bytes(&self) -> u64 {
        read(&self.store).bytes()
    }

    fn share(&self) -> Box<dyn Table> {
        Box::new(Self {
            store: RwLock::new(read(&self.store).share()),
            changes: None,
        })
    }

    fn visit(&self, mut visitor: &mut dyn Visitor) {
        read(&self.store).visit(&mut visitor);
    }

    fn read(&mut self, reader: &mut Reader<'_>, alive: MayExist<'_>) -> Result<(), DecodeError> {
        Store::read(reader, alive).map(|store| *own(&mut self.store) = store)
    }
}

/// The one value of a type. It is hashed whole in a tick that borrows it for writing.
pub(crate) struct Resource<T> {
    pub value: RwLock<T>,
    pub hash: Mutex<Option<u64>>,
}

impl<T> Resource<T> {
    pub fn new(value: T) -> Self {
        Self {
            value: RwLock::new(value),
            hash: Mutex::default(),
        }
    }
}

impl<T: State> Table for Resource<T> {
    fn value_of(&self, _entity: Entity) -> Option<Value> {
        Some(Value::of(&*read(&self.value)))
    }

    fn rewrite_touched(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        if lock(&self.hash).is_none() {
            own(&mut self.value).rewrite(map);
        }
    }

    fn rehash(&mut self) -> u64 {
        *lock(&self.hash).get_or_insert_with(|| hash_of(0, own(&mut self.value)))
    }

    fn share(&self) -> Box<dyn Table> {
        Box::new(Self::new(read(&self.value).clone()))
    }

    fn visit(&self, mut visitor: &mut dyn Visitor) {
        read(&self.value).visit(&mut visitor);
    }

    fn read(&mut self, reader: &mut Reader<'_>, _alive: MayExist<'_>) -> Result<(), DecodeError> {
        T::read(reader).map(|value| *self = Self::new(value))
    }
}

/// The events of the current step. No step sees an earlier one's, so they are not state.
pub(crate) struct Events<T>(pub Vec<T>);

impl<T: State> Table for Events<T> {
    fn accept(&mut self, _entity: Entity, pending: &mut dyn Pending, index: u32) -> bool {
        self.0.push(pending.take(index));
        true
    }

    fn event(&self, number: usize) -> Option<Value> {
        self.0.get(number).map(Value::of)
    }

    fn begin_tick(&mut self) {
        self.0.clear();
    }

    fn bytes(&self) -> u64 {
        bytes_of(&self.0)
    }

    fn share(&self) -> Box<dyn Table> {
        Box::new(Self(Vec::new()))
    }
}
