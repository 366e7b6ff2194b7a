//! A game: the state, orders, scenario fields, systems and bots that it registers.

mod builder;
mod modules;
mod order;
mod scripts;
pub(crate) mod selection;
mod system;
mod tables;
mod verdict;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

pub use builder::{GameBuilder, GameError};
pub(crate) use order::OrderType;
pub use order::{Action, Issued, Order, OrderError};
pub use scripts::{SCRIPT_FAULT, Scripts};
pub(crate) use selection::Run;
pub use system::{Phase, System};
pub(crate) use tables::{COLLIDERS, Hook, TableRef, TableType, UNITS};
pub use tables::{Role, TableId};
pub use verdict::Verdict;

use crate::entity::TableIndex;
use crate::migration::ReleasedType;
use crate::reflect::SmolStr;
use crate::schema::{GameSchema, Part, Steps, TypeInfo};
use crate::setup::{Scope, Setup};
use crate::view::{ThinBot, ViewRules};
use crate::{Commands, Contact, Context, PlayerId, World};

/// A player that is a program. It sees the world and answers with orders, as a person would.
pub trait Bot: Send {
    /// Called after every step. Push the bytes that [`Game::order`] makes.
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>);
}

/// The rules of a game. Clones are cheap.
#[derive(Clone)]
pub struct Game(
    pub(crate) Arc<Registry>,
    modules::Modules,
    Option<Arc<scripts::Loader>>,
);

/// All that a game has registered.
#[derive(Default)]
pub(crate) struct Registry {
    pub name: SmolStr,
    pub version: u32,
    /// The first two are [`UNITS`] and [`COLLIDERS`].
    pub tables: Vec<TableType>,
    /// Empty until the game is built.
    pub table_index: TableIndex,
    pub fields: Vec<FieldType>,
    pub sections: Vec<SectionType>,
    pub checks: Vec<FromSetup<Result<(), String>>>,
    pub state_checks: Vec<FromState<Result<(), &'static str>>>,
    pub preparations: Vec<FromSetup<Box<dyn Any + Send + Sync>>>,
    pub orders: Vec<OrderType>,
    /// The systems by phase, and then as registered.
    pub systems: Vec<System>,
    pub migrations: Vec<MigrateHook>,
    /// How many of those are of the host that a scripted game extends, if it does.
    pub host_migrations: Option<usize>,
    /// The encoded [`Scripts`] that the game was made of.
    pub scripts: Option<Vec<u8>>,
    /// Each part that was renamed, with its former name and then its present one.
    pub renames: Vec<(Part, SmolStr, SmolStr)>,
    pub released_types: Vec<ReleasedType>,
    /// It is made when it is first asked for.
    pub schema: OnceLock<GameSchema>,
    pub on_contact: Vec<Callback<Contact>>,
    pub on_forfeit: Vec<Callback<PlayerId>>,
    pub teams: Option<(FromSetup<Teams>, WriteTeams)>,
    pub bots: Vec<BotType<dyn Bot>>,
    pub thin_bots: Vec<BotType<dyn ThinBot>>,
    pub view_rules: ViewRules,
    pub verdict: Option<FromState<Option<Verdict>>>,
    pub is_out: Option<IsOut>,
}

