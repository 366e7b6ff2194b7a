//! Terrains, movement classes and heights, and the commands that change them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use phalanx_sim::setup::{Map, MovementClass, Terrain, TerrainId};
use phalanx_sim::state::{decode, encode};
use phalanx_sim::*;
use proptest::prelude::*;

use crate::rig::{Rig, unit};
use crate::support::{LETTERS, Scene, cents, terrain, terrains};

type Tile = (i32, i32);

fn centre((x, y): Tile) -> Vec2 {
    Vec2::int(x, y) + Vec2::splat(cents(50))
}

/// Swamps and rocks, crossed by roads.
pub fn landscape(seed: u64) -> Scene {
    let mut random = Random::new(seed, Tick(0), Entity::NONE, "landscape");
    let mut blot = |letter, largest| {
        let at = Vec2::int(random.below(96) as i32, random.below(96) as i32);
        (letter, at, Fx::int(3 + random.below(largest) as i32))
    };
    let swamps: [_; 14] = std::array::from_fn(|_| blot('%', 11));
    let rocks: [_; 8] = std::array::from_fn(|_| blot('@', 3));
    let lanes: [u32; 4] = std::array::from_fn(|_| 4 + random.below(86));
    Scene::drawn(96, 96, |x, y| {
        let is_road = |(line, first): (u32, u32)| (first..first + 3).contains(&line);
        let point = Vec2::int(x as i32, y as i32);
        let mut blots = rocks.iter().chain(&swamps);
        match [x, y, x, y].into_iter().zip(lanes).any(is_road) {
            true => '=',
            false => blots
                .find(|it| point.is_within(it.2, it.1))
                .map_or('.', |it| it.0),
        }
    })
}

/// The milliseconds to each tile at a speed of 6, by the eight moves of the grid.
pub fn quickest(map: &Map, start: Tile) -> BTreeMap<Tile, i32> {
    let slowness = |(x, y): Tile| {
        let terrain = &map.terrains()[usize::from(map.tile(x as u32, y as u32)?.0)];
        Some((Fx::int(1000) / *terrain.speed.get("land")? / 6).floor())
    };
    let mut times = BTreeMap::new();
    let mut queue = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((time, (x, y)))) = queue.pop() {
        if times.contains_key(&(x, y)) {
            continue;
        }
        times.insert((x, y), time);
        for (u, v) in (0..9).map(|it| (x + it % 3 - 1, y + it / 3 - 1)) {
            if let [Some(a), Some(b), Some(_), Some(_)] =
                [(x, y), (u, v), (u, y), (x, v)].map(slowness)
            {
                let length = if u != x && v != y { 1414 } else { 1000 };
                queue.push(Reverse((time + (a + b) * length / 2000, (u, v))));
            }
        }
    }
    times
}

/// A start, a goal far from it, and the milliseconds of the quickest way on the grid.
pub fn journey(scene: &Scene, seed: u64) -> (Vec2, Vec2, i32) {
    let map = &scene.setup.map;
    let mut random = Random::new(seed, Tick(0), Entity::NONE, "journey");
    let mut tiles = std::iter::repeat_with(|| (random.below(96) as i32, random.below(96) as i32));
    let start = tiles
        .find(|&it| map.terrain_at(centre(it)) == terrain('='))
        .unwrap();
    let times = quickest(map, start);
    let is_far = |it: &Tile| !centre(*it).is_within(Fx::int(40), centre(start));
    let goal = tiles
        .find(|it| times.contains_key(it) && is_far(it))
        .unwrap();
    (centre(start), centre(goal), times[&goal])
}

#[test]
fn among_roads_and_swamps_a_unit_takes_about_the_quickest_time() {
    for seed in 0..60 {
        let mut scene = landscape(seed);
        let (from, to, best) = journey(&scene, seed);
        scene.spawn(1, from, Some(to));
        let mut rig = Rig::new(&scene);
        let took = rig.trail(0).len() as i32 * 1000 / 30;
        assert!(
            rig.at(0).is_within(cents(50), to),
            "seed {seed}: {:?} for {to}",
            rig.body(0)
        );
        let allowed = best * 85 / 100..=best * 110 / 100 + 700;
        assert!(allowed.contains(&took), "seed {seed}: {took} ms for {best}");
    }
}

#[test]
fn a_unit_on_a_road_turns_into_a_lane_that_is_one_tile_wide() {
    let mut scene = landscape(351);
    let (from, to, best) = journey(&scene, 351);
    scene.spawn(1, from, Some(to));
    let took = Rig::new(&scene).trail(0).len() as i32 * 1000 / 30;
    assert!(took <= best * 5 / 4, "{took} ms for {best}");
}

