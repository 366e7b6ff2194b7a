//! Ways that differ by owner: gates, layers, and what a team has seen.

use phalanx_sim::setup::{Domain, Filter, Layers, TerrainId};
use phalanx_sim::*;

use crate::rig::{Rig, unit};
use crate::support::Scene;

const GOAL: Vec2 = Vec2::int(88, 12);
const NEAR_DOOR: Vec2 = Vec2::int(64, 12);

/// A wall with a door on the way to the goal, and another far down. The first unit marches there.
fn doors() -> Scene {
    let is_door = |y| (10..14).contains(&y) || (58..62).contains(&y);
    let mut scene = Scene::new(96, 64, |x, y| x == 64 && !is_door(y));
    scene.setup.players = 3;
    scene.spawn(1, Vec2::int(8, 12), Some(GOAL));
    scene
}

/// The second unit seals the near door.
fn sealed_by(player: PlayerId, is_gate: bool) -> Scene {
    let mut scene = doors();
    let kind = scene.kind("building");
    kind.domain = Domain::Static;
    kind.radius = Fx::int(3);
    kind.gate = is_gate;
    scene.spawn(1, NEAR_DOOR, None).player = player;
    scene
}

/// Where the first unit leaves the straight line to the near door, if it does.
#[track_caller]
fn turns_at(rig: &mut Rig) -> Option<i32> {
    let trail = rig.trail(0);
    assert_eq!(rig.at(0), GOAL);
    let turned = trail.iter().find(|at| at.y > Fx::int(15));
    turned.map(|at| at.x.floor())
}

#[test]
fn a_gate_opens_for_its_team_and_is_a_wall_to_the_rest() {
    let through = |owner| {
        let allies = |_: &_| vec![vec![PlayerId(0), PlayerId(2)]];
        let game = Scene::game().teams(allies, |_, _| {});
        turns_at(&mut Rig::of(&sealed_by(PlayerId(owner), true), game)).is_none()
    };
    assert_eq!([0, 1, 2].map(through), [true, false, true]);
}

#[test]
fn a_gate_that_changes_hands_opens_for_its_new_owner() {
    let mut rig = Rig::new(&sealed_by(PlayerId(1), true));
    rig.give(|commands| commands.set_owner(unit(1), PlayerId(0)));
    assert_eq!(turns_at(&mut rig), None);
}

#[test]
fn paths_avoid_a_building_only_for_the_layers_that_it_stops() {
    for (category, is_stopped) in [(1, false), (33, true)] {
        let mut scene = sealed_by(PlayerId(0), false);
        let kinds = &mut scene.setup.kinds;
        kinds[0].layers = Some(Filter {
            category: Layers(category),
            ..Filter::GROUND
        });
        kinds[1].layers = Some(Filter {
            mask: Layers(32),
            ..Filter::BUILDING
        });
        assert_eq!(turns_at(&mut Rig::new(&scene)).is_some(), is_stopped);
    }
}

#[test]
fn a_team_plans_around_a_building_only_once_it_has_seen_it() {
    let turn = |owner, game| turns_at(&mut Rig::of(&sealed_by(owner, false), game)).unwrap();
    assert!((48..58).contains(&turn(PlayerId(1), Scene::game())));
    assert!(turn(PlayerId(0), Scene::game()) < 15);
    assert!(turn(PlayerId::NEUTRAL, Scene::game()) < 15);
    assert!(turn(PlayerId(1), Scene::game().without_fog()) < 15);
}

#[test]
fn a_blind_unit_learns_of_a_hidden_building_by_walking_into_it() {
    let blind = Scene::game().sight(|_, _| Fx::ZERO);
    let mut rig = Rig::of(&sealed_by(PlayerId(1), false), blind);
    rig.give(|commands| commands.set_visibility(unit(1), Visibility::Hidden));
    assert!(turns_at(&mut rig).unwrap() >= 58);
}

#[test]
fn a_unit_in_a_forest_learns_of_the_building_that_it_walks_into() {
    let mut scene = Scene::drawn(96, 64, |_, _| 'f');
    scene.spawn(1, Vec2::int(50, 12), Some(GOAL));
    let kind = scene.kind("hall");
    kind.domain = Domain::Static;
    kind.radius = Fx::int(6);
    scene.spawn(1, NEAR_DOOR, None).player = PlayerId(1);
    let mut rig = Rig::new(&scene);
    rig.trail(0);
    assert_eq!(rig.at(0), GOAL);
}

#[test]
fn a_building_that_falls_out_of_sight_is_avoided_until_its_place_is_seen() {
    let mut rig = Rig::new(&sealed_by(PlayerId::NEUTRAL, false));
    rig.give(|commands| commands.despawn(unit(1)));
    rig.restore();
    assert!(turns_at(&mut rig).unwrap() < 15);
    rig.give(|commands| commands.place(unit(0), Vec2::int(58, 12)));
    rig.run(8);
    rig.give(|commands| {
        commands.place(unit(0), Vec2::int(8, 12));
        commands.move_to(unit(0), GOAL);
    });
    assert_eq!(turns_at(&mut rig), None);
}

#[test]
fn a_door_that_is_walled_up_out_of_sight_is_found_on_the_way() {
    let mut rig = Rig::new(&doors());
    let door = Rect::between(Vec2::int(64, 10), Vec2::int(65, 14));
    rig.give(move |commands| commands.fill_terrain(door, TerrainId::ROCK));
    rig.restore();
    let is_known = |rig: &Rig, player| {
        let known = rig.world.view().terrain_known_to(PlayerId(player));
        !known.is_free(NEAR_DOOR)
    };
    assert!(!is_known(&rig, 0));
    assert!((50..60).contains(&turns_at(&mut rig).unwrap()));
    assert!(is_known(&rig, 0) && !is_known(&rig, 1));
}

#[test]
fn terrain_that_a_game_sets_up_is_known_to_all() {
    let wall_up = System::new("wall up", Phase::Early, |_, _| {}).set_up(|_, commands| {
        let door = Rect::between(Vec2::int(64, 10), Vec2::int(65, 14));
        commands.fill_terrain(door, TerrainId::ROCK);
    });
    let mut rig = Rig::of(&doors(), Scene::game().system(wall_up));
    rig.restore();
    assert!(rig.world.view().first_terrain().is_blocked(64, 12));
    let mut viewer = view::Viewer::new(&rig.world, Some(PlayerId(0)));
    assert_eq!(viewer.changes(&rig.world, 9).tiles, []);
    assert!(turns_at(&mut rig).unwrap() < 15);
}
