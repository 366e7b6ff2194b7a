//! What a team sees over terrain, and what its thin clients are told and remember.

use phalanx_sim::setup::{Domain, TerrainId};
use phalanx_sim::state::Value;
use phalanx_sim::view::{Changes, FACING, SHAPES, SIGHT, Viewer};
use phalanx_sim::*;

use crate::rig::{Rig, unit};
use crate::support::{Scene, cents, terrain};

/// A unit of each player in a row of tiles. The first stands on the second tile, and the other on the last but one.
fn facing_across(tiles: &str, domains: [Domain; 2]) -> Rig {
    let letters = Vec::from_iter(tiles.chars());
    let mut scene = Scene::drawn(letters.len() as u32, 4, |x, _| letters[x as usize]);
    let columns = [1, letters.len() as i32 - 2];
    for (player, (domain, x)) in (0..).zip(domains.into_iter().zip(columns)) {
        scene.kind(&format!("eye {player}")).domain = domain;
        let at = Vec2::int(x, 2) + Vec2::splat(cents(50));
        scene.spawn(1, at, None).player = PlayerId(player);
    }
    Rig::new(&scene)
}

/// Whether each player sees the other's unit. The rules and the views must agree on it.
fn seen(rig: &Rig) -> [bool; 2] {
    [0, 1].map(|player| {
        let sees = rig
            .world
            .view()
            .sees(PlayerId(player), rig.body(1 - u64::from(player)));
        let view = Viewer::new(&rig.world, Some(PlayerId(player))).changes(&rig.world, 9);
        assert_eq!(view.units.len(), 1 + usize::from(sees));
        sees
    })
}

const WALKERS: [Domain; 2] = [Domain::Ground; 2];

#[test]
fn rock_and_forest_hide_and_water_does_not() {
    let across = |tiles| seen(&facing_across(tiles, WALKERS));
    assert_eq!(across("....~~...."), [true; 2]);
    assert_eq!(across("....@....."), [false; 2]);
    assert_eq!(across("....f....."), [false; 2]);
    assert_eq!(across("........ff"), [true; 2], "at the forest's edge");
}

#[test]
fn higher_ground_sees_and_is_not_seen() {
    assert_eq!(seen(&facing_across(".....^^^^^", WALKERS)), [false, true]);
    assert_eq!(seen(&facing_across("^^^^..^^^^", WALKERS)), [true; 2]);
    assert_eq!(seen(&facing_across("....^^....", WALKERS)), [false; 2]);
}

#[test]
fn aircraft_see_and_are_seen_over_all_ground() {
    let rig = facing_across("....@^^^^^", [Domain::Air, Domain::Ground]);
    assert_eq!(seen(&rig), [true; 2]);
}

#[test]
fn no_sight_passes_between_two_walls_that_touch_at_a_corner() {
    let map = Scene::new(8, 8, |x, y| x + y == 7).setup.map;
    for (from, to) in [((2, 2), (6, 6)), ((6, 6), (2, 2)), ((1, 2), (5, 6))] {
        assert!(!map.is_sight_clear(Vec2::int(from.0, from.1), Vec2::int(to.0, to.1)));
    }
}

#[test]
fn shots_cross_water_and_forest_but_no_rock_or_hill() {
    let is_clear = |tiles| {
        let rig = facing_across(tiles, WALKERS);
        rig.world
            .view()
            .terrain()
            .is_shot_clear(rig.at(0), rig.at(1))
    };
    let rows = ["...~f.....", ".....^^^^^", "....@.....", "....^^...."];
    assert_eq!(rows.map(is_clear), [true, true, false, false]);
}

#[test]
fn a_felled_forest_hides_no_more() {
    let mut rig = facing_across("....f.....", WALKERS);
    rig.give(|commands| commands.set_terrain(Vec2::int(4, 2), TerrainId::GROUND));
    assert_eq!(seen(&rig), [true; 2]);
}

#[test]
fn a_unit_can_have_a_sight_of_its_own() {
    let mut rig = facing_across(&".".repeat(60), WALKERS);
    rig.give(|commands| commands.set_sight(unit(0), Some(Fx::int(57))));
    rig.restore();
    assert_eq!(seen(&rig), [true, false]);
    rig.give(|commands| commands.set_sight(unit(0), None));
    assert_eq!(seen(&rig), [false; 2]);
}

