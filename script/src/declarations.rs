//! The table `game`, through which scripts say what their game consists of as they load.

mod page;
mod rules;
mod state;

use std::collections::BTreeSet;
use std::sync::Arc;

use mlua::{FromLuaMulti, Function, Lua, Result, Table};
use phalanx_sim::Scripts;
use phalanx_sim::reflect::SmolStr;

pub(crate) use page::PagePart;
pub(crate) use rules::{Hook, Rule};
pub(crate) use state::{DUE, Shown, StatePart};

use crate::fault::{self, refuse};
use crate::limits;
use crate::values::{self, Name, Options, TypeReader, Whole};

/// A function that the engine calls.
#[derive(Clone)]
pub(crate) struct Callback {
    /// Its position among those that the scripts have declared.
    pub number: usize,
    /// What it is and where, as in `the system "mine" (game.lua:12)`.
    pub name: SmolStr,
    pub place: SmolStr,
}

/// What `game.define` says.
pub(crate) struct Identity {
    pub name: String,
    pub version: u32,
    pub extends: bool,
}

/// All that a game's scripts declare, each sort in their order.
pub(crate) struct Declarations {
    pub identity: Identity,
    pub state: Vec<StatePart>,
    pub rules: Vec<Declared<Rule>>,
    pub page: Vec<PagePart>,
}

/// A declaration that can turn out wrong later, with its file and line.
pub(crate) struct Declared<T>(pub T, pub String);

/// The declarations so far. A sandbox holds it only while it loads.
#[derive(Default)]
struct Collector {
    identity: Option<Identity>,
    state: Vec<StatePart>,
    rules: Vec<Declared<Rule>>,
    page: Vec<PagePart>,
    callbacks: Vec<Function>,
    types: TypeReader,
    /// Each name that is taken, with its sort.
    names: BTreeSet<(&'static str, String)>,
    count: usize,
    image_bytes: usize,
    /// The file and line of the declaration that is being made.
    place: String,
}

impl Collector {
    fn callback(&mut self, what: &str, function: Function) -> Callback {
        let info = function.info();
        let place = match info.source.as_ref().and_then(|it| it.strip_prefix('@')) {
            Some(file) => format!("{file}:{}", info.line_defined.unwrap_or(0)),
            None => self.place.clone(),
        };
        self.callbacks.push(function);
        Callback {
            number: self.callbacks.len() - 1,
            name: format!("{what} ({place})").into(),
            place: place.into(),
        }
    }

    fn claim(&mut self, sort: &'static str, name: &str) -> Result<()> {
        match self.names.insert((sort, name.to_owned())) {
            true => Ok(()),
            false => refuse(format!("there is a {sort} named {name} already")),
        }
    }

    fn add_rule(&mut self, rule: Rule) -> Result<()> {
        self.rules.push(Declared(rule, self.place.clone()));
        Ok(())
    }
}

/// The table of the functions that declare.
struct Library<'a> {
    lua: &'a Lua,
    table: &'a Table,
}

impl Library<'_> {
    fn add<A: FromLuaMulti>(
        &self,
        name: &str,
        declare: impl Fn(&Lua, &mut Collector, A) -> Result<()> + 'static,
    ) -> Result<()> {
        let function = self.lua.create_function(move |lua, arguments| {
            let Some(mut collector) = lua.app_data_mut::<Collector>() else {
                return refuse("a game is declared as its files load, and not during a match");
            };
            collector.count += 1;
            if collector.count > limits::DECLARATIONS {
                return refuse(format!(
                    "a game has at most {} declarations",
                    limits::DECLARATIONS
                ));
            }
            collector.place = fault::place_in_script(lua);
            declare(lua, &mut collector, arguments)
        })?;
        self.table.set(name, function)
    }
}

pub(crate) fn library(lua: &Lua, scripts: &Arc<Scripts>) -> Result<Table> {
    lua.set_app_data(Collector::default());
    let table = lua.create_table()?;
    let game = &Library { lua, table: &table };
    game.add("define", define)?;
    values::constructors(lua, &table)?;
    state::add(game)?;
    rules::add(game)?;
    page::add(game, scripts)?;
    Ok(table)
}

fn define(_: &Lua, collector: &mut Collector, table: Table) -> Result<()> {
    let options = Options::new(Some(&table), &["name", "version", "extends"])?;
    let Whole(version) = options.require("version")?;
    let Ok(version @ 1..) = u32::try_from(version) else {
        return refuse("`version` counts from 1");
    };
    let identity = Identity {
        name: options.require::<Name>("name")?.0,
        version,
        extends: options.get("extends")?.unwrap_or(false),
    };
    match collector.identity.replace(identity) {
        None => Ok(()),
        Some(_) => refuse("the game has been defined already"),
    }
}

/// Ends the declaring. Gives the declarations, and the functions of their callbacks.
pub(crate) fn finish(lua: &Lua) -> Result<(Declarations, Vec<Function>)> {
    let collector = lua.remove_app_data::<Collector>().unwrap_or_default();
    let Some(identity) = collector.identity else {
        return refuse(
            "it must name its game, as in `game.define({ name = \"mine\", version = 1 })`",
        );
    };
    let declarations = Declarations {
        identity,
        state: collector.state,
        rules: collector.rules,
        page: collector.page,
    };
    Ok((declarations, collector.callbacks))
}
