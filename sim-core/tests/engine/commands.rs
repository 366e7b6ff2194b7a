//! The deferred command buffer, the phases and the hooks.

use phalanx_sim::*;

use crate::support::{Scene, runtime};

#[derive(Clone, Copy, Debug, PartialEq, State)]
struct Tag(u32);

#[derive(Clone, Copy, Debug, PartialEq, State)]
struct Link(Entity);

#[derive(Clone, Debug, Default, State)]
struct Log(Vec<(String, Entity)>);

type Run = fn(&Context<'_>, &mut Commands<'_>);

fn game(systems: &[(Phase, Run)]) -> GameBuilder {
    let game = Scene::game()
        .component::<Tag>("tag")
        .component::<Link>("link")
        .resource::<Log>("log");
    ["a", "b", "c", "d", "e"]
        .into_iter()
        .zip(systems)
        .fold(game, |game, (name, &(phase, run))| {
            game.system(System::new(name, phase, run).reads::<Tag>().writes::<Log>())
        })
}

fn stepped(game: GameBuilder, ticks: u32) -> World {
    let mut scene = Scene::new(40, 40, |_, _| false);
    scene.game = game.build().unwrap();
    scene.setup.max_entities = 10;
    let mut world = scene.world_on(&runtime(3, Kernel::Auto, &[]));
    (0..ticks).for_each(|_| world.step(&[]));
    world
}

fn note(context: &Context<'_>, what: impl ToString, entity: Entity) {
    context
        .resource_mut::<Log>()
        .0
        .push((what.to_string(), entity));
}

fn log(world: &World) -> (Vec<String>, Vec<Entity>) {
    world.view().resource::<Log>().0.iter().cloned().unzip()
}

#[test]
fn a_spawn_is_pending_until_its_phase_ends() {
    let run: Run = |context, commands| {
        let entity = commands.spawn((Tag(0),));
        assert!(!context.is_alive(entity));
        note(context, context.read::<Tag>().len(), entity);
    };
    let world = stepped(game(&Phase::ALL.map(|phase| (phase, run))), 1);
    let (counts, entities) = log(&world);
    assert_eq!(counts, ["0", "1", "2", "3", "4"]);
    assert_eq!(
        entities
            .iter()
            .map(|entity| entity.id())
            .collect::<Vec<_>>(),
        [0, 1, 2, 3, 4]
    );
}

