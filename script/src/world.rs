//! The table `world`, through which a script reads and changes its match.

mod columns;
mod commands;
mod ground;
mod queries;
mod setup;
mod state;
mod units;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Result, Table};
use phalanx_sim::PlayerId;

use crate::budget;
use crate::call::{self, Call};
use crate::fault::refuse;
use crate::values::Whole;

pub(crate) use units::describe_unit;

/// A table of functions that work on the call that is under way.
struct Library<'a> {
    lua: &'a Lua,
    table: &'a Table,
}

impl Library<'_> {
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &Call<'_>, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let function = self.lua.create_function(move |lua, arguments| {
            let result = call::with(|call| function(lua, call, arguments))?;
            budget::charge_time().map(|()| result)
        })?;
        self.table.set(name, function)
    }
}

pub(crate) fn library(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    let world = &Library { lua, table: &table };
    setup::add(world)?;
    state::add(world)?;
    columns::add(world)?;
    units::add(world)?;
    queries::add(world)?;
    ground::add(world)?;
    commands::add(world)?;
    Ok(table)
}

/// Adds what the prelude needs for `world.each`.
pub(crate) fn add_private(lua: &Lua, table: &Table) -> Result<()> {
    state::add_private(&Library { lua, table })
}

impl Call<'_> {
    fn player(&self, Whole(number): Whole) -> Result<PlayerId> {
        let players = self.context.setup().players;
        match u16::try_from(number) {
            Ok(number) if number < players => Ok(PlayerId(number)),
            _ => refuse(format!(
                "there is no player {number}; they are 0 to {}",
                players - 1
            )),
        }
    }

    /// To a script, the neutral owner is nil.
    fn owner(&self, number: Option<Whole>) -> Result<PlayerId> {
        number.map_or(Ok(PlayerId::NEUTRAL), |number| self.player(number))
    }
}

fn number_of_owner(player: PlayerId) -> Option<u16> {
    (player != PlayerId::NEUTRAL).then_some(player.0)
}