#[test]
fn a_terrain_multiplies_the_speed_of_its_class_alone() {
    let walked = |letter, class: &str| {
        let mut scene = Scene::drawn(100, 8, |_, _| letter);
        scene.kind("walker").moves = class.into();
        scene.spawn(1, Vec2::int(4, 4), Some(Vec2::int(99, 4)));
        let mut rig = Rig::new(&scene);
        rig.run(60);
        let from = rig.at(0);
        rig.run(60);
        (rig.at(0).distance(from) + cents(50)).floor()
    };
    assert_eq!(walked('.', "land"), 12);
    assert_eq!(walked('=', "land"), 18);
    assert_eq!(walked('%', "land"), 3);
    assert_eq!(walked('%', "hover"), 12);
}

#[test]
fn a_road_beside_a_clear_line_is_taken() {
    let mut scene = Scene::drawn(
        120,
        32,
        |_, y| if (15..18).contains(&y) { '=' } else { '.' },
    );
    scene.spawn(1, Vec2::int(5, 10), Some(Vec2::int(115, 10)));
    let trail = Rig::new(&scene).trail(0);
    assert!(trail.len() < 110 * 5 * 8 / 10, "{} ticks", trail.len());
}

#[test]
fn a_group_rests_as_a_blob_where_terrains_meet() {
    let mut scene = Scene::drawn(96, 64, |x, y| match (x, y) {
        (66..74, 28..36) => '%',
        (_, 38..41) => '=',
        _ => '.',
    });
    let goal = Vec2::int(70, 32);
    scene.spawn(300, Vec2::int(20, 32), Some(goal));
    let mut rig = Rig::new(&scene);
    assert!(rig.trail(0).len() < 30 * 30);
    for body in rig.world.bodies() {
        assert!(body.position().is_within(Fx::int(14), goal), "{body:?}");
        assert_eq!(body.march_end(), Some(MarchEnd::Arrived));
    }
}

/// A river that ends short of the top edge, and bends east.
fn river() -> Scene {
    Scene::drawn(96, 64, |x, y| match (x, y) {
        (20..28, 8..56) | (20..90, 48..56) => '~',
        _ => '.',
    })
}

#[test]
fn each_class_keeps_to_its_own_terrains() {
    let mut scene = river();
    scene.spawn(40, Vec2::int(10, 30), Some(Vec2::int(44, 30)));
    scene.kind("ship").moves = "boat".into();
    // They are spawned on land, and so start on the water that is nearest.
    scene.spawn(20, Vec2::int(15, 14), Some(Vec2::int(82, 52)));
    scene.kind("hovercraft").moves = "hover".into();
    scene.spawn(1, Vec2::int(10, 44), Some(Vec2::int(40, 44)));
    let mut rig = Rig::new(&scene);
    let mut has_hovered = false;
    for _ in 0..30 * 30 {
        rig.run(1);
        for body in rig.world.bodies() {
            let is_afloat = scene.setup.map.terrain_at(body.position()) == TerrainId::WATER;
            match body.kind().0 {
                2 => has_hovered |= is_afloat,
                kind => assert_eq!(is_afloat, kind == 1, "{body:?}"),
            }
        }
    }
    assert!(has_hovered);
    let ends = Vec::from_iter(rig.world.bodies().map(Body::march_end));
    assert_eq!(ends, [Some(MarchEnd::Arrived); 61]);
}

/// A plateau in the east, with a ramp at the bottom of its west side.
pub fn plateau() -> Scene {
    Scene::drawn(64, 48, |x, y| match (x, y) {
        (30.., _) => '^',
        (28.., 40..44) => '/',
        _ => '.',
    })
}

#[test]
fn a_plateau_is_reached_by_its_ramp_alone() {
    let mut scene = plateau();
    scene.spawn(1, Vec2::int(25, 5), Some(Vec2::int(35, 5)));
    let mut rig = Rig::new(&scene);
    let trail = rig.trail(0);
    let climbed = trail.iter().find(|at| at.x >= Fx::int(30)).unwrap();
    assert!((40..44).contains(&climbed.y.floor()), "{climbed}");
    assert_eq!(rig.at(0), Vec2::int(35, 5));
}

#[test]
fn a_rock_on_a_plateau_has_no_cliffs_around_it() {
    let mut map = plateau().setup.map;
    map.block(40, 10);
    assert!(map.is_blocked(30, 10) && !map.is_blocked(39, 10) && !map.is_blocked(29, 10));
}

