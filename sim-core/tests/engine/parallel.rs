//! Systems and their chunks run at once, and it never shows.

use std::sync::{Condvar, Mutex, mpsc};
use std::time::Duration;

use phalanx_sim::*;

use crate::support::{Scene, runtime};

#[derive(Clone, Copy, Debug, PartialEq, State)]
struct Cell {
    age: u32,
    child: Option<Entity>,
}

#[derive(Clone, Copy, Debug, PartialEq, State)]
struct Parent(Entity);

#[derive(Clone, Copy, Debug, PartialEq, State)]
struct Born(Entity);

fn divide(context: &Context<'_>, commands: &mut Commands<'_>) {
    let before = commands.spawn(());
    commands.for_each_mut(&mut context.write::<Cell>(), |commands, entity, cell| {
        cell.age += 1;
        if context.random(entity, "divide").below(4) == 0 {
            let child = commands.spawn((
                Cell {
                    age: 0,
                    child: None,
                },
                Parent(entity),
            ));
            // Even what a provisional id happens to be is the same on any runtime.
            cell.age += context.random(child, "luck").below(2);
            cell.child = Some(child);
            commands.emit(Born(child));
        }
    });
    commands.despawn(before);
}

fn age(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each(&context.read::<Cell>(), |commands, entity, cell| {
        if cell.age > 5 {
            commands.despawn(entity);
        }
    });
}

fn litter(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each_body(context, |commands, body| {
        if context.random(body.entity(), "litter").below(40) == 0 {
            commands.spawn((Cell {
                age: 0,
                child: None,
            },));
        }
    });
}

fn colony(phase: Phase) -> Scene {
    let mut scene = Scene::new(100, 100, |_, _| false);
    scene.spawn(3000, Vec2::int(50, 50), None);
    scene.setup.max_entities = 4500;
    let game = Scene::game()
        .component::<Cell>("cell")
        .component::<Parent>("parent")
        .event::<Born>("born");
    let game = game
        .system(System::new("divide", phase, divide).writes::<Cell>())
        .system(System::new("litter", phase, litter));
    scene.game = game
        .system(System::new("age", Phase::Cleanup, age).reads::<Cell>())
        .build()
        .unwrap();
    scene
}

#[test]
fn parallel_producers_get_the_same_ids_and_events_on_any_thread_count() {
    for scene in [Phase::Late, Phase::Script].map(colony) {
        let mut worlds =
            [1, 2, 7].map(|threads| scene.world_on(&runtime(threads, Kernel::Auto, &[])));
        for tick in 0..40 {
            if tick == 25 {
                let bytes = worlds[2].snapshot().encode();
                worlds[2] = World::restore(
                    &scene.game,
                    worlds[0].setup().clone(),
                    &Runtime::default(),
                    &bytes,
                )
                .unwrap();
            }
            worlds.iter_mut().for_each(|world| world.step(&[]));
            let [a, b, c] = worlds.each_ref().map(|world| {
                (
                    world.hash(),
                    world.view().events::<Born>(),
                    world.command_errors(),
                )
            });
            assert!(a == b && a == c, "tick {tick}");
        }
        assert!(
            worlds[0]
                .command_errors()
                .contains(&CommandError::Full(4500))
        );
    }
}

#[test]
fn a_chunks_spawns_are_linked_and_come_in_the_order_of_their_producers() {
    let mut world = colony(Phase::Late).world_on(&runtime(3, Kernel::Auto, &[]));
    (0..4).for_each(|_| world.step(&[]));
    let view = world.view();
    let cells = view.read::<Cell>();
    let parents = view.read::<Parent>();
    let born: Vec<_> = view
        .events::<Born>()
        .iter()
        .map(|born| (parents.get(born.0).unwrap().0, born.0))
        .collect();
    assert!(born.len() > 30 && born.is_sorted_by_key(|(parent, _)| parent.id() as u32));
    let linked = born
        .iter()
        .filter_map(|&(parent, child)| Some(cells.get(parent)?.child == Some(child)));
    assert!(linked.clone().count() > 30);
    assert_eq!(linked.filter(|is_linked| !is_linked).count(), 0);
}

#[test]
fn systems_that_share_nothing_run_at_once_and_others_in_order() {
    static INSIDE: (Mutex<u32>, Condvar) = (Mutex::new(0), Condvar::new());
    fn meet(_: &Context<'_>, _: &mut Commands<'_>) {
        let mut inside = INSIDE.0.lock().unwrap();
        *inside += 1;
        INSIDE.1.notify_all();
        let waited = INSIDE
            .1
            .wait_timeout_while(inside, Duration::from_secs(60), |inside| *inside < 2)
            .unwrap();
        assert!(
            !waited.1.timed_out(),
            "the other system never ran beside this one"
        );
    }
    let mut scene = Scene::new(10, 10, |_, _| false);
    let game = Scene::game().resource::<Tick>("a").resource::<KindId>("b");
    let game = game.system(System::new("a", Phase::Late, meet).writes::<Tick>());
    let game = game.system(System::new("b", Phase::Late, meet).writes::<KindId>());
    let after = |context: &Context<'_>, _: &mut Commands<'_>| {
        context.resource_mut::<Tick>().0 = *INSIDE.0.lock().unwrap()
    };
    scene.game = game
        .system(System::new("after", Phase::Late, after).writes::<Tick>())
        .build()
        .unwrap();
    let mut world = scene.world_on(&runtime(2, Kernel::Auto, &[]));
    world.step(&[]);
    assert_eq!(
        world.dump_rest().last().unwrap().to_string(),
        r#"{"tick":1,"a":2,"b":0}"#
    );
}

