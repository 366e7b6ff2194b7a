//! The part of a replay that is played under one set of rules, and the way from it to today's.

use phalanx_protocol::{PackedSetup, Rules, WireError};
use phalanx_sim::schema::{Dropped, GameSchema, Migration, StoredRules};
use phalanx_sim::{Game, Runtime, StateHash, Tick, World};
use serde::{Deserialize, Serialize};

use crate::{Header, Keyframe, Module, ReplayError, RulesError, schema_bytes};

/// The rules under which a part of a replay is played, with the setup in their encoding.
///
/// A replay has one era, and one more for each [`Upgrade`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Era {
    /// The game and its versions.
    pub rules: Rules,
    /// The setup.
    pub setup: PackedSetup,
    /// The layout of its setup, states and orders. Version 0.1.0 stored none.
    #[serde(with = "schema_bytes::optional")]
    pub schema: Option<GameSchema>,
}

/// The start of a new era: a server has resumed the match under other rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upgrade {
    /// The new rules, and the migrated setup.
    pub era: Era,
    /// The hash that the old rules have for this tick.
    pub previous_hash: StateHash,
    /// The migrated state.
    pub keyframe: Keyframe,
}

/// A stored match as a world of this build's game.
#[derive(Debug)]
#[non_exhaustive]
pub struct Migrated {
    /// The world, to play on with.
    pub world: World,
    /// The stored data that this build's game has no place for.
    pub dropped: Vec<Dropped>,
    /// The record that a replay needs before it can go on with this world, if the rules have changed.
    pub upgrade: Option<Upgrade>,
}

impl Era {
    /// The era in which `world` is played.
    ///
    /// # Errors
    ///
    /// If its setup is too large to pack.
    pub fn of(world: &World) -> Result<Self, WireError> {
        Ok(Self {
            rules: Rules::of(world.game()),
            setup: PackedSetup::pack(world.setup())?,
            schema: Some(world.game().schema().clone()),
        })
    }

    pub(crate) fn of_header(header: &Header) -> Self {
        Self {
            rules: header.rules.clone(),
            setup: header.setup.clone(),
            schema: None,
        }
    }

    /// Whether this is an era of `game` as it is in this build, so that nothing has to be migrated.
    /// The era's own scripts count as the game's, unless that has others.
    pub fn is_of(&self, game: &Game) -> bool {
        let is_it = |own: Game| {
            self.fits(own.schema()) && (!game.is_scripted() || game.has_scripts_of(&own))
        };
        self.rules == Rules::of(game) && self.own_game(game).is_ok_and(is_it)
    }

    /// The host of `game`, with this era's scripts if it has any.
    fn own_game(&self, game: &Game) -> Result<Game, RulesError> {
        let Some(schema) = self.scripted_schema() else {
            return Ok(game.host());
        };
        let setup = self.setup.inflate().map_err(RulesError::unpack)?;
        let own = game.for_stored_setup(schema, &setup);
        own.map_err(RulesError::migration)
    }

    pub(crate) fn scripted_schema(&self) -> Option<&GameSchema> {
        let schema = self.schema.as_ref();
        schema.filter(|schema| schema.host_version().is_some())
    }

    /// Loads what this era has stored into `game`. Without a schema of its own it takes that of the
    /// game's module for these rules, if there is one. The era keeps its scripts, unless `game` has others.
    ///
    /// # Errors
    ///
    /// If the era is of another game, or of a later version.
    pub fn migration(&self, game: &Game) -> Result<Migration, RulesError> {
        let module = match self.schema {
            Some(_) => None,
            None => self.module(game)?,
        };
        let schema = module.map(|module| module.schema().clone());
        let release = || StoredRules::Release {
            game: self.rules.game.clone(),
            game_version: self.rules.game_version,
        };
        let schema = schema.or_else(|| self.schema.clone());
        let stored = schema.map_or_else(release, StoredRules::Schema);
        let game = match game.is_scripted() {
            true => game.clone(),
            false => self.own_game(game)?,
        };
        Migration::new(&game, stored).map_err(RulesError::migration)
    }

    /// The world of `game` for a `state` of this era, which has this `hash`. It runs no module.
    ///
    /// # Errors
    ///
    /// If the state is damaged, or cannot be migrated.
    pub fn migrate(
        &self,
        game: &Game,
        runtime: &Runtime,
        state: &[u8],
        hash: StateHash,
    ) -> Result<Migrated, ReplayError> {
        let mut migrated = self.upgrade(game, runtime, state, hash)?;
        migrated.upgrade.take_if(|_| self.is_of(game));
        Ok(migrated)
    }

    /// Like [`migrate`](Self::migrate), with an upgrade even if this is an era of `game`.
    pub(crate) fn upgrade(
        &self,
        game: &Game,
        runtime: &Runtime,
        state: &[u8],
        hash: StateHash,
    ) -> Result<Migrated, ReplayError> {
        let mut migration = self.migration(game)?;
        let world = self.world_by(&mut migration, runtime, Some(state))?;
        let era = Self::of(&world).map_err(RulesError::migration)?;
        Ok(Migrated {
            upgrade: (world.tick() > Tick(0)).then(|| Upgrade {
                era,
                previous_hash: hash,
                keyframe: Keyframe::of(&world.snapshot()),
            }),
            dropped: migration.dropped().to_vec(),
            world,
        })
    }

    /// The world that a [`migration`](Self::migration) makes of a `state` of this era,
    /// or without one of its setup.
    ///
    /// # Errors
    ///
    /// If either is damaged, or cannot be migrated.
    pub fn world_by(
        &self,
        migration: &mut Migration,
        runtime: &Runtime,
        state: Option<&[u8]>,
    ) -> Result<World, RulesError> {
        let setup = self.setup.inflate().map_err(RulesError::unpack)?;
        let Some(state) = state else {
            let setup = migration.setup(&setup).map_err(RulesError::migration)?;
            return Ok(World::new(migration.game(), setup.into(), runtime)?);
        };
        let world = migration.world(&setup, state, runtime);
        world.map_err(RulesError::migration)
    }

    /// The last of the game's modules that has these rules and this layout. If those are not the
    /// game's own rules, one with another layout will do. So it will for an era with scripts, whose
    /// layout no module tells.
    pub(crate) fn module(&self, game: &Game) -> Result<Option<Module>, RulesError> {
        let needs_layout = self.rules == Rules::of(game) && self.scripted_schema().is_none();
        let fits = |module: &Module| self.fits(module.schema());
        let modules = Module::all_of(game)?.into_iter();
        let modules = modules.filter(|it| *it.rules() == self.rules && (fits(it) || !needs_layout));
        Ok(modules.max_by_key(fits))
    }

    pub(crate) fn missing_rules(&self, game: &Game) -> ReplayError {
        ReplayError::Rules {
            recorded: self.rules.clone(),
            ours: Rules::of(game),
        }
    }

    pub(crate) fn fits(&self, schema: &GameSchema) -> bool {
        self.schema.as_ref().is_none_or(|own| own == schema)
    }
}