#[test]
fn a_bridge_opens_a_way_and_a_restored_world_has_it() {
    let mut scene = Scene::drawn(64, 32, |x, _| if (30..34).contains(&x) { '~' } else { '.' });
    let goal = Vec2::int(50, 16);
    scene.spawn(1, Vec2::int(10, 16), Some(goal));
    let mut rig = Rig::new(&scene);
    rig.trail(0);
    assert_eq!(rig.body(0).march_end(), Some(MarchEnd::OutOfReach));
    let bridge = Rect::between(Vec2::int(30, 20), Vec2::int(34, 23));
    rig.give(move |commands| commands.fill_terrain(bridge, terrain('=')));
    rig.restore();
    let changes = rig.world.view().terrain().changes_since(&scene.setup.map);
    assert_eq!(changes.iter().flat_map(|run| run.tiles()).count(), 12);
    rig.give(move |commands| commands.move_to(unit(0), goal));
    rig.trail(0);
    assert_eq!(rig.at(0), goal);
    assert_eq!(rig.world.setup().map, scene.setup.map);
}

#[test]
fn a_flood_moves_those_at_its_edge_and_strands_the_others() {
    let mut scene = Scene::drawn(32, 32, |_, _| '.');
    scene.spawn(1, centre((10, 15)), None);
    scene.spawn(1, centre((15, 15)), None);
    let mut rig = Rig::new(&scene);
    let lake = Rect::between(Vec2::int(10, 10), Vec2::int(20, 20));
    rig.give(move |commands| commands.fill_terrain(lake, TerrainId::WATER));
    rig.restore();
    rig.give(|commands| commands.move_to(unit(1), Vec2::int(2, 2)));
    rig.trail(1);
    assert_eq!([rig.at(0), rig.at(1)], [centre((9, 15)), centre((15, 15))]);
    let are_stranded = [0, 1].map(|it| rig.world.view().is_stranded(rig.body(it)));
    assert_eq!(are_stranded, [false, true]);
    assert_eq!(rig.body(1).march_end(), Some(MarchEnd::OutOfReach));
}

#[test]
fn a_flood_lifts_nobody_up_a_cliff_and_a_rock_on_a_plateau_strands_nobody() {
    let mut scene = plateau();
    scene.spawn(1, centre((29, 10)), None);
    scene.spawn(1, centre((40, 10)), None);
    let mut rig = Rig::new(&scene);
    rig.give(|commands| {
        commands.fill_terrain(
            Rect::between(Vec2::ZERO, Vec2::int(30, 30)),
            TerrainId::WATER,
        );
        commands.set_terrain(centre((40, 10)), TerrainId::ROCK);
        commands.impulse(unit(0), Vec2::int(60, 0));
    });
    rig.run(30);
    let are_stranded = [0, 1].map(|it| rig.world.view().is_stranded(rig.body(it)));
    assert_eq!(are_stranded, [true, false]);
}

#[test]
fn a_far_bridge_moves_the_end_of_a_route_to_a_building_across_the_river() {
    let mut scene = Scene::drawn(
        64,
        400,
        |x, _| if (30..34).contains(&x) { '~' } else { '.' },
    );
    let goal = Vec2::int(50, 16);
    scene.obstacle(goal, Fx::int(2));
    scene.spawn(1, Vec2::int(4, 16), Some(goal));
    let mut rig = Rig::of(&scene, Scene::game().without_fog());
    rig.run(30);
    let bridge = Rect::between(Vec2::int(30, 280), Vec2::int(34, 283));
    rig.give(move |commands| commands.fill_terrain(bridge, terrain('=')));
    rig.trail(1);
    assert!(rig.at(1).is_within(Fx::int(4), goal), "{}", rig.at(1));
}

#[test]
fn a_boat_that_is_spawned_far_inland_is_an_error() {
    let mut scene = Scene::drawn(200, 8, |x, _| if x < 4 { '~' } else { '.' });
    scene.kind("boat").moves = "boat".into();
    let mut rig = Rig::new(&scene);
    let errors = rig.attempt(|commands| {
        for x in [20, 190] {
            commands.spawn((Unit::new(KindId(1), PlayerId(0), Vec2::int(x, 4)),));
        }
    });
    assert_eq!(errors, [CommandError::NoGround(unit(1))]);
}

