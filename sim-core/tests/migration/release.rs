//! A save without a schema. Phalanx 0.1.0 wrote the setup and the snapshot, of the world that
//! [`under_way`](crate::versions::under_way) makes. The schema is what that game's module gives.

use phalanx_sim::schema::{GameSchema, MigrationError, StoredRules};
use phalanx_sim::{Game, GameBuilder, Runtime, State, Tick, World};

use crate::convoy::v1::{self, Cargo, Fuel, Honk, Trips};
use crate::convoy::v2;
use crate::saves::{Save, all, assert_says};
use crate::support::Go;
use crate::versions::assert_all_arrive;

fn save() -> Save {
    Save {
        rules: StoredRules::Release {
            game: "convoy".into(),
            game_version: 1,
        },
        setup: include_bytes!("release/convoy.setup").into(),
        snapshot: include_bytes!("release/convoy.snapshot").into(),
    }
}

/// Version 2 with its tables in another order, and none for the fuel.
fn without_fuel() -> GameBuilder {
    Game::builder("convoy", 2)
        .resource::<Trips>("trips")
        .component::<Cargo>("cargo")
        .order::<Go>()
}

#[track_caller]
fn assert_needs_schema(game: GameBuilder, parts: &[&str]) {
    let error = save().load(game).unwrap_err();
    let needs_schema = matches!(error, MigrationError::NeedsSchema { version: 1, .. });
    assert!(
        needs_schema && !error.to_string().contains("damaged"),
        "{error}"
    );
    assert_says(&error, &["module of version 1"]);
    assert_says(&error, parts);
}

#[test]
fn a_save_of_the_release_loads_and_plays_on_if_the_games_types_are_unchanged() {
    let mut world = save().load(v1::game()).unwrap().world;
    assert_eq!(world.tick(), Tick(40));
    assert!(all::<Fuel>(&world).iter().map(|it| it.tenths).eq([4960; 4]));
    assert_all_arrive(&mut world);
}

#[test]
fn it_loads_after_a_new_version_new_tables_a_dropped_event_and_another_order_of_them() {
    let game = without_fuel().component::<Fuel>("fuel");
    let game = game.event::<u8>("crash").resource::<u16>("tolls");
    let loaded = save().load(game.component::<bool>("parked")).unwrap();
    assert_eq!(loaded.world.view().resource::<Trips>().0, 40);
    assert_eq!(all::<Cargo>(&loaded.world)[3].label, "tea");

    let setup = loaded.world.setup().clone();
    let runtime = Runtime::default();
    let restored = World::restore(loaded.world.game(), setup, &runtime, &save().snapshot);
    assert_eq!(restored.unwrap().hash(), loaded.world.hash());
}

#[test]
fn it_loads_after_a_component_was_renamed() {
    #[derive(Clone, State)]
    #[state(renamed_from = "fuel")]
    struct Petrol(u16);

    let loaded = save().load(without_fuel().component::<Petrol>("petrol"));
    assert_eq!(all::<Petrol>(&loaded.unwrap().world)[0].0, 4960);
}

#[test]
fn a_dropped_component_needs_the_schema() {
    assert_needs_schema(without_fuel().event::<Honk>("honk"), &["\"fuel\""]);
}

#[test]
fn a_type_that_says_it_has_changed_needs_the_schema() {
    #[derive(Clone, State)]
    #[state(version = 2)]
    struct Versioned(u16);

    let game = without_fuel().event::<Honk>("honk");
    let parts = ["component \"fuel\"", "version 1, and now has 2"];
    assert_needs_schema(game.component::<Versioned>("fuel"), &parts);
    let game = without_fuel().event::<Honk>("honk").migrate(v2::migrate);
    assert_needs_schema(game.component::<v2::Fuel>("fuel"), &["`migrate` hook"]);
}

#[test]
fn a_type_that_has_changed_in_silence_needs_the_schema() {
    let game = || without_fuel().event::<Honk>("honk");
    assert_needs_schema(game().component::<(u16, u16)>("fuel"), &[]);
    // These bytes read as well as the old type's, and mean another number.
    assert_needs_schema(game().component::<i16>("fuel"), &["another hash"]);
}

#[test]
fn with_the_schema_of_its_version_it_loads_into_changed_types() {
    let mut save = save();
    let schema = GameSchema::decode(include_bytes!("release/convoy.schema"));
    save.rules = StoredRules::Schema(schema.unwrap());
    let world = save.load(v2::game()).unwrap().world;
    assert_eq!(all::<v2::Cargo>(&world)[0].load, 200);
}

#[test]
fn damage_to_the_engines_part_is_called_damage() {
    let mut save = save();
    save.snapshot.truncate(save.snapshot.len() / 2);
    assert_says(&save.load(v1::game()).unwrap_err(), &["a damaged snapshot"]);
}
