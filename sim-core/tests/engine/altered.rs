//! The commands that change one unit, and the kinds that turn and gain speed slowly.

use phalanx_sim::setup::Domain;
use phalanx_sim::*;

use crate::rig::{Rig, unit};
use crate::support::{Scene, cents};

fn degrees(whole: i32) -> Angle {
    Angle::degrees(Fx::int(whole))
}

/// How far the first unit gets in a second, to the nearest world unit.
fn speed(rig: &mut Rig) -> i32 {
    let from = rig.at(0);
    rig.run(30);
    (rig.at(0).distance(from) + cents(50)).floor()
}

fn marching() -> Scene {
    let mut scene = Scene::new(400, 40, |_, _| false);
    scene.spawn(1, Vec2::int(10, 20), Some(Vec2::int(390, 20)));
    scene
}

#[test]
fn a_unit_keeps_a_speed_of_its_own_until_that_is_taken_back() {
    let mut scene = marching();
    scene.setup.kinds[0].top_speed = Some(Fx::int(15));
    let mut rig = Rig::new(&scene);
    for (given, expected) in [(Some(2), 2), (Some(15), 15), (Some(0), 0), (None, 6)] {
        rig.give(move |commands| commands.set_speed(unit(0), given.map(Fx::int)));
        rig.restore();
        rig.run(30);
        assert_eq!(speed(&mut rig), expected);
        assert_eq!(rig.world.view().speed_of(rig.body(0)), Fx::int(expected));
    }
    let errors = rig.attempt(|commands| commands.set_speed(unit(0), Some(Fx::int(16))));
    assert_eq!(errors, [CommandError::BadSpeed(unit(0), Fx::int(16))]);
}

#[test]
fn a_unit_that_is_held_at_no_speed_marches_on_when_it_is_freed() {
    let mut rig = Rig::new(&marching());
    rig.run(30);
    let held_at = rig.at(0);
    rig.give(|commands| commands.set_speed(unit(0), Some(Fx::ZERO)));
    rig.run(60 * 30);
    assert!(rig.at(0).is_within(cents(25), held_at), "it has slid");
    rig.give(|commands| commands.set_speed(unit(0), None));
    rig.run(30);
    assert_eq!(speed(&mut rig), 6);
}

#[test]
fn a_kind_gains_speed_at_its_acceleration() {
    let mut scene = marching();
    scene.setup.kinds[0].acceleration = Some(Fx::int(2));
    let mut rig = Rig::new(&scene);
    assert_eq!([(); 4].map(|()| speed(&mut rig)), [1, 3, 5, 6]);
}

#[test]
fn a_kind_with_a_turn_rate_turns_before_it_sets_off() {
    let mut scene = marching();
    scene.setup.kinds[0].turn_rate = Some(Fx::int(60));
    scene.setup.spawns[0].facing = Some(degrees(170));
    let mut rig = Rig::new(&scene);
    assert_eq!(speed(&mut rig), 0);
    let facing = |rig: &Rig| rig.world.view().facing(unit(0)).unwrap();
    assert!(facing(&rig).apart(degrees(110)).to_degrees() < cents(1));
    rig.run(90);
    assert_eq!(speed(&mut rig), 6);
    assert!(facing(&rig).apart(Angle::ZERO).to_degrees() < Fx::ONE);
}

#[test]
fn slow_turners_arrive_wherever_the_goal_lies() {
    for (rate, goal) in [10, 45, 200]
        .into_iter()
        .flat_map(|rate| (0..12).map(move |it| (rate, it)))
    {
        let mut scene = Scene::new(60, 60, |x, y| x == 36 && y > 20);
        scene.setup.kinds[0].turn_rate = Some(Fx::int(rate));
        scene.setup.kinds[0].acceleration = Some(Fx::int(3));
        let to = Vec2::int(30, 30) + Vec2::int(1 + goal, 0).rotated(degrees(goal * 67));
        scene.spawn(1, Vec2::int(30, 30), Some(to));
        let mut rig = Rig::new(&scene);
        rig.trail(0);
        assert_eq!(
            rig.body(0).march_end(),
            Some(MarchEnd::Arrived),
            "{rate}, {to}"
        );
        assert!(
            rig.at(0).is_within(cents(150), to),
            "{rate}: {} for {to}",
            rig.at(0)
        );
    }
}

