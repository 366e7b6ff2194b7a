//! Registers a game's components, resources and events, and the hooks on them.
//!
//! Each is a table with an id. A Rust type is only one way to look that id up, so one type can
//! back any number of tables that are declared at run time.

use std::any::{Any, TypeId, type_name};
use std::fmt;

use super::{Callback, GameBuilder};
use crate::entity::{Components, Events, Pending, Resource, Table, Values};
use crate::reflect::SmolStr;
use crate::schema::TypeInfo;
use crate::{Commands, Context, Entity, State, Unit};

/// Names a component, resource or event of one game. It means nothing in another game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub(crate) u16);

/// The table that stands for bodies, which the spatial index stores.
pub(crate) const UNITS: TableId = TableId(0);
pub(crate) const COLLIDERS: TableId = TableId(1);

impl TableId {
    /// The table's position in the order of registration.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// What a table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// At most one value for each entity.
    Component,
    /// One value for the whole world.
    Resource,
    /// The values that the current step has emitted.
    Event,
}

/// A registered table: its names, and how each world makes its storage.
pub(crate) struct TableType {
    pub id: TableId,
    pub name: SmolStr,
    /// The type's name if the table is found by its type, and otherwise `name`. Panics show it.
    pub label: SmolStr,
    pub info: TypeInfo,
    pub role: Role,
    pub value_type: TypeId,
    /// Whether `value_type` leads to this table. Otherwise only its id and its name do.
    pub is_found_by_type: bool,
    /// Makes the storage, given whether the table has hooks.
    pub new: Box<dyn Fn(bool) -> Box<dyn Table> + Send + Sync>,
    pub new_pending: fn() -> Box<dyn Pending>,
    /// Empty until the game is built.
    pub hooks: Vec<Hook>,
}

/// A function that the flush calls when a component comes or goes, or a unit is altered.
pub(crate) enum Hook {
    Added(Callback<Entity>),
    Removed(WithValue),
    Altered(WithValue),
}

/// Its last argument is what the change carries, whose type was checked when the game was built.
type WithValue = Box<dyn Fn(&Context<'_>, &mut Commands<'_>, Entity, &dyn Any) + Send + Sync>;

/// How a system, a hook or a view names a table. Building the game resolves it to an id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableRef {
    id: Option<TableId>,
    value_type: Option<(TypeId, &'static str)>,
}

impl TableRef {
    pub fn by_id(id: TableId) -> Self {
        Self {
            id: Some(id),
            value_type: None,
        }
    }

    /// A table of `T`s: the one with this id, or else the one that the type leads to.
    pub fn of<T: 'static>(id: Option<TableId>) -> Self {
        let value_type = Some((TypeId::of::<T>(), type_name::<T>()));
        Self { id, value_type }
    }

    /// The table, if it exists and has one of these roles.
    pub fn resolve(self, tables: &[TableType], roles: &[Role]) -> Option<TableId> {
        let is_it = |table: &&TableType| {
            self.id.map_or(table.is_found_by_type, |id| id == table.id)
                && self.value_type.is_none_or(|(id, _)| id == table.value_type)
                && roles.contains(&table.role)
        };
        Some(tables.iter().find(is_it)?.id)
    }
}

impl fmt::Display for TableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let type_name = self.value_type.map(|(_, name)| name);
        match (self.id, type_name) {
            (Some(id), Some(name)) => write!(f, "{id:?} of {name}"),
            (Some(id), None) => write!(f, "{id:?}"),
            (None, name) => f.write_str(name.unwrap_or_default()),
        }
    }
}

impl GameBuilder {
    /// State that entities can have. It is hashed, snapshotted, and dumped under this name.
    pub fn component<T: State>(mut self, name: &str) -> Self {
        let table = self.declare_component::<T>(name, T::VERSION);
        self.find_by_type::<T>(table)
    }

    /// State that the world has once. It is hashed and snapshotted.
    pub fn resource<T: State + Default>(mut self, name: &str) -> Self {
        let table = self.declare_resource(name, T::VERSION, T::default);
        self.find_by_type::<T>(table)
    }

    /// A message that lasts for the rest of its step, and for whoever looks at the world after it.
    pub fn event<T: State>(mut self, name: &str) -> Self {
        let table = self.declare_event::<T>(name, T::VERSION);
        self.find_by_type::<T>(table)
    }

    /// A [component](Self::component) that is reached by its id and not by its type, so that `T`
    /// can back other tables too. `version` stands for [`State::VERSION`]. See [`reflect`](crate::reflect).
    pub fn declare_component<T: State>(&mut self, name: &str, version: u32) -> TableId {
        self.declare::<T>(name, version, Role::Component, |has_hooks| {
            Box::new(Components::<T>::new(has_hooks))
        })
    }

