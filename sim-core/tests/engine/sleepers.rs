//! The fast paths for units that have nothing to do, each against a plain loop.

use std::sync::Arc;

use phalanx_sim::setup::Domain;
use phalanx_sim::*;

use crate::support::{Scene, runtime};

#[derive(Clone, Copy, Debug, State)]
struct Timer {
    rings: Tick,
    count: u32,
}

impl Timed for Timer {
    fn due(&self) -> Tick {
        self.rings
    }
}

/// Sets, resets and removes timers at random.
fn meddle(context: &Context<'_>, commands: &mut Commands<'_>) {
    let mut random = context.random(Entity::NONE, "meddle");
    let mut timers = context.write::<Timer>();
    let all = Vec::from_iter(timers.iter().map(|it| it.0));
    let rings = context.tick().after(random.below(40));
    let picked = all.get(random.below(all.len() as u32 + 1) as usize);
    match (random.below(8), picked) {
        (0, _) => commands.spawn_batch((0..100).map(|count| (Timer { rings, count },))),
        (1, Some(&entity)) => commands.despawn(entity),
        (2, _) => reset_some(commands, &mut timers, rings),
        (_, Some(&entity)) => timers.get_mut(entity).unwrap().rings = rings,
        _ => {}
    }
}

fn reset_some(commands: &mut Commands<'_>, timers: &mut Store<Timer>, rings: Tick) {
    let is_picked = |entity: Entity, _: &Timer| entity.id() % 97 == u64::from(rings.0 % 97);
    commands.for_each_where(timers, is_picked, |_, _, timer| timer.rings = rings);
}

fn timed_world(is_plain: bool) -> World {
    let ring = move |context: &Context<'_>, commands: &mut Commands<'_>| {
        let now = context.tick();
        let work = |_: &mut Commands<'_>, entity: Entity, timer: &mut Timer| {
            timer.count += 1;
            timer.rings = now.after(context.random(entity, "ring").below(3000));
        };
        let timers = &mut *context.write::<Timer>();
        if is_plain {
            commands.for_each_where(timers, |_, timer| timer.rings <= now, work);
        } else {
            commands.for_each_due(timers, now, work);
        }
    };
    let game = Scene::game()
        .component::<Timer>("timer")
        .system(System::new("meddle", Phase::Script, meddle).writes::<Timer>())
        .system(System::new("ring", Phase::Late, ring).writes::<Timer>());
    let setup = Arc::new(Scene::new(8, 8, |_, _| false).setup);
    World::new(
        &game.build().unwrap(),
        setup,
        &runtime(2, Kernel::default(), &[]),
    )
    .unwrap()
}

#[test]
fn for_each_due_visits_what_a_test_of_every_component_would() {
    let [mut plain, mut fast] = [true, false].map(timed_world);
    let mut snapshots = Vec::new();
    for tick in 0..600 {
        plain.step(&[]);
        fast.step(&[]);
        assert_eq!(plain.hash(), fast.hash(), "tick {tick}");
        snapshots.extend((tick % 50 == 0).then(|| fast.snapshot()));
    }
    assert!(fast.view().read::<Timer>().len() > 2000);
}

#[test]
fn for_each_in_turn_visits_each_component_once_in_a_period_and_spreads_them_over_it() {
    let count = |context: &Context<'_>, commands: &mut Commands<'_>| {
        let now = context.tick();
        let is_wanted = |entity: Entity, _: &Timer| entity.id().is_multiple_of(2);
        let timers = &mut *context.write::<Timer>();
        commands.for_each_in_turn(timers, now, 3, is_wanted, |_, _, timer| {
            timer.rings = now;
            timer.count += 1;
        });
    };
    let fill = |_: &Context<'_>, commands: &mut Commands<'_>| {
        let rings = Tick(0);
        commands.spawn_batch((0..2000).map(|_| (Timer { rings, count: 0 },)));
    };
    let system = System::new("count", Phase::Late, count).writes::<Timer>();
    let mut scene = Scene::new(8, 8, |_, _| false);
    let game = Scene::game().component::<Timer>("timer");
    scene.game = game.system(system.set_up(fill)).build().unwrap();
    let mut world = scene.world();
    (0..12).for_each(|_| world.step(&[]));
    let view = world.view();
    let timers = view.read::<Timer>();
    for (entity, timer) in timers.iter() {
        let expected = if entity.id().is_multiple_of(2) { 4 } else { 0 };
        assert_eq!(timer.count, expected, "{entity:?}");
    }
    for tick in 9..12 {
        let visited = timers.iter().filter(|it| it.1.rings == Tick(tick));
        assert!((200..500).contains(&visited.count()), "tick {tick}");
    }
}

