//! The components, resources and events that scripts can name, each handled as the bytes of its values.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use mlua::Result;
use phalanx_sim::reflect::{Dynamic, Role, TableId, ValueType};
use phalanx_sim::state::{decode, encode};
use phalanx_sim::{Commands, Context, Entity, GameBuilder, PlayerId, State};

use crate::fault::{refuse, unknown};

/// What a component takes besides its bytes.
pub(crate) const SLOT_BYTES: u64 = 48;

/// All state of one game that its scripts can name.
#[derive(Default)]
pub(crate) struct Bindings {
    pub tables: BTreeMap<String, Binding>,
    pub player_values: BTreeMap<String, PlayerValue>,
    /// The types of the orders that the scripts have declared.
    pub orders: BTreeMap<String, Arc<ValueType>>,
    /// The types of the scenario's fields, and of those of a kind.
    pub fields: [BTreeMap<String, Arc<ValueType>>; 2],
}

/// One table.
pub(crate) struct Binding {
    pub table: TableId,
    pub role: Role,
    pub value_type: Arc<ValueType>,
    pub is_writable: bool,
    pub is_timer: bool,
    pub storage: Arc<dyn Storage>,
}

type ReadValue = Arc<dyn Fn(&Context<'_>, PlayerId) -> i64 + Send + Sync>;
type WriteValue = Arc<dyn Fn(&Context<'_>, PlayerId, i64) + Send + Sync>;

/// A number that the host game keeps for each player.
#[derive(Clone)]
pub(crate) struct PlayerValue {
    pub read: ReadValue,
    pub write: WriteValue,
}

impl Bindings {
    #[inline]
    pub fn find(&self, role: Role, name: &str) -> Result<&Binding> {
        if let Some(binding) = self.tables.get(name).filter(|it| it.role == role) {
            return Ok(binding);
        }
        let alike = self.tables.iter().filter(|(_, it)| it.role == role);
        let what = format!("{role:?}").to_lowercase();
        refuse(unknown(&what, name, alike.map(|(name, _)| name.as_str())))
    }

    pub fn bytes_of_components(&self, context: &Context<'_>) -> u64 {
        let mut total = 0;
        for binding in self.tables.values().filter(|it| it.role == Role::Component) {
            let mut add = |_, bytes: &[u8]| total += SLOT_BYTES + bytes.len() as u64;
            binding.storage.each(context, binding.table, &mut add);
        }
        total
    }
}

pub(crate) type RemovalHook =
    Box<dyn Fn(&Context<'_>, &mut Commands<'_>, Entity, &[u8]) + Send + Sync>;
/// Gets a value's bytes, and writes the new ones.
type Rewrite<'a> = &'a mut dyn FnMut(&[u8], &mut Vec<u8>) -> Result<()>;

/// What can be done with a table, whatever Rust type it holds.
pub(crate) trait Storage: Send + Sync {
    fn has(&self, context: &Context<'_>, table: TableId, entity: Entity) -> bool;
    fn get(&self, context: &Context<'_>, table: TableId, entity: Entity) -> Option<Vec<u8>>;
    /// Returns false if the entity has no such component.
    fn set(
        &self,
        context: &Context<'_>,
        table: TableId,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<bool>;
    fn each(&self, context: &Context<'_>, table: TableId, visit: &mut dyn FnMut(Entity, &[u8]));
    fn rewrite_each(
        &self,
        context: &Context<'_>,
        table: TableId,
        rewrite: Rewrite<'_>,
    ) -> Result<()>;
    fn add(
        &self,
        commands: &mut Commands<'_>,
        table: TableId,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<()>;
    fn resource(&self, context: &Context<'_>, table: TableId) -> Vec<u8>;
    fn set_resource(&self, context: &Context<'_>, table: TableId, bytes: &[u8]) -> Result<()>;
    fn events(&self, context: &Context<'_>, table: TableId) -> Vec<Vec<u8>>;
    fn emit(&self, commands: &mut Commands<'_>, table: TableId, bytes: &[u8]) -> Result<()>;
    fn on_removed(
        self: Arc<Self>,
        game: GameBuilder,
        table: TableId,
        hook: RemovalHook,
    ) -> GameBuilder;
}

/// How the values of a table become bytes, and the other way round.
pub(crate) trait Codec: Send + Sync + 'static {
    type Value: State;

    fn with_bytes<T>(&self, value: &Self::Value, work: impl FnOnce(&[u8]) -> T) -> T;
    fn make(&self, bytes: &[u8]) -> Result<Self::Value>;

    fn assign(&self, value: &mut Self::Value, bytes: &[u8]) -> Result<()> {
        self.make(bytes).map(|new| *value = new)
    }
}

/// For a type that a script has declared.
pub(crate) struct Declared(pub Arc<ValueType>);

impl Codec for Declared {
    type Value = Dynamic;

    #[inline]
    fn with_bytes<T>(&self, value: &Dynamic, work: impl FnOnce(&[u8]) -> T) -> T {
        work(value.bytes())
    }

    fn make(&self, bytes: &[u8]) -> Result<Dynamic> {
        Dynamic::new(&self.0, bytes).or_else(refuse)
    }

    #[inline]
    fn assign(&self, value: &mut Dynamic, bytes: &[u8]) -> Result<()> {
        value.set_bytes(bytes);
        Ok(())
    }
}

/// For a Rust type that the host game offers.
pub(crate) struct Offered<T>(pub PhantomData<fn() -> T>);

impl<V: State> Codec for Offered<V> {
    type Value = V;

    fn with_bytes<T>(&self, value: &V, work: impl FnOnce(&[u8]) -> T) -> T {
        work(&encode(value))
    }

    fn make(&self, bytes: &[u8]) -> Result<V> {
        decode(bytes).or_else(|cause| refuse(format!("the game refuses this value: {cause}")))
    }
}

impl<C: Codec> Storage for C {
    fn has(&self, context: &Context<'_>, table: TableId, entity: Entity) -> bool {
        context.read_by_id::<C::Value>(table).contains(entity)
    }

    fn get(&self, context: &Context<'_>, table: TableId, entity: Entity) -> Option<Vec<u8>> {
        let store = context.read_by_id::<C::Value>(table);
        Some(self.with_bytes(store.get(entity)?, <[u8]>::to_vec))
    }

    fn set(
        &self,
        context: &Context<'_>,
        table: TableId,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<bool> {
        match context.write_by_id::<C::Value>(table).get_mut(entity) {
            Some(value) => self.assign(value, bytes).map(|()| true),
            None => Ok(false),
        }
    }

    fn each(&self, context: &Context<'_>, table: TableId, visit: &mut dyn FnMut(Entity, &[u8])) {
        let store = context.read_by_id::<C::Value>(table);
        let show = |(entity, value)| self.with_bytes(value, |bytes| visit(entity, bytes));
        store.iter().for_each(show);
    }

    fn rewrite_each(
        &self,
        context: &Context<'_>,
        table: TableId,
        rewrite: Rewrite<'_>,
    ) -> Result<()> {
        let mut new = Vec::new();
        let mut failure = None;
        context.write_by_id::<C::Value>(table).each_mut(|_, value| {
            if failure.is_none() {
                new.clear();
                let written = self.with_bytes(value, |old| rewrite(old, &mut new));
                if let Err(error) = written.and_then(|()| self.assign(value, &new)) {
                    failure = Some(error);
                }
            }
        });
        failure.map_or(Ok(()), Err)
    }

    fn add(
        &self,
        commands: &mut Commands<'_>,
        table: TableId,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<()> {
        let value = self.make(bytes);
        value.map(|value| commands.add_by_id(entity, table, value))
    }

    fn resource(&self, context: &Context<'_>, table: TableId) -> Vec<u8> {
        self.with_bytes(&context.resource_by_id(table), <[u8]>::to_vec)
    }

    fn set_resource(&self, context: &Context<'_>, table: TableId, bytes: &[u8]) -> Result<()> {
        self.assign(&mut context.resource_mut_by_id(table), bytes)
    }

    fn events(&self, context: &Context<'_>, table: TableId) -> Vec<Vec<u8>> {
        let events = context.events_by_id::<C::Value>(table).iter();
        events
            .map(|it| self.with_bytes(it, <[u8]>::to_vec))
            .collect()
    }

    fn emit(&self, commands: &mut Commands<'_>, table: TableId, bytes: &[u8]) -> Result<()> {
        self.make(bytes)
            .map(|event| commands.emit_by_id(table, event))
    }

    fn on_removed(
        self: Arc<Self>,
        game: GameBuilder,
        table: TableId,
        hook: RemovalHook,
    ) -> GameBuilder {
        game.on_removed_by_id(table, move |context, commands, entity, value: &C::Value| {
            self.with_bytes(value, |bytes| hook(context, commands, entity, bytes));
        })
    }
}
