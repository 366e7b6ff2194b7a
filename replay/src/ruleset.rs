//! The rules and the setup of one era, at hand either in this build or in a module.

use std::sync::Arc;

use phalanx_protocol::limits::state_bytes;
use phalanx_protocol::{PackedSetup, Rules};
use phalanx_sim::schema::GameSchema;
use phalanx_sim::setup::{Setup, SetupError};
use phalanx_sim::state::Value;
use phalanx_sim::{Game, RULES_VERSION, RestoreError, Runtime, World};
use serde::{Deserialize, Serialize};

use crate::{Era, Module, ReplayError, Simulation};

/// Makes the simulations of one era, and reads its setup and orders.
pub trait Ruleset: Send {
    /// The layout of the states that its simulations give.
    fn schema(&self) -> &GameSchema;

    /// The setup in a few numbers.
    fn summary(&self) -> SetupSummary;

    /// The setup [by names](Setup::describe), with or without the game's own fields.
    fn describe_setup(&self, with_own_fields: bool) -> Result<Value, RulesError>;

    /// An order [by names](Game::describe_order), unless the game cannot read it.
    fn describe_order(&self, order: &[u8]) -> Result<Option<Value>, RulesError>;

    /// The name of the order that these bytes begin as.
    fn order_name(&self, order: &[u8]) -> Result<Option<String>, RulesError>;

    /// The match at tick 0.
    fn start(&self) -> Result<Box<dyn Simulation>, RulesError>;

    /// The match in a [state](Simulation::state) of this era.
    fn restore(&self, state: &[u8]) -> Result<Box<dyn Simulation>, RulesError>;

    /// The match in a state of the era before, migrated to these rules.
    fn migrate(&self, from: &Era, state: &[u8]) -> Result<Box<dyn Simulation>, RulesError>;
}

/// What tools need to know of a setup, in a form that all versions share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SetupSummary {
    /// How many seats there are.
    pub players: u16,
    /// The source of all randomness.
    pub seed: u64,
    /// Ticks a second.
    pub tick_rate: u16,
    /// The map's columns.
    pub map_width: u32,
    /// The map's rows.
    pub map_height: u32,
    /// How many units its spawns have.
    pub spawned: u64,
    /// The most bytes that a state of its match can have.
    pub state_bytes: u64,
}

/// Why a [`Ruleset`] or a [`Simulation`] cannot do what it is asked.
///
/// Modules answer with it, so its encoding is part of their interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    /// The bytes are no setup.
    #[error("{0}")]
    Unpack(String),
    /// No world can be made of the setup.
    #[error("the replay's setup is invalid: {0}")]
    Setup(String),
    /// No world can be made of a state.
    #[error("{0}")]
    State(String),
    /// What older rules have stored does not fit these.
    #[error("{0}")]
    Migration(String),
    /// The game's code has panicked in a module.
    #[error("the simulation panics: {0}")]
    Panic(String),
    /// A module cannot be run, has reached a limit, or answers nonsense.
    #[error("{0}")]
    Module(String),
}

impl RulesError {
    pub(crate) fn unpack(cause: impl ToString) -> Self {
        Self::Unpack(cause.to_string())
    }

    pub(crate) fn migration(cause: impl ToString) -> Self {
        Self::Migration(cause.to_string())
    }
}

impl From<SetupError> for RulesError {
    fn from(error: SetupError) -> Self {
        Self::Setup(error.to_string())
    }
}

impl From<RestoreError> for RulesError {
    fn from(error: RestoreError) -> Self {
        match error {
            RestoreError::Setup(error) => error.into(),
            error => Self::State(error.to_string()),
        }
    }
}

