//! A game's questions about where a unit can go, and how.

use phalanx_sim::setup::{Domain, TerrainId};
use phalanx_sim::*;

use crate::rig::{Rig, unit};
use crate::support::{Scene, cents};
use crate::terrain::{journey, landscape};

#[test]
fn the_time_and_the_way_are_about_the_quickest() {
    for seed in 0..60 {
        let mut scene = landscape(seed);
        let (from, to, best) = journey(&scene, seed);
        scene.spawn(1, from, None);
        let world = scene.world();
        let path = world.view().path(unit(0));
        let allowed = best * 88 / 100..=best * 115 / 100;
        let told = (path.time_to(to).unwrap() * 1000).floor();
        assert!(allowed.contains(&told), "seed {seed}: {told} ms for {best}");

        let map = &scene.setup.map;
        let way = [vec![from], path.way_to(to).unwrap()].concat();
        assert_eq!(way.last(), Some(&to));
        let mut walked = Fx::ZERO;
        for leg in way.windows(2) {
            for part in (0..100).map(|it| Fx::ratio(2 * it + 1, 200)) {
                let at = leg[0].lerp(leg[1], part);
                let speed = &map.terrains()[usize::from(map.terrain_at(at).0)].speed;
                walked += leg[0].distance(leg[1]) * 10 / speed["land"] / 6;
            }
        }
        let allowed = *allowed.start()..=best * 125 / 100;
        assert!(
            allowed.contains(&walked.floor()),
            "seed {seed}: {walked} ms for {best}"
        );
    }
}

#[test]
fn a_way_round_a_wall_has_few_corners() {
    let mut scene = Scene::new(200, 200, |x, y| x == 100 && y < 150);
    scene.spawn(1, Vec2::int(20, 20), None);
    let way = scene
        .world()
        .view()
        .path(unit(0))
        .way_to(Vec2::int(180, 20))
        .unwrap();
    assert!((2..=5).contains(&way.len()), "{way:?}");
}

#[test]
fn what_can_be_reached_goes_by_class_width_and_range() {
    let mut scene = Scene::drawn(64, 32, |x, y| match (x, y) {
        (20, 15) => '.',
        (20, _) => '@',
        (40..44, _) => '~',
        _ => '.',
    });
    let home = Vec2::int(5, 5);
    scene.spawn(1, home, None);
    scene.kind("tank").radius = cents(90);
    scene.spawn(1, home, None);
    scene.kind("hovercraft").moves = "hover".into();
    scene.spawn(1, home, None);
    scene.kind("plane").domain = Domain::Air;
    scene.spawn(1, home, None);
    let world = scene.world();
    let view = world.view();
    let reach = |x| [0, 1, 2, 3].map(|it| view.path(unit(it)).can_reach(Vec2::int(x, 9)));
    assert_eq!(reach(0), [true; 4]);
    assert_eq!(reach(21), [true, false, true, true]);
    assert_eq!(reach(50), [false, false, true, true]);
    assert_eq!(reach(70), [false; 4]);
    let walker = view.path(unit(0));
    assert_eq!(walker.time_to(Vec2::int(42, 9)), Err(PathError::OutOfReach));
    assert!(walker.within(Fx::int(3)).can_reach(Vec2::int(42, 9)));
    assert_eq!(view.path(unit(3)).time_to(Vec2::int(35, 5)), Ok(Fx::int(5)));
    assert_eq!(view.path(unit(9)).way_to(home), Err(PathError::Immobile));
}

#[test]
fn ground_beside_a_building_can_be_reached_and_ground_under_it_cannot() {
    let mut scene = Scene::new(40, 40, |_, _| false);
    scene.obstacle(Vec2::int(20, 20), cents(210));
    scene.spawn(1, Vec2::int(5, 5), None);
    let world = scene.world();
    let reaches = |x| {
        let path = world.view().path(unit(1));
        path.can_reach(Vec2::new(cents(x), cents(2050)))
    };
    assert_eq!([2270, 2180, 2000].map(reaches), [true, false, false]);
}

#[test]
fn a_way_ends_where_it_comes_within_range() {
    let mut scene = Scene::new(200, 200, |x, y| (30..33).contains(&x) && y < 190);
    scene.spawn(1, Vec2::int(8, 20), None);
    let world = scene.world();
    let within = |range| world.view().path(unit(0)).within(Fx::int(range));
    let tree = Vec2::int(32, 20);
    assert_eq!(within(30).time_to(tree), Ok(Fx::ZERO));
    assert_eq!(within(6).way_to(tree), Ok(vec![Vec2::int(26, 20)]));
    assert_eq!(within(6).time_to(tree), Ok(Fx::int(3)));
}

#[test]
fn a_long_way_needs_a_budget_and_reach_does_not() {
    let mut scene = Scene::new(2048, 2048, |x, y| x == 1000 && y < 2000);
    scene.spawn(1, Vec2::int(20, 20), None);
    let world = scene.world();
    let path = world.view().path(unit(0)).budget(2000);
    let goal = Vec2::int(2000, 20);
    assert!(path.can_reach(goal));
    assert_eq!(path.time_to(goal), Err(PathError::OverBudget));
    let seconds = path.budget(100_000).time_to(goal).unwrap().floor();
    assert!((738..738 * 11 / 10).contains(&seconds), "{seconds}");
}

#[test]
fn islands_join_and_part_across_the_whole_of_a_large_map() {
    let mut scene = Scene::new(1600, 1600, |x, _| x == 700);
    scene.spawn(1, Vec2::int(20, 20), None);
    let mut rig = Rig::of(&scene, Scene::game().without_fog());
    let door = Vec2::int(700, 1590);
    for terrain in [TerrainId::GROUND, TerrainId::ROCK, TerrainId::GROUND] {
        rig.give(move |commands| commands.set_terrain(door, terrain));
        let frozen = rig.world.freeze();
        let can_reach = frozen.view().path(unit(0)).can_reach(Vec2::int(1500, 20));
        assert_eq!(can_reach, terrain == TerrainId::GROUND);
    }
}
