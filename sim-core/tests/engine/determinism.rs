//! How a world is computed never shows in its hash.

use std::collections::BTreeSet;

use phalanx_sim::{Fx, Input, Kernel, OrderError, PlayerId, Runtime, StateHash, Vec2};

use crate::support::{Go, Scene, runtime};

fn armies() -> Scene {
    let mut scene = Scene::new(200, 140, |x, y| x == 100 && y % 40 > 8);
    let (west, east) = (Vec2::int(70, 60), Vec2::int(130, 70));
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
    let (mut world, mut untouched) = (armies().world(), armies().world());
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
fn the_drill_changes_the_hash_at_once() {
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