#[test]
fn a_game_hides_and_reveals_a_unit_by_its_own_rule() {
    let mut near = facing_across("..........", WALKERS);
    near.give(|commands| commands.set_visibility(unit(1), Visibility::Hidden));
    near.restore();
    assert_eq!(seen(&near), [false, true]);
    assert!(!near.world.view().watches(near.body(0), near.body(1)));
    near.give(|commands| commands.set_visibility_to(unit(1), PlayerId(0), Visibility::Normal));
    assert_eq!(seen(&near), [true; 2]);

    let mut far = facing_across(&"..@..".repeat(40), WALKERS);
    far.give(|commands| commands.set_visibility(unit(1), Visibility::Revealed));
    assert_eq!(seen(&far), [true, false]);
}

#[test]
fn what_a_hollow_shape_sees_does_not_depend_on_the_sight_of_others() {
    let mut scene = Scene::drawn(64, 32, |_, _| '.');
    scene.spawn(1, Vec2::int(10, 16), None);
    scene.spawn(1, Vec2::int(60, 16), None).player = PlayerId(1);
    let mut rig = Rig::new(&scene);
    let post = |y| Shape::Circle {
        offset: Vec2::int(0, y),
        radius: cents(50),
    };
    rig.give(move |commands| commands.add(unit(0), (Collider::of([post(-6), post(6)]),)));
    let points = [2000, 2190].map(|x| Vec2::new(cents(x), Fx::int(16)));
    let sees = |rig: &Rig| points.map(|at| rig.world.view().sees_point(PlayerId(0), at));
    let before = sees(&rig);
    rig.give(|commands| commands.set_sight(unit(1), Some(Fx::int(30))));
    assert_eq!([before, sees(&rig)], [[true, false]; 2]);
}

const OUTPOST: Vec2 = Vec2::int(100, 16);
const HOME: Vec2 = Vec2::int(10, 16);

/// A scout that has been to an enemy's building and is back home, and its client.
fn scouted() -> (Rig, Viewer) {
    let mut scene = Scene::drawn(128, 32, |_, _| '.');
    scene.spawn(1, OUTPOST - Vec2::int(8, 0), None);
    scene.kind("tower").domain = Domain::Static;
    scene.spawn(1, OUTPOST, None).player = PlayerId(1);
    let mut rig = Rig::new(&scene);
    let mut viewer = Viewer::new(&rig.world, Some(PlayerId(0)));
    let first = viewer.changes(&rig.world, 99);
    assert_eq!((first.units.len(), first.remembered.len()), (2, 0));
    rig.give(|commands| commands.place(unit(0), HOME));
    let second = viewer.changes(&rig.world, 99);
    assert_eq!(second.gone.len(), 1);
    assert_eq!(
        Vec::from_iter(second.remembered.iter().map(|it| it.position())),
        [OUTPOST]
    );
    (rig, viewer)
}

/// The owners of the buildings that a player's new client is told to remember.
fn remembered_by(rig: &Rig, player: u16) -> Vec<PlayerId> {
    let changes = Viewer::new(&rig.world, Some(PlayerId(player))).changes(&rig.world, 99);
    changes.remembered.iter().map(|it| it.player).collect()
}

#[test]
fn a_building_that_a_hook_hides_is_unknown_even_if_it_is_neutral() {
    let mut scene = Scene::drawn(128, 32, |_, _| '.');
    scene.spawn(1, HOME, None);
    scene.kind("mine").domain = Domain::Static;
    scene.spawn(1, OUTPOST, None).player = PlayerId::NEUTRAL;
    let game = Scene::game().on_added::<Unit>(|_, commands, unit| {
        commands.set_visibility(unit, Visibility::Hidden);
    });
    let mut rig = Rig::of(&scene, game);
    let mine = Unit::new(KindId(1), PlayerId(1), HOME + Vec2::int(8, 0));
    rig.give(move |commands| _ = commands.spawn((mine,)));
    assert_eq!(remembered_by(&rig, 0), []);

    rig.give(|commands| commands.despawn(unit(2)));
    let was_hidden = |player| rig.world.view().is_hidden_from(PlayerId(player), unit(2));
    assert_eq!([0, 1].map(was_hidden), [true, false]);
}

#[test]
fn a_revealed_building_is_seen_to_fall_and_a_captured_one_is_remembered() {
    let (mut rig, _) = scouted();
    rig.give(|commands| commands.set_visibility(unit(1), Visibility::Revealed));
    rig.give(|commands| commands.despawn(unit(1)));
    assert_eq!(remembered_by(&rig, 0), []);

    let (mut rig, _) = scouted();
    rig.give(|commands| commands.set_owner(unit(1), PlayerId(0)));
    assert_eq!(remembered_by(&rig, 1), [PlayerId(0)]);
}

