//! Each recipe does what the guide says.

use phalanx::game::Accounts;
use phalanx::prelude::*;

use crate::{catalogue, game};

fn grove_at(tick: u32) -> World {
    let scenario = Scenario::load("grove".as_ref(), &game(), &catalogue()).unwrap();
    let mut world = World::new(&game(), scenario.setup.into(), &Runtime::default()).unwrap();
    for _ in 0..tick {
        world.step(&[]);
        assert_eq!(world.command_errors(), []);
    }
    world
}

fn druid(world: &World) -> &Body {
    world.bodies().next().unwrap()
}

fn woodsman(world: &World) -> &Body {
    world.bodies().last().unwrap()
}

#[test]
fn the_gate_opens_for_the_druid_alone() {
    let world = grove_at(0);
    let reaches = |body: &Body, x| world.view().path(body.entity()).can_reach(Vec2::int(x, 10));
    assert!(reaches(druid(&world), 50));
    let way = world
        .view()
        .path(woodsman(&world).entity())
        .way_to(Vec2::int(10, 10));
    assert!(
        way.unwrap().iter().any(|at| at.y > Fx::int(37)),
        "it has not seen the gate"
    );

    // Without the scenario's orders, no tree is felled.
    let mut setup = (**world.setup()).clone();
    setup.orders.clear();
    let mut world = World::new(&game(), setup.into(), &Runtime::default()).unwrap();
    let order = phalanx::game::orders::Move::to(Vec2::int(10, 40));
    let unit = woodsman(&world).entity();
    let bytes = world.game().order([unit], &order);
    let player = PlayerId(1);
    world.step(&[Input::Order {
        player,
        bytes: &bytes,
    }]);
    (0..600).for_each(|_| world.step(&[]));
    assert_eq!(woodsman(&world).march_end(), Some(MarchEnd::OutOfReach));
}

#[test]
fn the_druid_walks_through_the_tree_that_it_has_felled() {
    assert_eq!(
        druid(&grove_at(119)).position(),
        Vec2::new(Fx::int(38), Fx::ratio(21, 2))
    );
}

#[test]
fn a_slowed_unit_gets_its_speed_back() {
    let speed_at = |tick| {
        let world = grove_at(tick);
        world.view().speed_of(woodsman(&world))
    };
    assert_eq!([120, 121, 211].map(speed_at), [6, 2, 6].map(Fx::int));
}

#[test]
fn a_gust_throws_enemies_back() {
    let [before, after] = [150, 240].map(|tick| woodsman(&grove_at(tick)).position());
    assert_eq!(before.distance(after).floor(), 6);
}

#[test]
fn converted_units_count_for_their_new_owner() {
    let world = grove_at(331);
    let accounts = world.view().resource::<Accounts>();
    assert_eq!(
        [0, 1].map(|player| accounts.of(PlayerId(player)).units),
        [5, 0]
    );
}