#[test]
fn a_provisional_id_works_at_once_in_commands_and_components() {
    let run: Run = |context, commands| {
        let leader = commands.spawn((Unit::new(KindId(0), PlayerId(0), Vec2::int(5, 5)),));
        let follower = commands.spawn((Link(leader),));
        commands.add(leader, (Link(follower), Tag(7)));
        commands.move_to(leader, Vec2::int(30, 30));
        note(context, "leader", leader);
    };
    let world = stepped(game(&[(Phase::Late, run)]), 1);
    let view = world.view();
    let leader = log(&world).1[0];
    let links = view.read::<Link>();
    assert_eq!(links.get(links.get(leader).unwrap().0), Some(&Link(leader)));
    assert!(view.body(leader).unwrap().is_marching());
    assert!(
        world
            .dump()
            .next()
            .unwrap()
            .to_string()
            .ends_with(r#""tag":7,"link":1}"#)
    );
}

#[test]
fn a_command_that_cannot_apply_is_a_typed_error_and_the_rest_apply() {
    let run: Run = |context, commands| {
        let kept = commands.spawn((Tag(1),));
        let gone = commands.spawn(());
        commands.despawn(gone);
        commands.despawn(gone);
        commands.add(kept, (Tag(2), Link(gone)));
        commands.remove::<(Link,)>(kept);
        commands.remove::<(Link,)>(kept);
        commands.add(Entity::NONE, (Tag(3),));
        commands.add(kept, (Tick(0),));
        commands.add(kept, (Unit::new(KindId(9), PlayerId(0), Vec2::ZERO),));
        [kept, gone]
            .into_iter()
            .for_each(|entity| note(context, "", entity));
    };
    let world = stepped(game(&[(Phase::Script, run)]), 1);
    let [kept, gone] = log(&world).1[..] else {
        panic!()
    };
    let expected = [
        CommandError::EntityGone(gone),
        CommandError::ComponentPresent(kept, "tag".into()),
        CommandError::ComponentAbsent(kept, "link".into()),
        CommandError::BadReservation,
        CommandError::Unregistered(std::any::type_name::<Tick>().into()),
        CommandError::BadUnit(kept),
    ];
    assert_eq!(world.command_errors(), expected);
    assert_eq!(world.view().read::<Tag>().get(kept), Some(&Tag(1)));
}

#[test]
fn a_full_world_refuses_spawns_and_can_be_emptied_and_filled_again_under_new_generations() {
    let run: Run = |context, commands| {
        if context.tick().0 % 2 == 0 {
            commands.spawn_batch((0..12).map(|number| (Tag(number),)));
        } else {
            for (entity, _) in context.read::<Tag>().iter() {
                note(context, "old", entity);
                commands.despawn(entity);
            }
        }
    };
    for phase in [Phase::Script, Phase::Late] {
        let world = stepped(game(&[(phase, run)]), 3);
        assert_eq!(world.command_errors(), vec![CommandError::Full(10); 2]);
        let view = world.view();
        let old = log(&world).1;
        assert!(
            old.len() == 10
                && old
                    .iter()
                    .all(|&old| !view.is_alive(old) && !view.read::<Tag>().contains(old))
        );
        let ids: Vec<u64> = view
            .read::<Tag>()
            .iter()
            .map(|(entity, _)| entity.id())
            .collect();
        assert_eq!(ids, ((1 << 32)..(1 << 32) + 10).collect::<Vec<_>>());
    }
}

#[test]
fn hooks_see_additions_and_removals_in_order_and_their_commands_apply_in_the_same_flush() {
    let run: Run = |_, commands| {
        let entity = commands.spawn((Tag(1),));
        commands.remove::<(Tag,)>(entity);
        commands.add(entity, (Tag(2),));
    };
    let game = game(&[(Phase::Cleanup, run)])
        .on_added::<Tag>(|context, _, entity| note(context, "added", entity))
        .on_removed::<Tag>(|context, commands, entity, tag| {
            note(context, format!("removed {}", tag.0), entity);
            if context.is_alive(entity) {
                commands.despawn(entity);
            }
        });
    assert_eq!(
        log(&stepped(game, 1)).0,
        ["added", "removed 1", "added", "removed 2"]
    );
}

#[test]
#[should_panic(expected = "the system a must declare that it writes")]
fn a_system_may_touch_only_what_it_declares() {
    stepped(
        game(&[(Phase::Late, |context, _| drop(context.write::<Tag>()))]),
        1,
    );
}

#[test]
fn a_game_whose_parts_do_not_fit_is_refused() {
    let error = |game: GameBuilder| game.build().unwrap_err().to_string();
    assert!(error(game(&[]).component::<Tick>("tag")).contains("twice"));
    assert!(error(game(&[]).component::<Tag>("again")).contains("twice"));
    assert!(error(game(&[]).component::<Tick>("player")).contains("every dump has"));
    assert!(
        error(game(&[]).system(System::new("a", Phase::Late, |_, _| {}).reads::<Tick>()))
            .contains("Tick")
    );
}

#[test]
fn a_despawn_makes_room_only_after_its_flush() {
    let run: Run = |context, commands| {
        context
            .read::<Tag>()
            .iter()
            .for_each(|(entity, _)| commands.despawn(entity));
        commands.spawn_batch((0..6).map(|number| (Tag(number),)));
    };
    for phase in [Phase::Script, Phase::Late] {
        assert_eq!(
            stepped(game(&[(phase, run)]), 2).command_errors(),
            vec![CommandError::Full(10); 2]
        );
    }
}

#[test]
fn a_long_chain_of_hooks_runs_to_its_end() {
    let run: Run = |_, commands| {
        let first = commands.spawn(());
        let last = (0..1000).fold(first, |previous, _| commands.spawn((Link(previous),)));
        commands.despawn(last);
    };
    let mut scene = Scene::new(9, 9, |_, _| false);
    let game = game(&[(Phase::Script, run)])
        .on_removed::<Link>(|_, commands, _, link| commands.despawn(link.0));
    scene.game = game.build().unwrap();
    let mut world = scene.world();
    world.step(&[]);
    assert!(world.view().read::<Link>().is_empty() && world.command_errors().is_empty());
}

#[test]
fn what_is_refused_or_dies_in_its_own_flush_leaves_no_component() {
    let run: Run = |_, commands| {
        commands.spawn((Tag(1), Unit::new(KindId(9), PlayerId(0), Vec2::ZERO)));
        let brief = commands.spawn((Tag(2),));
        commands.despawn(brief);
        let plain = commands.spawn((Tag(3), Link(brief)));
        commands.remove::<(Link,)>(plain);
        commands.spawn_batch([(Tag(4), Tag(5))]);
    };
    for phase in [Phase::Script, Phase::Late] {
        let world = stepped(game(&[(phase, run)]), 2);
        let tags = world.view().read::<Tag>();
        let mut tags: Vec<u32> = tags.iter().map(|(_, tag)| tag.0).collect();
        tags.sort_unstable();
        assert_eq!(tags, [3, 3, 4, 4]);
        assert!(world.view().read::<Link>().is_empty());
        assert!(matches!(
            world.command_errors(),
            [
                CommandError::ComponentPresent(_, name),
                CommandError::BadUnit(_)
            ] if name == "tag"
        ));
    }
}

#[test]
fn hooks_hear_of_deaths_in_their_place_among_other_changes() {
    let run: Run = |_, commands| {
        let [first, second, third] = [1, 2, 3].map(|number| commands.spawn((Tag(number),)));
        commands.despawn(first);
        commands.spawn((Tag(4),));
        commands.despawn(third);
        commands.remove::<(Tag,)>(second);
    };
    let game = game(&[(Phase::Script, run)])
        .on_added::<Tag>(|context, _, entity| note(context, "+", entity))
        .on_removed::<Tag>(|context, _, entity, tag| note(context, tag.0, entity));
    assert_eq!(
        log(&stepped(game, 1)).0,
        ["+", "+", "+", "1", "+", "3", "2"]
    );
}

/// A hook makes each component take its turn among the commands, which is the dumb way.
#[test]
fn storing_spawns_by_the_table_gives_the_state_of_one_command_at_a_time() {
    let run: Run = |context, commands| {
        let mut random = context.random(Entity::NONE, "commands");
        let mut known: Vec<_> = context
            .read::<Tag>()
            .iter()
            .map(|(entity, _)| entity)
            .collect();
        known.push(commands.spawn(()));
        for number in 0..20 {
            let some = known[random.below(known.len() as u32) as usize];
            match random.below(8) {
                0 => known.push(commands.spawn((Tag(number), Link(some)))),
                1 => commands.spawn_batch((0..number % 3).map(|_| (Link(some), Tag(number)))),
                2 => commands.add(some, (Link(some),)),
                3 => commands.remove::<(Link,)>(some),
                _ => commands.despawn(some),
            }
        }
        let untagged = known
            .iter()
            .filter(|&&entity| !context.read::<Tag>().contains(entity));
        untagged
            .take(1)
            .for_each(|&entity| commands.despawn(entity));
    };
    let systems = [
        (Phase::Early, run),
        (Phase::Early, run),
        (Phase::Script, run),
    ];
    let watched = game(&systems)
        .on_added::<Tag>(|_, _, _| {})
        .on_added::<Link>(|_, _, _| {});
    let mut fast = stepped(game(&systems), 0);
    let mut dumb = stepped(watched, 0);
    for _ in 0..200 {
        fast.step(&[]);
        dumb.step(&[]);
        assert_eq!(
            (fast.hash(), fast.command_errors()),
            (dumb.hash(), dumb.command_errors())
        );
    }
}
