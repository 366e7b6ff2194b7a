//! A game: the state, orders, scenario fields, systems and bots that it registers.

mod builder;
mod field_names;
mod order;
pub(crate) mod selection;
mod system;
mod verdict;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use builder::{GameBuilder, GameError};
pub(crate) use order::OrderType;
pub use order::{Action, Issued, Order, OrderError};
pub(crate) use selection::Run;
pub use system::{Phase, System};
pub use verdict::Verdict;

use crate::entity::{Directory, Pending, Table};
use crate::setup::{Fields, Scope, Setup};
use crate::{Commands, Contact, Context, PlayerId, World};

/// The table that stands for bodies, which the spatial index stores.
pub(crate) const UNITS: u16 = 0;
pub(crate) const COLLIDERS: u16 = 1;

/// A player that is a program. It sees the world and answers with orders, as a person would.
pub trait Bot: Send {
    /// Called after every step. Push the bytes that [`Game::order`] makes.
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>);
}

/// The rules of a game. Clones are cheap.
#[derive(Clone)]
pub struct Game(pub(crate) Arc<Rules>);

#[derive(Default)]
pub(crate) struct Rules {
    pub name: &'static str,
    pub version: u32,
    /// The first two are [`UNITS`] and [`COLLIDERS`].
    pub tables: Vec<TableType>,
    /// Empty until the game is built.
    pub directory: Directory,
    pub fields: Vec<FieldType>,
    pub checks: Vec<Check>,
    pub state_checks: Vec<StateCheck>,
    pub preparations: Vec<Preparation>,
    pub orders: Vec<OrderType>,
    /// By phase, then as registered.
    pub systems: Vec<System>,
    pub hooks: Vec<Hook>,
    pub on_contact: Vec<fn(&Context<'_>, &mut Commands<'_>, Contact)>,
    pub on_forfeit: Vec<fn(&Context<'_>, &mut Commands<'_>, PlayerId)>,
    pub teams: Option<(ReadTeams, WriteTeams)>,
    pub bots: Vec<BotType>,
    pub thin_bots: Vec<crate::view::ThinBotType>,
    pub showing: crate::view::Showing,
    pub verdict: Option<fn(&Context<'_>) -> Option<Verdict>>,
    pub is_out: Option<fn(&Context<'_>, PlayerId) -> bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Component,
    Resource,
    Event,
}

pub(crate) struct TableType {
    pub id: TypeId,
    pub name: &'static str,
    pub version: u32,
    pub role: Role,
    /// Takes whether the type has hooks.
    pub new: fn(bool) -> Box<dyn Table>,
    pub new_pending: fn() -> Box<dyn Pending>,
    /// Hands the table's changes to its hooks.
    pub run_hooks: fn(&Context<'_>, &mut Commands<'_>),
}

pub(crate) struct Hook {
    pub id: TypeId,
    pub type_name: &'static str,
    /// An [`Added`] or a [`Removed`].
    pub function: Box<dyn Any + Send + Sync>,
}

pub(crate) type Check = fn(&Setup) -> Result<(), String>;
type StateCheck = fn(&Context<'_>) -> Result<(), &'static str>;
type ReadTeams = fn(&Setup) -> Vec<Vec<PlayerId>>;
type WriteTeams = fn(&mut Setup, Vec<Vec<PlayerId>>);
pub(crate) type Preparation = Box<dyn Fn(&Setup) -> Box<dyn Any + Send + Sync> + Send + Sync>;
pub(crate) type Added = fn(&Context<'_>, &mut Commands<'_>, crate::Entity);
pub(crate) type Removed<T> = fn(&Context<'_>, &mut Commands<'_>, crate::Entity, &T);

type Parser<'a, 'de> = &'a mut dyn erased_serde::Deserializer<'de>;

pub(crate) struct FieldType {
    pub id: TypeId,
    pub name: &'static str,
    pub scope: Scope,
    pub parse: fn(Parser<'_, '_>, &mut Fields) -> Result<(), erased_serde::Error>,
    pub check: fn(&[u8], &Setup) -> Result<(), String>,
    pub describe: fn(&[u8]) -> Option<crate::state::Value>,
    /// A `Vec<Option<T>>`: one value for the scenario, or one for each kind.
    pub resolve: fn(Scope, &Setup) -> Box<dyn Any + Send + Sync>,
}

pub(crate) struct BotType {
    pub name: &'static str,
    pub new: fn(PlayerId) -> Box<dyn Bot>,
}

impl Game {
    /// Starts a game without rules. Raise the version with any change that alters a hash: a match
    /// and a replay carry both, and a build with another game refuses them.
    pub fn builder(name: &'static str, version: u32) -> GameBuilder {
        GameBuilder::new(name, version)
    }

    /// The game's name.
    pub fn name(&self) -> &str {
        self.0.name
    }

    /// The version of its rules.
    pub fn version(&self) -> u32 {
        self.0.version
    }

    /// The game's own fields at the top of a scenario, or in a kind.
    // No part of the API: it is public only for `phalanx-config`.
    #[doc(hidden)]
    pub fn field_names(&self, scope: Scope) -> impl Iterator<Item = &'static str> {
        self.0
            .fields
            .iter()
            .filter(move |field| field.scope == scope)
            .map(|field| field.name)
    }

    /// Reads the value of one of those fields.
    ///
    /// # Errors
    /// If there is no such field, or the value has the wrong form.
    // No part of the API: it is public only for `phalanx-config`.
    #[doc(hidden)]
    pub fn parse_field(
        &self,
        scope: Scope,
        name: &str,
        from: &mut dyn erased_serde::Deserializer<'_>,
        into: &mut Fields,
    ) -> Result<(), erased_serde::Error> {
        let unknown = || serde::de::Error::custom(format!("there is no field {name:?}"));
        (self.field_type(scope, name).ok_or_else(unknown)?.parse)(from, into)
    }

    /// The bots that it has.
    pub fn bot_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.bots.iter().map(|bot| bot.name)
    }

    /// A new bot of that name, for a seat.
    pub fn bot(&self, name: &str, player: PlayerId) -> Option<Box<dyn Bot>> {
        self.0
            .bots
            .iter()
            .find(|bot| bot.name == name)
            .map(|bot| (bot.new)(player))
    }

    /// The number of each player's team, by player. In a game without teams each is alone.
    pub fn teams(&self, setup: &Setup) -> Vec<u16> {
        let listed = self.0.teams.map_or(Vec::new(), |(read, _)| read(setup));
        let mut alone = listed.len()..;
        let team_of = |player| {
            let team = listed.iter().position(|team| team.contains(&player));
            team.or_else(|| alone.next()).unwrap_or_default() as u16
        };
        (0..setup.players).map(PlayerId).map(team_of).collect()
    }

    /// `setup` with other [teams](Self::teams), or `None` if the game has none. Players with the same
    /// number are allies. The result has yet to pass [`Setup::check`].
    // No part of the API: it is public only for `phalanx-server`.
    #[doc(hidden)]
    pub fn with_teams(&self, setup: &Setup, numbers: &[u16]) -> Option<Setup> {
        let (_, write) = self.0.teams?;
        let mut teams: BTreeMap<u16, Vec<PlayerId>> = BTreeMap::new();
        for (player, &number) in (0..setup.players).zip(numbers) {
            teams.entry(number).or_default().push(PlayerId(player));
        }
        let mut setup = setup.clone();
        write(&mut setup, teams.into_values().collect());
        Some(setup)
    }

    pub(crate) fn field_type(&self, scope: Scope, name: &str) -> Option<&FieldType> {
        self.0
            .fields
            .iter()
            .find(|field| field.scope == scope && field.name == name)
    }
}

impl Rules {
    #[inline]
    pub fn table_of<T: 'static>(&self, role: Role) -> Option<usize> {
        Some(self.directory.find::<T>(role)?.table.into())
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Game({} {})", self.name(), self.version())
    }
}