fn raze_and_rebuild(commands: &mut Commands<'_>) {
    commands.despawn(unit(1));
    commands.spawn((Unit::new(KindId(1), PlayerId(1), Vec2::int(60, 16)),));
    commands.fill_terrain(Rect::around(Vec2::int(80, 16), Fx::int(4)), terrain('%'));
    commands.fill_terrain(Rect::around(Vec2::int(120, 4), Fx::int(2)), terrain('~'));
}

/// The scout's views as it marches back to the outpost, with where it is at each.
fn returning(meanwhile: fn(&mut Commands<'_>)) -> Vec<(Vec2, Changes)> {
    let (mut rig, mut viewer) = scouted();
    rig.give(meanwhile);
    rig.give(|commands| commands.move_to(unit(0), OUTPOST - Vec2::int(8, 0)));
    let views = (0..700).map(|_| {
        rig.run(1);
        (rig.at(0), viewer.changes(&rig.world, 99))
    });
    views.collect()
}

#[test]
fn a_client_is_told_nothing_of_changes_until_its_team_sees_them() {
    let views = returning(|_| {})
        .into_iter()
        .zip(returning(raze_and_rebuild));
    let (at, _) = views
        .map(|(same, changed)| (changed.0, same == changed))
        .find(|it| !it.1)
        .unwrap();
    assert_eq!(at.x.floor(), 60 - 13);
}

#[test]
fn a_client_forgets_a_fallen_building_and_learns_the_tiles_that_it_sees() {
    let views = Vec::from_iter(returning(raze_and_rebuild).into_iter().map(|it| it.1));
    let forgotten = views
        .iter()
        .flat_map(|it| &it.forgotten)
        .map(|it| it.position());
    assert_eq!(Vec::from_iter(forgotten), [OUTPOST]);
    let remembered = views
        .iter()
        .flat_map(|it| &it.remembered)
        .map(|it| it.position());
    assert_eq!(Vec::from_iter(remembered), [Vec2::int(60, 16)]);
    let runs = Vec::from_iter(views.iter().flat_map(|it| &it.tiles));
    assert!(runs.iter().all(|run| run.terrain == terrain('%')));
    assert_eq!(runs.iter().flat_map(|run| run.tiles()).count(), 64);
}

#[test]
fn a_client_that_joins_late_is_told_all_that_its_team_remembers() {
    let (mut rig, _) = scouted();
    rig.give(raze_and_rebuild);
    rig.give(|commands| commands.set_terrain(HOME, terrain('=')));
    rig.run(8);
    rig.restore();
    let view_of = |player| Viewer::new(&rig.world, player).changes(&rig.world, 99);
    let own = view_of(Some(PlayerId(0)));
    assert_eq!(
        Vec::from_iter(own.remembered.iter().map(|it| it.position())),
        [OUTPOST]
    );
    assert_eq!(
        Vec::from_iter(own.tiles.iter().flat_map(|run| run.tiles())),
        [(10, 16)]
    );
    let spectators = view_of(None);
    assert_eq!(spectators.remembered, []);
    assert_eq!(
        spectators.tiles.iter().flat_map(|run| run.tiles()).count(),
        64 + 16 + 1
    );
}

#[test]
fn views_carry_facing_and_shapes_and_a_teams_own_sights() {
    let mut rig = facing_across("..........", WALKERS);
    rig.give(|commands| {
        commands.set_facing(unit(1), Angle::QUARTER);
        commands.set_sight(unit(1), Some(Fx::int(20)));
        let hull = Shape::Rect {
            offset: Vec2::ZERO,
            size: Vec2::int(1, 1),
        };
        commands.add(unit(1), (Collider::of([hull]),));
    });
    let details = |player| {
        Viewer::new(&rig.world, Some(PlayerId(player)))
            .changes(&rig.world, 9)
            .details
    };
    assert_eq!(
        Vec::from_iter(details(0).iter().map(|it| it.0.clone())),
        [FACING, SHAPES]
    );
    assert_eq!(
        Vec::from_iter(details(1).iter().map(|it| it.0.clone())),
        [FACING, SHAPES, SIGHT]
    );
    assert_eq!(details(0)[0].1, Value::Integer(90));
}
