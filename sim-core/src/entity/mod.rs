//! Entities and what is stored for them: ids, components, resources and events.

mod allocator;
mod directory;
mod free_list;
mod pending;
mod store;
mod table;

pub(crate) use allocator::Allocator;
pub(crate) use directory::Directory;
pub(crate) use free_list::FreeList;
pub(crate) use pending::{Pending, Values};
pub use store::Store;
pub(crate) use table::{Change, Components, Events, Resource, Table, lock, own, read, write};

/// The component that every living entity has.
#[derive(Clone, Copy, Debug, crate::State)]
pub(crate) struct Alive;