#[test]
fn set_up_runs_once_in_a_match_and_tear_down_when_a_world_is_dropped() {
    static LAST: Mutex<Option<mpsc::Sender<usize>>> = Mutex::new(None);
    let (sender, counts) = mpsc::channel();
    *LAST.lock().unwrap() = Some(sender);
    let system = System::new("seed", Phase::Early, |_, _| {})
        .set_up(|_, commands| _ = commands.spawn((Parent(Entity::NONE),)))
        .tear_down(|context| {
            LAST.lock()
                .unwrap()
                .as_ref()
                .unwrap()
                .send(context.read::<Parent>().len())
                .unwrap()
        });
    let mut scene = Scene::new(10, 10, |_, _| false);
    scene.game = Scene::game()
        .component::<Parent>("parent")
        .system(system)
        .build()
        .unwrap();
    let world = scene.world();
    assert_eq!(
        world.dump_rest().next().unwrap().to_string(),
        r#"{"tick":0,"id":0,"parent":4294967295}"#
    );
    let restore = |bytes: &[u8]| {
        World::restore(
            &scene.game,
            world.setup().clone(),
            &Runtime::default(),
            bytes,
        )
    };
    assert!(restore(&[]).is_err() && counts.try_recv().is_err());
    drop(restore(&world.snapshot().encode()));
    assert_eq!(counts.try_iter().collect::<Vec<_>>(), [1]);
}

#[test]
#[should_panic(expected = "inside for_each")]
fn a_chunk_may_not_write_through_the_context_even_on_one_thread() {
    let count = |context: &Context<'_>, commands: &mut Commands<'_>| {
        commands.for_each_body(context, |_, _| context.resource_mut::<Tick>().0 += 1);
    };
    let mut scene = Scene::new(10, 10, |_, _| false);
    scene.spawn(1, Vec2::int(5, 5), None);
    let system = System::new("count", Phase::Late, count).writes::<Tick>();
    scene.game = Scene::game()
        .resource::<Tick>("count")
        .system(system)
        .build()
        .unwrap();
    scene.world().step(&[]);
}

#[test]
fn only_the_components_that_pass_the_test_change_and_the_hash_follows() {
    fn sow(_: &Context<'_>, commands: &mut Commands<'_>) {
        commands.spawn_batch((0..2000).map(|age| (Cell { age, child: None },)));
    }
    fn grow(context: &Context<'_>, commands: &mut Commands<'_>) {
        let is_due = |_, cell: &Cell| cell.age % 700 == context.tick().0;
        commands.for_each_where(&mut context.write::<Cell>(), is_due, |commands, _, cell| {
            cell.child = Some(commands.spawn(()))
        });
    }
    let mut scene = Scene::new(8, 8, |_, _| false);
    let system = System::new("grow", Phase::Late, grow)
        .set_up(sow)
        .writes::<Cell>();
    scene.game = Scene::game()
        .component::<Cell>("cell")
        .system(system)
        .build()
        .unwrap();
    let runtime = runtime(3, Kernel::Auto, &[]);
    let mut world = scene.world_on(&runtime);
    for ticks in 1..5 {
        let before = world.snapshot();
        let bytes = before.encode();
        world.step(&[]);
        let cells = world.view().read::<Cell>();
        let has_child = |cell: &Cell| cell.child.is_some_and(|child| world.view().is_alive(child));
        assert!(
            cells
                .iter()
                .all(|(_, cell)| has_child(cell) == (cell.age % 700 < ticks))
        );
        assert_eq!(before.encode(), bytes);
        // Restoring hashes everything afresh, and compares.
        World::restore(
            &scene.game,
            world.setup().clone(),
            &runtime,
            &world.snapshot().encode(),
        )
        .unwrap();
    }
}

#[test]
fn systems_can_be_put_in_replaced_and_taken_out_by_name() {
    #[derive(Clone, Debug, PartialEq, State)]
    struct Ran(u8);
    fn say<const N: u8>(_: &Context<'_>, commands: &mut Commands<'_>) {
        commands.emit(Ran(N));
    }
    let base = || {
        let game =
            Scene::game()
                .event::<Ran>("ran")
                .system(System::new("a", Phase::Late, say::<1>));
        game.system(System::new("b", Phase::Late, say::<2>))
            .system(System::new("c", Phase::Late, say::<3>))
    };
    let game = base()
        .replace_system(System::new("a", Phase::Late, say::<4>))
        .without_system("b");
    let mut scene = Scene::new(8, 8, |_, _| false);
    scene.game = game
        .system_before("c", System::new("d", Phase::Late, say::<5>))
        .build()
        .unwrap();
    let mut world = scene.world();
    world.step(&[]);
    assert_eq!(world.view().events::<Ran>(), [4, 5, 3].map(Ran));
    let error = base().without_system("e").build().unwrap_err();
    assert_eq!(error.to_string(), "there is no system \"e\"");
}

#[test]
fn a_system_may_fan_out_twice_and_loses_no_command_of_the_second_time() {
    let twice = |context: &Context<'_>, commands: &mut Commands<'_>| {
        for time in 0..2 {
            commands.for_each_body(context, |commands, _| commands.emit(Tick(time)));
        }
    };
    let mut scene = Scene::new(10, 10, |_, _| false);
    scene.spawn(2, Vec2::int(5, 5), None);
    let game = Scene::game().event::<Tick>("time");
    let system = System::new("twice", Phase::Late, twice);
    scene.game = game.system(system).build().unwrap();
    let mut world = scene.world_on(&runtime(2, Kernel::Auto, &[]));
    world.step(&[]);
    assert_eq!(world.view().events::<Tick>(), [0, 0, 1, 1].map(Tick));
}
