//! Orders and state by name, by id and as JSON, for code that doesn't know a game's Rust types:
//! tools, servers, script engines and bindings.
//!
//! | To | Use |
//! |---|---|
//! | Add state at run time | [`GameBuilder::declare_component`], [`declare_resource`](GameBuilder::declare_resource), [`declare_event`](GameBuilder::declare_event) |
//! | Describe its type at run time too | [`ValueType`], [`GameBuilder::declare_dynamic`] and its neighbours |
//! | Find state | [`Game::table`], [`Game::tables`] |
//! | Use it | The `…_by_id` functions of [`System`](crate::System), [`Context`](crate::Context), [`Commands`](crate::Commands) and [`GameBuilder`] |
//! | Read any state as a [`Value`] | [`Context::value_by_id`](crate::Context::value_by_id), [`World::dump`](crate::World::dump) |
//! | Add an order at run time | [`GameBuilder::declare_order`] |
//! | Make an order | [`Game::order_from_json`], [`Game::parse_action`], [`Game::order_fields`] |
//! | Inspect an order's bytes | [`Game::check_order`], [`Game::order_name`], [`Game::describe_order`] |
//! | Read a scenario's fields | [`Game::field_names`], [`Game::parse_field`], [`Setup::describe`](crate::setup::Setup::describe) |
//!
//! ```
//! # use phalanx_sim::setup::{Map, Setup};
//! # use phalanx_sim::{Fx, Game, Phase, Runtime, System, World};
//! # let setup = Setup::new(Map::open(8, 8, Fx::ONE)?).into();
//! let mut builder = Game::builder("mines", 1);
//! for (ore, income) in [("gold", 1), ("iron", 5)] {
//!     let stock = builder.declare_resource(ore, 1, || 0_u32);
//!     let mine = System::new(&format!("mine {ore}"), Phase::Late, move |context, _| {
//!         *context.resource_mut_by_id::<u32>(stock) += income;
//!     });
//!     builder = builder.system(mine.writes_by_id(stock));
//! }
//! let game = builder.build()?;
//! let mut world = World::new(&game, setup, &Runtime::default())?;
//! world.step(&[]);
//! assert_eq!(*world.view().resource_by_id::<u32>(game.table("iron").unwrap()), 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod declare;
mod dynamic;
mod field_names;
mod orders;
mod parse;
mod setup;
mod value_type;

pub use dynamic::Dynamic;
pub(crate) use field_names::field_names_of;
pub use phalanx_derive::Deserialize;
pub use serde::de::Deserialize;
pub use smol_str::SmolStr;
pub use value_type::{RecordField, RecordType, ValueType};
pub use {erased_serde, serde};

use crate::Game;
#[cfg(doc)]
use crate::GameBuilder;
pub use crate::game::{Role, TableId};
pub use crate::state::Value;

impl Game {
    /// The id of the component, resource or event with this name.
    pub fn table(&self, name: &str) -> Option<TableId> {
        self.0.table_named(name)
    }

    /// The id, name and role of each component, resource and event, in the order of registration.
    pub fn tables(&self) -> impl Iterator<Item = (TableId, &str, Role)> {
        let tables = self.0.tables.iter();
        tables.map(|table| (table.id, &*table.name, table.role))
    }
}
