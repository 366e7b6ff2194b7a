//! The standard game's orders.

use phalanx_game::{Health, Hold, Move, Stop, standard};
use phalanx_sim::setup::{Kind, Map, ScriptedOrder, Setup, Spawn};
use phalanx_sim::{Body, Fx, Input, KindId, Order, PlayerId, Runtime, Tick, Vec2, World};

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

#[test]
fn a_crowd_shoves_a_unit_that_has_stopped_and_flows_around_one_on_hold() {
    let (game, post, goal) = (standard(), Vec2::int(40, 10), Vec2::int(80, 10));
    for (action, stays) in [(game.action(&Stop), false), (game.action(&Hold), true)] {
        let mut setup = Setup::clone(scout().setup());
        setup.spawns.push(Spawn {
            count: 100,
            ..setup.spawns[0]
        });
        setup.spawns[0].at = post;
        for (spawn, action) in [(0, action), (1, game.action(&Move { to: goal }))] {
            setup.orders.push(ScriptedOrder {
                tick: Tick(0),
                spawns: vec![spawn],
                action,
            });
        }
        let mut world = World::new(&game, setup.into(), &Runtime::default()).unwrap();
        (0..750).for_each(|_| world.step(&[]));
        assert_eq!(world.bodies().next().unwrap().position() == post, stays);
        assert!(
            world
                .bodies()
                .skip(1)
                .all(|body| body.position().is_within(Fx::int(10), goal))
        );
    }
}
