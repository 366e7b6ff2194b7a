//! How a world is computed never shows in its hash.

use std::collections::BTreeSet;

use phalanx_sim::*;

use crate::support::{Go, Scene, runtime};

fn armies() -> Scene {
    let mut scene = Scene::new(200, 140, |x, y| x == 100 && y % 40 > 8);
    let west = Vec2::int(70, 60);
    let east = Vec2::int(130, 70);
    scene.spawn(500, west, Some(east)).spread = Some(Fx::int(25));
    scene.spawn(500, east, None).player = PlayerId(1);
    scene
}

#[test]
fn threads_kernel_and_tuning_never_change_a_hash() {
    let hashes = |runtime: &Runtime| -> Vec<StateHash> {
        let mut world = armies().world_on(runtime);
        (0..450)
            .map(|_| (world.step(&[]), world.hash()).1)
            .collect()
    };
    let expected = hashes(&Runtime::default());
    assert_eq!(expected.iter().collect::<BTreeSet<_>>().len(), 450);
    let settings = [
        [("index.staggered", "true"), ("index.update", "rebuild")],
        [("index.staggered", "true"), ("index.update", "incremental")],
        [("index.headroom", "0"), ("index.cell_ratio", "2")],
        [("sleep", "false"), ("index.threshold", "0")],
    ];
    let kernels: Vec<Kernel> = Kernel::available().collect();
    for (number, settings) in settings.iter().enumerate() {
        let runtime = runtime(1 + 2 * number, kernels[number % kernels.len()], settings);
        assert!(hashes(&runtime) == expected, "{settings:?}");
    }
}

#[test]
fn an_order_that_does_not_apply_leaves_no_trace() {
    let mut world = armies().world();
    let mut untouched = armies().world();
    let theirs = world
        .bodies()
        .filter(|body| body.player() == PlayerId(1))
        .map(|body| body.entity());
    let order = world.game().order(theirs, &Go(Vec2::int(5, 5)));
    let from = |player, bytes| Input::Order {
        player: PlayerId(player),
        bytes,
    };
    world.step(&[
        from(0, &order),
        from(7, &order),
        from(1, &order[..order.len() - 1]),
        from(1, &[9, 0]),
    ]);
    untouched.step(&[]);
    assert_eq!(world.hash(), untouched.hash());
    use OrderError::{Malformed, NoSuchPlayer, NoUnits, Unknown};
    assert!(matches!(
        world.outcomes(),
        [
            Err(NoUnits),
            Err(NoSuchPlayer(_)),
            Err(Malformed(_)),
            Err(Unknown(9))
        ]
    ));

    world.step(&[from(1, &order)]);
    untouched.step(&[]);
    assert_eq!(world.outcomes(), [Ok(())]);
    assert_ne!(world.hash(), untouched.hash());
}

#[test]
fn corrupting_a_world_changes_its_hash_at_once() {
    let mut world = armies().world();
    let before = (world.hash(), world.dump().next().unwrap());
    world.corrupt().unwrap();
    let changed = before.1.diff(&world.dump().next().unwrap());
    assert_ne!(world.hash(), before.0);
    assert_eq!(
        changed
            .iter()
            .map(|change| &change.field)
            .collect::<Vec<_>>(),
        ["x"]
    );
}

#[test]
fn many_marches_at_once_give_each_unit_its_last_goal_however_bodies_are_stored() {
    fn goal(unit: Entity, tick: u32) -> Vec2 {
        Vec2::int((unit.id() % 97) as i32 * 3, tick as i32 * 7 % 300)
    }
    fn redirect(context: &Context<'_>, commands: &mut Commands<'_>) {
        for tick in [99, context.tick().0] {
            context
                .bodies()
                .for_each(|body| commands.move_to(body.entity(), goal(body.entity(), tick)));
        }
    }
    let mut scene = Scene::new(300, 300, |_, _| false);
    scene.spawn(1500, Vec2::int(150, 150), None).spread = Some(Fx::int(140));
    scene.game = Scene::game()
        .system(System::new("redirect", Phase::Cleanup, redirect))
        .build()
        .unwrap();
    let mut world = scene.world();
    let mut twin = scene.world();
    for tick in 0..6 {
        world.step(&[]);
        twin.step(&[]);
        assert_eq!(world.hash(), twin.hash());
        let view = world.view();
        for body in world.bodies() {
            assert_eq!(
                view.destination(body.entity()),
                Some(goal(body.entity(), tick))
            );
            let tag = view.tag(body.entity()).unwrap();
            assert_eq!(
                (tag.kind, tag.player, tag.active),
                (body.kind(), body.player(), true)
            );
        }
        let other = runtime(1, Kernel::Auto, &[("index.cell_ratio", "4")]);
        twin = World::restore(
            &scene.game,
            world.setup().clone(),
            &other,
            &twin.snapshot().encode(),
        )
        .unwrap();
    }
}
