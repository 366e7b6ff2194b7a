//! The figures tell what the step did.

use std::cell::Cell;
use std::time::Duration;

use phalanx_sim::setup::{Filter, Kind, Layers};
use phalanx_sim::{Fx, Kernel, Runtime, Vec2};

use crate::support::{Scene, cents, runtime};

#[test]
fn the_diagnostics_count_neighbours_contacts_and_filtered_pairs() {
    let mut scene = Scene::new(200, 200, |_, _| false);
    scene.spawn(5, Vec2::int(20, 20), None).spread = Some(Fx::ZERO);
    scene.spawn(1, Vec2::int(150, 150), None);
    scene
        .setup
        .kinds
        .push(Kind::new("ghost", cents(50), Fx::ONE));
    scene.setup.kinds[1].layers = Some(Filter {
        category: Layers(16),
        mask: Layers::NONE,
    });
    scene.spawn(1, Vec2::int(20, 20), None);
    let mut world = scene.world();
    world.step(&[]);
    let crowd = world.diagnostics().crowd;
    let index = world.diagnostics().index;
    assert_eq!(
        (
            crowd.awake_units,
            crowd.neighbours,
            crowd.contacts,
            crowd.filtered
        ),
        (7, 20, 20, 10)
    );
    assert_eq!(
        (
            crowd.most_neighbours,
            crowd.most_neighbours_at,
            crowd.candidates
        ),
        (4, Vec2::int(20, 20), 37)
    );
    assert_eq!((index.regions, index.bodies, index.fullest_cell), (2, 7, 6));
}

#[test]
fn a_world_at_rest_sleeps_and_a_walker_wakes_only_what_is_near() {
    let mut scene = Scene::new(600, 200, |_, _| false);
    scene.obstacle(Vec2::int(300, 100), Fx::int(40));
    scene.spawn(2000, Vec2::int(500, 100), None);
    scene.spawn(1, Vec2::int(20, 20), Some(Vec2::int(30, 20)));
    let mut world = scene.world();
    let mut awake_after = |ticks| {
        (0..ticks)
            .map(|_| (world.step(&[]), world.diagnostics().crowd.awake_units).1)
            .last()
    };
    assert_eq!(
        [1, 1, 90].map(&mut awake_after),
        [Some(2001), Some(1), Some(0)]
    );
}

#[test]
fn incremental_updates_rebuild_far_less_often() {
    let mut scene = Scene::new(200, 200, |_, _| false);
    scene
        .spawn(4000, Vec2::int(100, 100), Some(Vec2::int(199, 100)))
        .spread = Some(Fx::int(90));
    let rebuilds = |settings: &[(&str, &str)]| {
        let mut world = scene.world_on(&runtime(1, Kernel::Auto, settings));
        (0..30).for_each(|_| world.step(&[]));
        world.diagnostics().index.rebuilds
    };
    let always = rebuilds(&[("index.update", "rebuild")]);
    assert!(rebuilds(&[("index.update", "incremental"), ("index.headroom", "100")]) < always / 2);
    assert!(rebuilds(&[("index.threshold", "0"), ("index.headroom", "100")]) > always / 2);
}

#[test]
fn phases_are_timed_by_the_drivers_clock() {
    thread_local!(static NOW: Cell<u64> = const { Cell::new(0) });
    let clock = || Duration::from_millis(NOW.replace(NOW.get() + 3));
    let mut world = Scene::new(9, 9, |_, _| false).world_on(&Runtime::default().with_clock(clock));
    world.step(&[]);
    let figures = world.diagnostics();
    assert_eq!(figures.phases, [3, 3, 9, 3, 3].map(Duration::from_millis));
    assert_eq!(figures.index_update, Duration::from_millis(3));
}

#[test]
fn a_snapshot_makes_regions_give_back_what_a_crowd_took_on_its_way() {
    let mut scene = Scene::new(200, 130, |_, _| false);
    scene.spawn(600, Vec2::int(64, 64), Some(Vec2::int(160, 32)));
    let mut world = scene.world();
    while world.tick().0 < 600 {
        world.step(&[]);
    }
    let before = world.diagnostics().index;
    let snapshot = world.snapshot();
    world.step(&[]);
    let after = world.diagnostics().index;
    assert!(
        2 * after.body_bytes < before.body_bytes,
        "{before:?}, {after:?}"
    );
    assert_eq!(snapshot.tick().0, 600);
}
