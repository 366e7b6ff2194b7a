//! Loads what an earlier version of a game stored, by the names in its schema.
//!
//! Stored bytes are rewritten into today's, value by value, and then read and checked like any others.

mod defaults;
mod dropped;
mod error;
mod kinds;
mod names;
mod pass;
mod plan;
mod release;
mod route;
mod setup;
mod snapshot;
mod steps;
#[cfg(test)]
mod tests;
mod transcode;

pub use dropped::Dropped;
pub use error::MigrationError;
pub use steps::Steps;

use self::dropped::Report;
use self::plan::{PlanId, Plans};
use self::route::{Route, Router, TodaysPart};
use self::steps::Step;
pub(crate) use release::ReleasedType;

use crate::paths::PathCacheState;
use crate::schema::{GameSchema, StoredPart};
use crate::setup::{Kind, Setup};
use crate::state::encode;
use crate::world::engine_layout;
use crate::{Game, RULES_VERSION, State};

/// What is known of the rules under which something was stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredRules {
    /// Their schema.
    Schema(GameSchema),
    /// Phalanx 0.1.0 stored it, and wrote no schema. The engine knows its own part of that
    /// release, and the game's types are taken to be today's.
    Release {
        /// The game's name.
        game: String,
        /// The game's version.
        game_version: u32,
    },
}

/// Loads the setup, a snapshot and the orders of one stored match into today's game.
///
/// The result follows from the bytes and the game alone, so every machine gets the same hash.
///
/// ```
/// use std::sync::Arc;
///
/// use phalanx_sim::schema::{Migration, StoredRules};
/// use phalanx_sim::setup::{Map, Setup};
/// use phalanx_sim::{Fx, Game, Runtime, World, state};
///
/// let runtime = Runtime::default();
/// let old = Game::builder("race", 1).resource::<u8>("laps").build()?;
/// let setup = Arc::new(Setup::new(Map::open(8, 8, Fx::ONE)?));
/// let snapshot = World::new(&old, setup.clone(), &runtime)?.snapshot().encode();
///
/// let new = Game::builder("race", 2).resource::<u32>("score").build()?;
/// let mut migration = Migration::new(&new, StoredRules::Schema(old.schema().clone()))?;
/// let world = migration.world(&state::encode(&*setup), &snapshot, &runtime)?;
/// assert_eq!(*world.view().resource::<u32>(), 0);
/// assert_eq!(migration.dropped()[0].to_string(), r#"resource "laps": 1 value"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Migration {
    game: Game,
    /// The stored schema. For the release it has only the engine's part.
    schema: GameSchema,
    is_release: bool,
    plans: Plans,
    steps: Vec<Step>,
    today: Vec<TodaysPart>,
    setup_plan: PlanId,
    engine_plan: PlanId,
    /// One for each stored part. The release's tables are known only from a snapshot's header.
    routes: Vec<Route>,
    todays_kinds: Option<Vec<Kind>>,
    report: Report,
}

impl Migration {
    /// Prepares to load what was stored under these rules, and calls the game's `migrate` hooks.
    ///
    /// # Errors
    /// If they are another game's, or newer than this build.
    pub fn new(game: &Game, stored: StoredRules) -> Result<Self, MigrationError> {
        let (schema, is_release) = match stored {
            StoredRules::Schema(schema) => (schema, false),
            StoredRules::Release { game, game_version } => {
                (release::schema(game, game_version), true)
            }
        };
        check_versions(game, schema.game(), schema.game_version(), schema.0.rules)?;
        let mut steps = Steps {
            stored_version: schema.host_version().unwrap_or_default(),
            stored_schema: schema.clone(),
            steps: Vec::new(),
        };
        let (of_host, own) = game
            .0
            .migrations
            .split_at(game.0.host_migrations.unwrap_or(0));
        of_host.iter().for_each(|hook| hook(&mut steps));
        steps.stored_version = schema.game_version();
        own.iter().for_each(|hook| hook(&mut steps));

        let mut plans = Plans::default();
        let setup = Setup::layout(&mut plans.layouts);
        let engine = engine_layout(&mut plans.layouts);
        let paths = PathCacheState::layout(&mut plans.layouts);
        plans.derived = Some((paths, encode(&PathCacheState::default())));
        let today = TodaysPart::all(game, &mut plans);
        let imported = plans.layouts.import(&schema.0.layouts);
        let parts = Vec::from_iter(schema.0.parts.iter().map(|part| StoredPart {
            layout: imported(part.layout),
            ..part.clone()
        }));
        let mut migration = Self {
            game: game.clone(),
            setup_plan: plans.plan(imported(schema.0.setup), setup),
            engine_plan: plans.plan(imported(schema.0.engine), engine),
            schema,
            is_release,
            plans,
            steps: steps.steps,
            today,
            routes: Vec::new(),
            todays_kinds: None,
            report: Report::default(),
        };
        migration.add_routes(parts, None);
        if is_release {
            migration.assume_todays_parts();
        }
        Ok(migration)
    }

    /// Lets a balance patch reach the save: each stored kind is replaced, with its game's fields,
    /// by the kind of that name in this setup. Its other kinds are added at the end.
    ///
    /// A unit that has its kind's radius takes the new one.
    #[must_use]
    pub fn with_todays_kinds(mut self, kinds: &Setup) -> Self {
        self.todays_kinds = Some(kinds.kinds.clone());
        self
    }

    /// The game that it loads into.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// What the last setup, the last snapshot and all orders have lost.
    pub fn dropped(&self) -> &[Dropped] {
        &self.report.dropped
    }

    fn add_routes(&mut self, parts: Vec<StoredPart>, assumed_for: Option<u32>) {
        let mut router = Router {
            plans: &mut self.plans,
            today: &self.today,
            steps: &self.steps,
        };
        let heirs = router.heirs(&parts);
        for (part, heir) in parts.into_iter().zip(heirs) {
            self.routes.push(router.route(part, heir, assumed_for));
        }
    }
}

fn check_versions(game: &Game, name: &str, version: u32, rules: u32) -> Result<(), MigrationError> {
    if name != game.name() {
        Err(MigrationError::OtherGame {
            stored: name.into(),
            today: game.name().into(),
        })
    } else if version > game.version() {
        Err(MigrationError::NewerGame {
            stored: version,
            today: game.version(),
        })
    } else if rules > RULES_VERSION {
        Err(MigrationError::NewerRules {
            stored: rules,
            today: RULES_VERSION,
        })
    } else {
        Ok(())
    }
}

impl std::fmt::Debug for Migration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Migration({:?} to {:?})", self.schema, self.game)
    }
}
