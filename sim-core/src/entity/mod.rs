//! Entities and what is stored for them: ids, components, resources and events.

mod allocator;
mod free_list;
mod pending;
mod store;
mod table;
mod table_index;

pub(crate) use allocator::Allocator;
pub(crate) use free_list::FreeList;
pub(crate) use pending::{Pending, Values};
pub(crate) use store::PartMut;
pub use store::{Store, Timed};
pub(crate) use table::{
    Change, Components, Events, Resource, Table, lock, own, own_mutex, read, write,
};
pub(crate) use table_index::TableIndex;

/// The component that every living entity has.
#[derive(Clone, Copy, Debug, crate::State)]
pub(crate) struct Alive;
