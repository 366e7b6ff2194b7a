//! How a world is computed never shows in its hash.

use std::collections::BTreeSet;

use phalanx_sim::setup::Domain;
use phalanx_sim::*;

use crate::support::{Go, LETTERS, Scene, runtime, transform};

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

#[derive(Clone, Default, State)]
struct Answers(Vec<(Option<Fx>, bool)>);

/// Patches of every terrain, with units of every sort that are changed at random, and asked about.
fn upheaval(seed: u64) -> Scene {
    let patch = |x: u32, y: u32| (x / 9 * 7 + y / 11 * 13 + seed as u32) as usize % 19;
    let mut scene = Scene::drawn(140, 100, |x, y| {
        LETTERS.chars().nth(patch(x, y)).unwrap_or('.')
    });
    let ask = |context: &Context<'_>, _: &mut Commands<'_>| {
        let answer = |body: &Body| {
            let time = context.path(body.entity()).time_to(Vec2::int(70, 50));
            (time.ok(), context.sees(PlayerId(0), body))
        };
        let some = context
            .bodies()
            .skip(context.tick().0 as usize % 40)
            .step_by(40);
        context.resource_mut::<Answers>().0 = some.map(answer).collect();
    };
    scene.game = Scene::game()
        .resource::<Answers>("answers")
        .system(System::new("ask", Phase::Early, ask).writes::<Answers>())
        .system(System::new("transform", Phase::Late, transform))
        .build()
        .unwrap();
    scene.setup.seed = seed;
    for sort in 0..6 {
        let kind = scene.kind(&format!("sort {sort}"));
        match sort {
            0 => kind.moves = "hover".into(),
            1 => kind.turn_rate = Some(Fx::int(90)),
            2 => kind.acceleration = Some(Fx::int(4)),
            3 => kind.domain = Domain::Air,
            _ => kind.domain = Domain::Static,
        }
        kind.gate = sort == 5;
        for player in 0..2 {
            let goal = (sort < 4).then_some(Vec2::int(130 - 120 * player, 50));
            let spawn = scene.spawn(6, Vec2::int(30 + 80 * player, 50), goal);
            spawn.player = PlayerId(player as u16);
            spawn.spread = Some(Fx::int(30));
        }
    }
    scene
}

#[test]
fn snapshots_sleep_and_threads_never_show_while_ground_and_units_change() {
    for seed in 0..8 {
        let scene = upheaval(seed);
        let other = runtime(3, Kernel::Portable, &[("sleep", "false")]);
        let mut world = scene.world();
        let mut twin = scene.world_on(&other);
        for tick in 0..500 {
            world.step(&[]);
            twin.step(&[]);
            assert!(
                world.hash() == twin.hash(),
                "seed {seed}, tick {tick}: {:?}",
                world.diff(&twin, 3)
            );
            if tick % 7 == 0 {
                let bytes = twin.snapshot().encode();
                twin = World::restore(&scene.game, twin.setup().clone(), &other, &bytes).unwrap();
            }
        }
    }
}