#[test]
fn a_slow_turner_reaches_a_point_behind_it_that_is_beside_a_building() {
    let mut scene = Scene::new(40, 40, |_, _| false);
    scene.setup.kinds[0].turn_rate = Some(Fx::int(15));
    scene.obstacle(Vec2::int(20, 20), cents(210));
    let to = Vec2::new(cents(2270), cents(2050));
    scene.spawn(1, to + Vec2::int(2, 0), Some(to));
    let mut rig = Rig::new(&scene);
    rig.trail(1);
    assert_eq!(rig.body(1).march_end(), Some(MarchEnd::Arrived));
}

#[test]
fn a_crowd_of_turners_passes_a_door_and_rests() {
    let mut scene = Scene::new(80, 60, |x, y| x == 40 && !(28..33).contains(&y));
    scene.setup.kinds[0].turn_rate = Some(Fx::int(120));
    scene.spawn(100, Vec2::int(20, 15), Some(Vec2::int(60, 45)));
    let mut world = scene.world();
    crate::measure::settle(&mut world, 45);
    assert!(
        world
            .bodies()
            .all(|it| it.march_end() == Some(MarchEnd::Arrived))
    );
}

#[test]
fn a_unit_at_rest_turns_at_its_rate_and_one_without_a_rate_at_once() {
    let mut scene = Scene::new(200, 40, |_, _| false);
    scene.spawn(1, Vec2::int(10, 20), None);
    scene.kind("tank").turn_rate = Some(Fx::int(90));
    scene.spawn(1, Vec2::int(150, 20), None);
    let mut rig = Rig::new(&scene);
    let facings = |rig: &Rig| [0, 1].map(|it| rig.world.view().facing(unit(it)));
    rig.run(10);
    assert_eq!(facings(&rig), [None, Some(Angle::ZERO)]);
    rig.give(|commands| (0..2).for_each(|it| commands.turn_to(unit(it), degrees(-90))));
    rig.run(14);
    assert_eq!(
        facings(&rig).map(|it| (it.unwrap().to_degrees() + cents(50)).floor()),
        [270, 315]
    );
    rig.run(20);
    assert_eq!(facings(&rig), [Some(degrees(270)); 2]);
}

#[test]
fn an_impulse_carries_a_unit_by_its_mass_and_a_wall_stops_it() {
    let mut scene = Scene::new(100, 40, |x, y| x == 14 && y > 25);
    scene.spawn(1, Vec2::int(10, 5), None);
    scene.spawn(1, Vec2::int(10, 32), None);
    scene.kind("tank").mass = Fx::int(4);
    scene.spawn(1, Vec2::int(10, 15), None);
    let mut rig = Rig::new(&scene);
    rig.give(|commands| {
        commands.hold(unit(0));
        (0..3).for_each(|it| commands.impulse(unit(it), Vec2::int(60, 0)));
    });
    rig.restore();
    rig.run(90);
    let ends = [0, 1, 2].map(|it| (rig.at(it).x * 2 + cents(50)).floor());
    assert_eq!(ends, [2 * 26, 27, 2 * 14]);
    assert!(rig.body(0).is_holding());
}

#[test]
fn no_impulse_takes_a_unit_through_a_building() {
    let mut scene = Scene::new(100, 40, |_, _| false);
    scene.obstacle(Vec2::int(14, 20), Fx::ONE);
    scene.spawn(1, Vec2::int(10, 20), None);
    let mut rig = Rig::new(&scene);
    rig.give(|commands| commands.impulse(unit(1), Vec2::int(30_000, 0)));
    rig.run(90);
    assert!(rig.at(1).x < Fx::int(13), "{}", rig.at(1));
}

