//! Whether two builds may play together.

use std::collections::BTreeSet;

use phalanx_sim::schema::{GameSchema, bare_snapshot};
use phalanx_sim::{GameBuilder, Phase, Runtime, State, System, Tick, World};

use crate::saves::{scene, version};
use crate::values::Shield;

fn fingerprint(game: GameBuilder) -> u64 {
    game.build().unwrap().fingerprint()
}

fn with_systems(systems: &[(&str, Phase)]) -> GameBuilder {
    let add = |game: GameBuilder, &(name, phase)| game.system(System::new(name, phase, |_, _| {}));
    systems.iter().fold(version(1), add)
}

fn with_orders(names: &[&str]) -> GameBuilder {
    names.iter().fold(version(1), |game, name| {
        game.declare_order::<u8>(name, |_, _| Ok(()), |_, _, _, _| Ok(()))
    })
}

#[test]
fn the_fingerprint_tells_apart_games_that_forgot_to_raise_their_version() {
    let games = [
        version(1),
        version(2),
        version(1).component::<u8>("it"),
        version(1).component::<u16>("it"),
        version(1).resource::<u8>("it"),
        with_orders(&["A"]),
        with_orders(&["A", "B"]),
        with_orders(&["B", "A"]),
        with_systems(&[("a", Phase::Late)]),
        with_systems(&[("a", Phase::Early)]),
        with_systems(&[("a", Phase::Late), ("b", Phase::Late)]),
        with_systems(&[("b", Phase::Late), ("a", Phase::Late)]),
    ];
    let count = games.len();
    assert_eq!(BTreeSet::from(games.map(fingerprint)).len(), count);
}

#[test]
fn the_fingerprint_ignores_rust_names_and_how_saves_are_migrated() {
    #[derive(Clone, State)]
    struct Ward {
        #[state(default = 4, renamed_from = "power")]
        charge: u16,
        ready: Tick,
    }

    let renamed = version(1).component::<Ward>("it").migrate(|_| {});
    let original = version(1).component::<Shield>("it");
    assert_eq!(fingerprint(renamed), fingerprint(original));
}

#[test]
fn a_snapshot_carries_its_games_schema_and_restores_without_it_too() {
    let scene = scene(version(1).component::<Shield>("it"));
    let world = scene.world();
    let bytes = world.snapshot().encode();
    let schema = GameSchema::of_snapshot(&bytes).unwrap();
    assert_eq!(schema.as_ref(), Some(scene.game.schema()));

    let bare = bare_snapshot(&bytes);
    assert_eq!(bare_snapshot(bare), bare);
    assert_eq!(GameSchema::of_snapshot(bare), Ok(None));
    let restored = World::restore(&scene.game, scene.setup.into(), &Runtime::default(), bare);
    assert_eq!(restored.unwrap().hash(), world.hash());
}