impl Era {
    /// The rules that play this era: those of `game`, or else of one of its modules.
    ///
    /// If only the game's layout has changed and not its version, the game stands in unless a
    /// module has that very layout. The hashes then tell whether it still plays alike.
    ///
    /// # Errors
    ///
    /// If the rules are at hand nowhere, or cannot read the setup.
    pub fn ruleset(&self, game: &Game, runtime: &Runtime) -> Result<Box<dyn Ruleset>, ReplayError> {
        let game = &game.host();
        let module = match self.is_of(game) {
            true => None,
            false => self.module(game)?,
        };
        match module {
            Some(module) => Ok(module.ruleset(&self.setup, runtime)?),
            None if self.rules == Rules::of(game) => Ok(Native::boxed(game, &self.setup, runtime)?),
            None => Err(self.missing_rules(game)),
        }
    }

    /// Rules that can read this era's setup apart from the game's own fields, whatever game it is of.
    /// There are none unless `game` or one of its modules has the same version of the engine.
    pub fn engine(&self, game: &Game) -> Result<Option<Box<dyn Ruleset>>, ReplayError> {
        let runtime = &Runtime::default();
        let version = self.rules.rules_version;
        if version == RULES_VERSION {
            return Ok(Some(Box::new(Native::unscripted(
                game,
                &self.setup,
                runtime,
            )?)));
        }
        let mut modules = Module::all_of(game)?.into_iter();
        let module = modules.find(|module| module.rules().rules_version == version);
        let ruleset = module.map(|module| module.ruleset(&self.setup, runtime));
        Ok(ruleset.transpose()?)
    }
}

/// The rules that this build was compiled with.
pub(crate) struct Native {
    game: Game,
    setup: Arc<Setup>,
    runtime: Runtime,
}

impl Native {
    pub(crate) fn boxed(
        game: &Game,
        setup: &PackedSetup,
        runtime: &Runtime,
    ) -> Result<Box<dyn Ruleset>, RulesError> {
        let mut native = Self::unscripted(game, setup, runtime)?;
        native.game = native.game.for_setup(&native.setup)?;
        Ok(Box::new(native))
    }

    fn unscripted(game: &Game, setup: &PackedSetup, runtime: &Runtime) -> Result<Self, RulesError> {
        Ok(Self {
            game: game.host(),
            setup: Arc::new(setup.unpack().map_err(RulesError::unpack)?),
            runtime: runtime.clone().following(),
        })
    }
}

impl Ruleset for Native {
    fn schema(&self) -> &GameSchema {
        self.game.schema()
    }

    fn summary(&self) -> SetupSummary {
        let setup = &self.setup;
        SetupSummary {
            players: setup.players,
            seed: setup.seed,
            tick_rate: setup.tick_rate,
            map_width: setup.map.width(),
            map_height: setup.map.height(),
            spawned: setup.spawns.iter().map(|it| u64::from(it.count)).sum(),
            state_bytes: state_bytes(setup) as u64,
        }
    }

    fn describe_setup(&self, with_own_fields: bool) -> Result<Value, RulesError> {
        Ok(self.setup.describe(with_own_fields.then_some(&self.game)))
    }

    fn describe_order(&self, order: &[u8]) -> Result<Option<Value>, RulesError> {
        Ok(self.game.describe_order(order).ok())
    }

    fn order_name(&self, order: &[u8]) -> Result<Option<String>, RulesError> {
        Ok(self.game.order_name(order).ok().map(str::to_owned))
    }

    fn start(&self) -> Result<Box<dyn Simulation>, RulesError> {
        let world = World::new(&self.game, self.setup.clone(), &self.runtime)?;
        Ok(Box::new(world))
    }

    fn restore(&self, state: &[u8]) -> Result<Box<dyn Simulation>, RulesError> {
        let world = World::restore(&self.game, self.setup.clone(), &self.runtime, state)?;
        Ok(Box::new(world))
    }

    fn migrate(&self, from: &Era, state: &[u8]) -> Result<Box<dyn Simulation>, RulesError> {
        let mut migration = from.migration(&self.game)?;
        let world = from.world_by(&mut migration, &self.runtime, Some(state))?;
        Ok(Box::new(world))
    }
}