#[test]
fn a_terrain_that_the_map_lacks_is_an_error_and_a_tile_off_it_is_passed_over() {
    let mut rig = Rig::new(&Scene::new(8, 8, |_, _| false));
    let errors = rig.attempt(|commands| {
        commands.set_terrain(Vec2::int(1, 1), TerrainId(3));
        commands.set_terrain(Vec2::int(-1, 9), TerrainId::ROCK);
        commands.fill_terrain(Rect::around(Vec2::int(8, 8), Fx::ONE), TerrainId::ROCK);
    });
    assert_eq!(errors, [CommandError::BadTerrain(TerrainId(3))]);
    let changes = rig
        .world
        .view()
        .terrain()
        .changes_since(&rig.world.setup().map);
    assert_eq!(
        Vec::from_iter(changes.iter().flat_map(|run| run.tiles())),
        [(7, 7)]
    );
}

#[test]
fn a_unit_that_is_placed_in_a_wall_stays_on_its_own_side() {
    let mut scene = Scene::new(40, 20, |x, _| (15..21).contains(&x));
    scene.spawn(1, Vec2::int(5, 10), None);
    scene.spawn(1, Vec2::int(35, 4), None);
    let mut rig = Rig::new(&scene);
    rig.give(|commands| {
        commands.place(unit(0), Vec2::new(cents(2090), Fx::int(10)));
        commands.place(unit(1), Vec2::new(cents(1510), Fx::int(4)));
    });
    assert_eq!([rig.at(0), rig.at(1)], [centre((14, 10)), centre((21, 4))]);
}

#[test]
fn a_unit_that_is_placed_along_a_slanted_wall_does_not_cross_it() {
    let mut scene = Scene::new(20, 20, |x, y| x == y);
    scene.spawn(1, centre((2, 3)), None);
    let mut rig = Rig::new(&scene);
    rig.give(|commands| commands.place(unit(0), Vec2::new(cents(1090), cents(1010))));
    assert!(rig.at(0).x < rig.at(0).y, "{}", rig.at(0));
}

#[test]
fn a_long_search_outlasts_changes_that_it_has_not_come_to() {
    // The goal is so far that its search takes several ticks, and never reaches the bottom right.
    let mut scene = Scene::new(4096, 4096, |x, y| {
        x == 20 && y < 40 || x % 16 == 8 && y % 16 == 8 && y > 64
    });
    scene.spawn(1, Vec2::int(10, 10), Some(Vec2::int(2000, 10)));
    let mut rig = Rig::of(&scene, Scene::game().without_fog());
    for tick in 0..400 {
        let terrain = [TerrainId::ROCK, TerrainId::GROUND][tick % 2];
        rig.give(move |commands| commands.set_terrain(Vec2::int(4000, 4000), terrain));
    }
    assert!(rig.at(0).x > Fx::int(30), "{}", rig.at(0));
}

#[test]
fn bad_terrains_and_classes_are_refused_by_name() {
    let with = |terrain: Terrain| {
        let terrains = [Terrain::built_in(), vec![terrain]].concat();
        Map::of_terrains(8, 8, Fx::ONE, terrains)
            .unwrap_err()
            .to_string()
    };
    assert!(with(Terrain::new("rock")).contains("two terrains are named \"rock\""));
    assert!(with(Terrain::new("ice").with_speed("land", Fx::ZERO)).contains("\"land\" on \"ice\""));
    let mut scene = river();
    scene.kind("mole").moves = "dig".into();
    let error = scene.setup.check(&scene.game).unwrap_err().to_string();
    assert!(
        error.contains("\"dig\"") && error.contains("land, boat, hover"),
        "{error}"
    );
}

proptest! {
    #[test]
    fn a_map_is_the_same_however_it_was_made(
        width in 1..80_u32,
        height in 1..80_u32,
        edits in prop::collection::vec((0..80_u32, 0..80_u32, 0..LETTERS.len() as u8), 0..3000),
    ) {
        let open = || Map::of_terrains(width, height, Fx::ONE, terrains()).unwrap();
        let mut edited = open();
        edits.iter().for_each(|&(x, y, terrain)| edited.set(x, y, TerrainId(terrain)));
        let mut filled = open();
        filled.fill(|x, y| edited.tile(x, y).unwrap());
        let mut patched = open();
        for run in edited.changes_since(&open()) {
            run.tiles().for_each(|(x, y)| patched.set(x, y, run.terrain));
        }
        let decoded: Map = decode(&encode(&edited)).unwrap();
        let hover = edited.class_named("hover").unwrap();
        for other in [filled, patched, decoded] {
            prop_assert_eq!(encode(&other), encode(&edited));
            for (x, y) in (0..width * height).map(|it| (it % width, it / width)) {
                for class in [MovementClass::LAND, hover] {
                    let [own, others] = [&edited, &other].map(|it| it.walls(class).is_blocked(x, y));
                    prop_assert_eq!(own, others);
                }
            }
        }
    }
}
