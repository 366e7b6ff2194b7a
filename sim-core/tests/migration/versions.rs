//! One game's save, through three versions of its state.

use phalanx_sim::{Fx, Kernel, Runtime, Tick, Vec2, World};

use crate::convoy::{v1, v2, v3};
use crate::saves::{Save, all};
use crate::support::{Scene, runtime};

const DEPOT: Vec2 = Vec2::int(50, 40);

/// Version 1 after 40 ticks, with four trucks on their way around a wall.
pub fn under_way() -> World {
    let mut scene = Scene::new(64, 64, |x, y| x == 32 && y > 8);
    scene.game = v1::game().build().unwrap();
    scene.spawn(4, Vec2::int(12, 40), Some(DEPOT));
    let mut world = scene.world();
    (0..40).for_each(|_| world.step(&[]));
    world
}

#[track_caller]
pub fn assert_all_arrive(world: &mut World) {
    (0..900).for_each(|_| world.step(&[]));
    for body in world.bodies() {
        let is_there = body.position().is_within(Fx::int(6), DEPOT);
        assert!(body.has_arrived() && is_there, "{body:?}");
    }
}

#[test]
fn a_save_goes_through_three_versions_and_plays_on_in_each() {
    let second = Save::of(&under_way()).load(v2::game()).unwrap();
    assert!(second.dropped.is_empty());
    let mut world = second.world;
    let cargo = v2::Cargo {
        label: "tea".into(),
        load: 200,
        seals: 3,
        armour: 7,
    };
    assert_eq!(all::<v2::Cargo>(&world), vec![cargo; 4]);
    assert_eq!(all::<v2::Fuel>(&world)[0].litres, Fx::int(496));
    assert_eq!(world.view().resource::<v1::Trips>().0, 40);
    (0..20).for_each(|_| world.step(&[]));

    let mut third = Save::of(&world).load(v3::game()).unwrap();
    let dropped = [r#"Cargo "label": 4 values"#, r#"resource "trips": 1 value"#];
    assert_eq!(third.dropped, dropped);
    assert_eq!(third.world.tick(), Tick(60));
    let tank = v3::Tank::Diesel(Fx::int(491));
    assert_eq!(all::<v3::Tank>(&third.world), vec![tank; 4]);
    assert_eq!(all::<v3::Armour>(&third.world), vec![v3::Armour(7); 4]);
    assert_eq!(all::<v3::Insured>(&third.world).len(), 4);
    assert_all_arrive(&mut third.world);
}

#[test]
fn skipping_a_version_gives_the_same_world_as_passing_through_it() {
    let first = Save::of(&under_way());
    let direct = first.load(v3::game()).unwrap();
    let second = Save::of(&first.load(v2::game()).unwrap().world);
    let stepwise = second.load(v3::game()).unwrap();
    assert_eq!(direct.world.diff(&stepwise.world, 4), []);
    assert_eq!(direct.world.hash(), stepwise.world.hash());
    assert_eq!(direct.dropped, stepwise.dropped);
}

#[test]
fn a_migration_gives_the_same_bytes_on_any_runtime_and_when_run_again() {
    let save = Save::of(&under_way());
    let game = v3::game().build().unwrap();
    let mut migration = save.migration(&game);
    let runtimes = [
        Runtime::default(),
        runtime(2, Kernel::Portable, &[("index.staggered", "true")]),
    ];
    let [first, second] = runtimes.map(|runtime| {
        migration.setup(&save.setup).unwrap();
        let world = migration.world(&save.setup, &save.snapshot, &runtime);
        let bytes = world.unwrap().snapshot().encode();
        (bytes, migration.dropped().to_vec())
    });
    assert_eq!(first, second);
}

#[test]
fn a_migrated_world_plays_exactly_like_one_restored_from_its_snapshot() {
    let mut world = Save::of(&under_way()).load(v2::game()).unwrap().world;
    let bytes = world.snapshot().encode();
    let setup = world.setup().clone();
    let mut twin = World::restore(world.game(), setup, &Runtime::default(), &bytes).unwrap();
    for _ in 0..100 {
        world.step(&[]);
        twin.step(&[]);
        assert_eq!(world.hash(), twin.hash());
    }
}

#[test]
fn restoring_an_older_snapshot_gives_what_a_migration_does() {
    let old = under_way();
    let save = Save::of(&old);
    let game = v3::game().build().unwrap();
    let setup = old.setup().clone();
    let restored = World::restore(&game, setup, &Runtime::default(), &save.snapshot).unwrap();
    assert_eq!(restored.hash(), save.load(v3::game()).unwrap().world.hash());
}

#[test]
fn every_listing_of_the_guide_is_in_the_game_that_is_tested() {
    let lines = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let source = lines(include_str!("convoy.rs"));
    let blocks = include_str!("../../../docs/migrating-saves.md").split("```");
    let listings = Vec::from_iter(blocks.filter_map(|block| block.strip_prefix("rust\n")));
    assert!(listings.len() > 2);
    for listing in listings {
        assert!(source.contains(&lines(listing)), "{listing}");
    }
}