    /// A [resource](Self::resource) that is reached by its id. `initial` gives its value in a new world.
    pub fn declare_resource<T: State>(
        &mut self,
        name: &str,
        version: u32,
        initial: impl Fn() -> T + Send + Sync + 'static,
    ) -> TableId {
        self.declare::<T>(name, version, Role::Resource, move |_| {
            Box::new(Resource::new(initial()))
        })
    }

    /// An [event](Self::event) that is reached by its id.
    pub fn declare_event<T: State>(&mut self, name: &str, version: u32) -> TableId {
        self.declare::<T>(name, version, Role::Event, |_| {
            Box::new(Events::<T>(Vec::new()))
        })
    }

    /// The id of the component, resource or event that has been registered under this name.
    pub fn table(&self, name: &str) -> Option<TableId> {
        self.registry.table_named(name)
    }

    fn declare<T: State>(
        &mut self,
        name: &str,
        version: u32,
        role: Role,
        new: impl Fn(bool) -> Box<dyn Table> + Send + Sync + 'static,
    ) -> TableId {
        // Building refuses a game with so many tables that this wraps.
        let id = TableId(self.registry.tables.len() as u16);
        let name = SmolStr::new(name);
        self.registry.tables.push(TableType {
            id,
            name: name.clone(),
            label: name,
            info: TypeInfo {
                version,
                ..TypeInfo::of::<T>()
            },
            role,
            value_type: TypeId::of::<T>(),
            is_found_by_type: false,
            new: Box::new(new),
            new_pending: || Box::new(Values::<T>::new()),
            hooks: Vec::new(),
        });
        id
    }

    fn find_by_type<T>(mut self, table: TableId) -> Self {
        let table = &mut self.registry.tables[table.index()];
        table.is_found_by_type = true;
        table.label = type_name::<T>().into();
        self
    }

    /// Calls `hook` for each entity that gains the component, on one thread, as part of the flush.
    /// Later commands of that flush have applied by then, so the component may be gone again.
    pub fn on_added<T: State>(
        self,
        hook: impl Fn(&Context<'_>, &mut Commands<'_>, Entity) + Send + Sync + 'static,
    ) -> Self {
        self.hook(TableRef::of::<T>(None), Hook::Added(Box::new(hook)))
    }

    /// [`on_added`](Self::on_added) for the component with this id.
    pub fn on_added_by_id(
        self,
        table: TableId,
        hook: impl Fn(&Context<'_>, &mut Commands<'_>, Entity) + Send + Sync + 'static,
    ) -> Self {
        self.hook(TableRef::by_id(table), Hook::Added(Box::new(hook)))
    }

    /// Calls `hook` with each such component that is removed or despawned, as part of the flush.
    pub fn on_removed<T: State>(
        self,
        hook: impl Fn(&Context<'_>, &mut Commands<'_>, Entity, &T) + Send + Sync + 'static,
    ) -> Self {
        self.hook(TableRef::of::<T>(None), Hook::Removed(with_value(hook)))
    }

    /// [`on_removed`](Self::on_removed) for the component with this id.
    pub fn on_removed_by_id<T: State>(
        self,
        table: TableId,
        hook: impl Fn(&Context<'_>, &mut Commands<'_>, Entity, &T) + Send + Sync + 'static,
    ) -> Self {
        self.hook(
            TableRef::of::<T>(Some(table)),
            Hook::Removed(with_value(hook)),
        )
    }

    /// Calls `hook` for each unit that a flush has given another owner, kind or radius, with the unit
    /// as it was and as it is, as part of that flush. A unit that is new in that flush is left to
    /// [`on_added`](Self::on_added), which finds it as it has become.
    pub fn on_altered(
        self,
        hook: impl Fn(&Context<'_>, &mut Commands<'_>, Entity, &[Unit; 2]) + Send + Sync + 'static,
    ) -> Self {
        self.hook(TableRef::by_id(UNITS), Hook::Altered(with_value(hook)))
    }

    fn hook(self, watched: TableRef, hook: Hook) -> Self {
        self.defer(move |registry| {
            let table = watched.resolve(&registry.tables, &[Role::Component]);
            let table = table.ok_or(format!("a hook watches {watched}, which is no component"))?;
            registry.tables[table.index()].hooks.push(hook);
            Ok(())
        })
    }
}

fn with_value<T: State>(
    hook: impl Fn(&Context<'_>, &mut Commands<'_>, Entity, &T) + Send + Sync + 'static,
) -> WithValue {
    Box::new(move |context, commands, entity, value| {
        let value = value.downcast_ref().expect("a hook has its table's type");
        hook(context, commands, entity, value);
    })
}
