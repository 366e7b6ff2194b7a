//! The standard game's orders.

use phalanx_game::{Health, Move, Stop, standard};
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::{Body, Fx, Input, KindId, Order, PlayerId, Runtime, Vec2, World};

fn scout() -> World {
    let mut setup = Setup::new(Map::open(100, 100, Fx::ONE).unwrap());
    setup
        .kinds
        .push(Kind::new("scout", Fx::ratio(1, 2), Fx::int(6)));
    setup.spawns.push(Spawn {
        player: PlayerId(0),
        kind: KindId(0),
        count: 1,
        at: Vec2::int(10, 10),
        spread: None,
    });
    World::new(&standard(), setup.into(), &Runtime::default()).unwrap()
}

/// Gives an order, lets a second pass, and returns the unit.
fn after(world: &mut World, order: &impl Order) -> Body {
    let bytes = world.game().order(world.bodies().map(Body::entity), order);
    world.step(&[Input::Order {
        player: PlayerId(0),
        bytes: &bytes,
    }]);
    (1..30).for_each(|_| world.step(&[]));
    *world.bodies().next().unwrap()
}

#[test]
fn stop_halts_a_march_on_the_spot() {
    let mut world = scout();
    let marching = after(
        &mut world,
        &Move {
            to: Vec2::int(90, 10),
        },
    );
    assert!(marching.is_marching() && marching.position().x > Fx::int(15));
    let stopped = after(&mut world, &Stop);
    assert_eq!(
        (stopped.is_marching(), stopped.position()),
        (false, marching.position())
    );
    // Restoring refuses a goal that no unit has.
    let bytes = world.snapshot().encode();
    World::restore(
        world.game(),
        world.setup().clone(),
        &Runtime::default(),
        &bytes,
    )
    .unwrap();
}

#[test]
fn a_move_off_the_map_is_refused() {
    let mut world = scout();
    let unit = after(
        &mut world,
        &Move {
            to: Vec2::int(101, 10),
        },
    );
    assert_eq!(unit.position(), Vec2::int(10, 10));
    assert_eq!(
        world.view().read::<Health>().get(unit.entity()),
        Some(&Health(100))
    );
}