#[derive(Clone, Debug, PartialEq, State)]
struct Altered(Entity, [Unit; 2]);

fn telling() -> GameBuilder {
    let game = Scene::game().event::<Altered>("altered");
    game.on_altered(|_, commands, unit, units| commands.emit(Altered(unit, *units)))
}

#[test]
fn a_unit_that_changes_hands_stops_and_is_found_as_its_new_owners() {
    let mut rig = Rig::of(&marching(), telling());
    rig.run(5);
    rig.give(|commands| {
        commands.set_owner(unit(0), PlayerId::NEUTRAL);
        commands.set_owner(unit(0), PlayerId(1));
        let new = commands.spawn((Unit::new(KindId(0), PlayerId(0), Vec2::int(99, 9)),));
        commands.set_owner(new, PlayerId::NEUTRAL);
    });
    let view = rig.world.view();
    let told = view
        .events::<Altered>()
        .iter()
        .map(|it| (it.0, it.1.map(|it| it.player)));
    assert_eq!(
        Vec::from_iter(told),
        [(unit(0), [PlayerId(0), PlayerId(1)])]
    );
    let owners = Players::default().with(PlayerId(1));
    assert!(
        view.query()
            .of(&owners)
            .nearest(Vec2::ZERO, Fx::int(50))
            .is_some()
    );
    assert!(!rig.body(0).is_marching());
    let errors = rig.attempt(|commands| commands.set_owner(unit(0), PlayerId(2)));
    assert_eq!(errors, [CommandError::BadUnit(unit(0))]);
}

#[test]
fn a_unit_that_changes_kind_marches_on_unless_its_domain_changes() {
    let mut scene = marching();
    scene.kind("rider").speed = Fx::int(12);
    scene.kind("tower").domain = Domain::Static;
    scene.kind("ship").moves = "boat".into();
    let mut rig = Rig::new(&scene);
    rig.give(|commands| commands.set_kind(unit(0), KindId(1)));
    rig.run(30);
    assert_eq!(speed(&mut rig), 12);
    let errors = rig.attempt(|commands| commands.set_kind(unit(0), KindId(3)));
    assert_eq!(errors, [CommandError::NoGround(unit(0))]);
    rig.give(|commands| commands.set_kind(unit(0), KindId(2)));
    rig.restore();
    assert_eq!(speed(&mut rig), 0);
}

#[test]
fn a_unit_that_grows_takes_the_door_that_it_fits() {
    let is_door = |y| (9..11).contains(&y) || (40..48).contains(&y);
    let mut scene = Scene::new(64, 64, |x, y| x == 32 && !is_door(y));
    scene.spawn(1, Vec2::int(10, 10), Some(Vec2::int(54, 10)));
    let mut rig = Rig::new(&scene);
    rig.give(|commands| commands.set_radius(unit(0), Fx::int(2)));
    assert!(rig.trail(0).iter().any(|at| at.y > Fx::int(40)));
    assert_eq!(rig.at(0), Vec2::int(54, 10));
}

#[test]
fn a_march_ends_as_arrived_given_up_or_out_of_reach() {
    let end_of = |goal, is_barred: bool| {
        let mut scene = Scene::new(60, 9, |x, y| x == 50 || x == 30 && y != 4);
        scene.spawn(1, Vec2::int(10, 4), Some(goal));
        scene.kind("guard").radius = cents(45);
        scene.spawn(
            is_barred.into(),
            Vec2::int(30, 4) + Vec2::splat(cents(50)),
            None,
        );
        let mut rig = Rig::new(&scene);
        rig.attempt(|commands| commands.hold(unit(1)));
        assert_eq!(rig.body(0).march_end(), None);
        rig.trail(0);
        rig.restore();
        rig.body(0).march_end().unwrap()
    };
    assert_eq!(end_of(Vec2::int(40, 4), false), MarchEnd::Arrived);
    assert_eq!(end_of(Vec2::int(40, 4), true), MarchEnd::GaveUp);
    assert_eq!(end_of(Vec2::int(55, 4), false), MarchEnd::OutOfReach);
}