#[derive(Clone, Copy, State)]
struct Swept(Entity);

#[test]
fn the_commands_for_the_items_of_a_list_apply_in_their_order() {
    for (threads, count) in [(1, 0), (1, 17), (3, 17), (3, 5000)] {
        let items = Vec::from_iter((0..count).rev().filter_map(Entity::from_id));
        let listed = items.clone();
        let each = System::new("each", Phase::Late, move |_, commands| {
            commands.for_each_of(&listed, |commands, &item| commands.emit(Swept(item)));
        });
        let game = Scene::game().event::<Swept>("swept").system(each);
        let setup = Scene::new(8, 8, |_, _| false).setup.into();
        let mut world = World::new(
            &game.build().unwrap(),
            setup,
            &runtime(threads, Kernel::default(), &[]),
        )
        .unwrap();
        world.step(&[]);
        let swept = Vec::from_iter(world.view().events::<Swept>().iter().map(|it| it.0));
        assert_eq!(swept, items);
    }
}

#[test]
fn a_sweep_finds_each_unit_that_has_an_enemy_near_once() {
    let mut scene = Scene::new(1500, 1500, |_, _| false);
    scene.setup.players = 40;
    scene.kind("bird").domain = Domain::Air;
    scene.kind("giant").radius = Fx::int(20);
    let mut random = Random::new(1, Tick(0), Entity::NONE, "sweep");
    for _ in 0..500 {
        let at = Vec2::int(random.below(1500) as i32, random.below(1500) as i32);
        let spawn = scene.spawn(1, at, None);
        spawn.kind = KindId([0, 0, 0, 1, 1, 2][random.below(6) as usize]);
        // Players 1 and 33 share a bit in the index.
        spawn.player =
            [PlayerId(0), PlayerId(1), PlayerId(33), PlayerId::NEUTRAL][random.below(4) as usize];
    }
    let range_of = |body: &Body| {
        (!body.entity().id().is_multiple_of(5)).then(|| Fx::int(body.entity().id() as i32 % 60))
    };
    let longest = Fx::int(50);
    let sweep = System::new("sweep", Phase::Late, move |context, commands| {
        for body in &commands.near_enemies(context, longest, range_of) {
            commands.emit(Swept(body.entity()));
        }
    });
    let game = Scene::game().event::<Swept>("swept").system(sweep);
    let mut world = World::new(
        &game.build().unwrap(),
        scene.setup.into(),
        &runtime(2, Kernel::default(), &[]),
    )
    .unwrap();
    (0..300).for_each(|_| world.step(&[]));
    let has_enemy = |own: &&Body| {
        let is_near = |other: &Body| {
            let owners = [own.player(), other.player()];
            let distance = own.position().distance(other.position()) - other.radius();
            owners[0] != owners[1]
                && !owners.contains(&PlayerId::NEUTRAL)
                && range_of(own).is_some_and(|range| distance <= range.min(longest))
        };
        world.bodies().any(is_near)
    };
    let expected = Vec::from_iter(world.bodies().filter(has_enemy).map(Body::entity));
    let mut found = Vec::new();
    for _ in 0..Commands::SWEEP_TICKS {
        world.step(&[]);
        found.extend(world.view().events::<Swept>().iter().map(|it| it.0));
    }
    found.sort_unstable();
    assert!((30..400).contains(&expected.len()), "{}", expected.len());
    assert_eq!(found, expected);
}