type Callback<T> = Box<dyn Fn(&Context<'_>, &mut Commands<'_>, T) + Send + Sync>;
type FromSetup<T> = Box<dyn Fn(&Setup) -> T + Send + Sync>;
type FromState<T> = Box<dyn Fn(&Context<'_>) -> T + Send + Sync>;
type IsOut = Box<dyn Fn(&Context<'_>, PlayerId) -> bool + Send + Sync>;
type MigrateHook = Box<dyn Fn(&mut Steps) + Send + Sync>;
type Teams = Vec<Vec<PlayerId>>;
type WriteTeams = Box<dyn Fn(&mut Setup, Teams) + Send + Sync>;
/// Reads a value from a text format, and gives its bytes.
type Parse = Box<
    dyn Fn(&mut dyn erased_serde::Deserializer<'_>) -> Result<Vec<u8>, erased_serde::Error>
        + Send
        + Sync,
>;
type CheckBytes = Box<dyn Fn(&[u8], &Setup) -> Result<(), String> + Send + Sync>;
type FromBytes<T> = Box<dyn Fn(&[u8]) -> T + Send + Sync>;

/// A registered [`Field`](crate::setup::Field), as functions over its encoded value.
pub(crate) struct FieldType {
    /// The Rust type that leads to it, unless it is found only by its name.
    pub id: Option<TypeId>,
    pub name: SmolStr,
    pub scope: Scope,
    pub info: TypeInfo,
    pub parse: Parse,
    pub check: CheckBytes,
    pub describe: FromBytes<Option<crate::state::Value>>,
    /// A `Vec<Option<T>>`: one value for the scenario, or one for each kind.
    pub resolve: fn(Scope, &Setup) -> Box<dyn Any + Send + Sync>,
}

/// A registered [`Section`](crate::setup::Section).
pub(crate) struct SectionType {
    pub tag: &'static str,
    pub info: TypeInfo,
    pub check: fn(&[u8], &Setup) -> Result<(), String>,
}

/// A registered bot, where `B` is `dyn Bot` or `dyn ThinBot`.
pub(crate) struct BotType<B: ?Sized> {
    pub name: SmolStr,
    pub make: Box<dyn Fn(PlayerId) -> Box<B> + Send + Sync>,
}

impl<B: ?Sized> BotType<B> {
    pub fn new(name: &str, make: impl Fn(PlayerId) -> Box<B> + Send + Sync + 'static) -> Self {
        Self {
            name: SmolStr::new(name),
            make: Box::new(make),
        }
    }
}

impl Game {
    /// The game's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The version of its rules.
    pub fn version(&self) -> u32 {
        self.0.version
    }

    /// The bots that it has.
    pub fn bot_names(&self) -> impl Iterator<Item = &str> {
        self.0.bots.iter().map(|bot| &*bot.name)
    }

    /// A new bot of that name, for a seat.
    pub fn bot(&self, name: &str, player: PlayerId) -> Option<Box<dyn Bot>> {
        let bot = self.0.bots.iter().find(|bot| bot.name == name)?;
        Some((bot.make)(player))
    }

    /// The number of each player's team, by player. In a game without teams each is alone.
    pub fn teams(&self, setup: &Setup) -> Vec<u16> {
        let teams = self.0.teams.as_ref();
        let listed = teams.map_or(Vec::new(), |(read, _)| read(setup));
        let mut alone = listed.len()..;
        let team_of = |player| {
            let team = listed.iter().position(|team| team.contains(&player));
            team.or_else(|| alone.next()).unwrap_or_default() as u16
        };
        (0..setup.players).map(PlayerId).map(team_of).collect()
    }

    /// `setup` with other [teams](Self::teams), or `None` if the game has none. Players with the same
    /// number are allies. The result has yet to pass [`Setup::check`].
    pub fn with_teams(&self, setup: &Setup, numbers: &[u16]) -> Option<Setup> {
        let (_, write) = self.0.teams.as_ref()?;
        let mut teams: BTreeMap<u16, Vec<PlayerId>> = BTreeMap::new();
        for (player, &number) in (0..setup.players).zip(numbers) {
            teams.entry(number).or_default().push(PlayerId(player));
        }
        let mut setup = setup.clone();
        write(&mut setup, teams.into_values().collect());
        Some(setup)
    }

    pub(crate) fn field_type(&self, scope: Scope, name: &str) -> Option<&FieldType> {
        let mut fields = self.0.fields.iter();
        fields.find(|field| field.scope == scope && field.name == name)
    }
}

impl Registry {
    #[inline]
    pub fn table_of<T: 'static>(&self, role: Role) -> Option<TableId> {
        Some(self.table_index.find::<T>(role)?.table)
    }

    pub fn name_of(&self, table: TableId) -> &str {
        &self.tables[table.index()].name
    }

    pub fn table_named(&self, name: &str) -> Option<TableId> {
        Some(self.tables.iter().find(|table| table.name == name)?.id)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Game({} {})", self.name(), self.version())
    }
}
