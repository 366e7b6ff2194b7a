//! Stores a world with one game, and loads it with another.

use std::fmt::Debug;

use phalanx_sim::schema::{GameSchema, Migration, MigrationError, StoredRules};
use phalanx_sim::{Game, GameBuilder, Phase, Runtime, State, System, Vec2, World, state};

use crate::support::Scene;

/// All that is kept of a match.
#[derive(Clone)]
pub struct Save {
    pub rules: StoredRules,
    pub setup: Vec<u8>,
    pub snapshot: Vec<u8>,
}

#[derive(Debug)]
pub struct Loaded {
    pub world: World,
    pub dropped: Vec<String>,
}

impl Save {
    pub fn of(world: &World) -> Self {
        let snapshot = world.snapshot().encode();
        Self {
            rules: StoredRules::Schema(GameSchema::of_snapshot(&snapshot).unwrap().unwrap()),
            setup: state::encode(&**world.setup()),
            snapshot,
        }
    }

    /// Tick 0 of a game, with three units.
    pub fn of_game(game: GameBuilder) -> Self {
        Self::of(&scene(game).world())
    }

    pub fn migration(&self, game: &Game) -> Migration {
        Migration::new(game, self.rules.clone()).unwrap()
    }

    pub fn load(&self, game: GameBuilder) -> Result<Loaded, MigrationError> {
        self.load_with(Migration::new(&game.build().unwrap(), self.rules.clone())?)
    }

    pub fn load_with(&self, mut migration: Migration) -> Result<Loaded, MigrationError> {
        let world = migration.world(&self.setup, &self.snapshot, &Runtime::default())?;
        let dropped = migration.dropped().iter().map(ToString::to_string);
        let dropped = dropped.collect();
        Ok(Loaded { world, dropped })
    }
}

/// A version of the game that the tests patch.
pub fn version(version: u32) -> GameBuilder {
    Game::builder("patched", version)
}

/// Three units on open ground.
pub fn scene(game: GameBuilder) -> Scene {
    let mut scene = Scene::new(40, 40, |_, _| false);
    scene.game = game.build().unwrap();
    scene.spawn(3, Vec2::int(10, 10), None);
    scene
}

/// Registers a component, which every unit starts with.
pub fn giving<T: State>(game: GameBuilder, name: &str, value: T) -> GameBuilder {
    let system = System::new(name, Phase::Script, |_, _| {}).set_up(move |context, commands| {
        for body in context.bodies() {
            commands.add(body.entity(), (value.clone(),));
        }
    });
    game.component::<T>(name).system(system)
}

/// Every value of a component.
pub fn all<T: State>(world: &World) -> Vec<T> {
    let view = world.view();
    let values = view.read::<T>();
    values.iter().map(|(_, value)| value.clone()).collect()
}

/// What a value becomes when its component changes its type, and what is dropped of three.
pub fn migrated<New: State + Debug>(old: impl State) -> Result<(New, Vec<String>), MigrationError> {
    let save = Save::of_game(giving(version(1), "it", old));
    let Loaded { world, dropped } = save.load(version(2).component::<New>("it"))?;
    let values = all::<New>(&world);
    assert_eq!(values.len(), 3);
    Ok((values[2].clone(), dropped))
}

/// What a value becomes, which must lose nothing.
#[track_caller]
pub fn carried<New: State + Debug>(old: impl State) -> New {
    let (new, dropped) = migrated(old).unwrap();
    assert_eq!(dropped, [""; 0]);
    new
}

/// The message with which a value is refused, which must not call it damaged.
#[track_caller]
pub fn refusal<New: State + Debug>(old: impl State) -> String {
    let error = migrated::<New>(old).unwrap_err();
    let is_incompatible = matches!(error, MigrationError::Incompatible { .. });
    assert!(is_incompatible, "{error}");
    error.to_string()
}

#[track_caller]
pub fn assert_says(message: &impl ToString, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
