//! A tick allocates only to hold more than before, and that comes to an end.
//!
//! The allocator counts for the whole process, so this file has one test.

#[expect(dead_code, reason = "this test needs only part of it")]
#[path = "../engine/support.rs"]
mod support;

use std::alloc::System as Heap;

use phalanx_sim::setup::Layers;
use phalanx_sim::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::{Go, Scene, runtime};

#[global_allocator]
static HEAP: &StatsAlloc<Heap> = &INSTRUMENTED_SYSTEM;

/// The length of the game's cycle, in ticks.
const ROUND: u32 = 40;
/// How long the rock of each round stands.
const ROCK_TICKS: u32 = 15;

/// Whether the rock came or went in the step to this tick. Rebuilding its sectors allocates.
fn changes_ground(tick: Tick) -> bool {
    [0, ROCK_TICKS].contains(&((tick.0 - 1) % ROUND))
}

#[derive(Clone, State)]
struct Lasts(Tick);

#[derive(Clone, State)]
struct Seen(u32);

#[derive(Clone, Default, State)]
struct Blueprint(Collider);

/// Each round, the same units and buildings come and go in the same places.
fn churn(context: &Context<'_>, commands: &mut Commands<'_>) {
    let now = context.tick();
    let beat = (context.tick().0 % ROUND) as i32;
    for row in 0..30 {
        let unit = Unit::new(KindId(0), PlayerId(0), Vec2::int(40 + beat, 50 + row));
        let entity = commands.spawn((
            unit,
            Lasts(now.after(20)),
            context.resource::<Blueprint>().0.clone(),
        ));
        commands.move_to(entity, Vec2::int(150, 60 + beat % 3));
    }
    if beat == 0 {
        let rock = Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, Vec2::int(90, 70))
            .with_radius(Fx::int(4));
        commands.spawn((rock, Lasts(now.after(ROCK_TICKS))));
    }
}

fn look(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each(&context.read::<Lasts>(), |commands, entity, lasts| {
        let at = context.body(entity).unwrap().position();
        let query = context.query().on(Layers::GROUND).except(entity);
        let found =
            query.in_radius(at, Fx::int(3)).len() + query.in_rect(Rect::around(at, Fx::ONE)).len();
        let found = found + query.cell(at).len() + query.nearest_k(at, Fx::int(9), 3).len();
        let hits = query.nearest(at, Fx::int(9)).iter().count()
            + query.cast(at, Vec2::ZERO).iter().count();
        commands.emit(Seen((found + hits) as u32));
        if lasts.0 == context.tick() {
            commands.despawn(entity);
        }
    });
}

fn busy_scene() -> Scene {
    let mut scene = Scene::new(200, 140, |x, y| x == 120 && y > 20);
    scene.spawn(1500, Vec2::int(60, 110), None);
    let set_up = |context: &Context<'_>, _: &mut Commands<'_>| {
        context.resource_mut::<Blueprint>().0 = Collider::default().reporting()
    };
    let game = Scene::game()
        .component::<Lasts>("lasts")
        .event::<Seen>("seen")
        .resource::<Blueprint>("blueprint");
    let game = game.system(
        System::new("churn", Phase::Early, churn)
            .reads::<Blueprint>()
            .set_up(set_up),
    );
    scene.game = game
        .system(System::new("look", Phase::Late, look).reads::<Lasts>())
        .build()
        .unwrap();
    scene
}

#[test]
fn a_tick_allocates_only_to_hold_more_than_ever() {
    for threads in [1, 3] {
        let runtime = runtime(threads, Kernel::Auto, &[]);
        let mut world = busy_scene().world_on(&runtime);
        let order = world.game().order(
            world.bodies().take(5).map(Body::entity),
            &Go(Vec2::int(60, 100)),
        );
        let mut quiet = 0;
        runtime.install(|| {
            while quiet < 2 * ROUND {
                let before = HEAP.stats();
                world.step(&[Input::Order {
                    player: PlayerId(0),
                    bytes: &order,
                }]);
                let after = HEAP.stats();
                let tick = world.tick();
                let took_census = world.diagnostics().crowd.censuses > 0;
                let held = after.bytes_allocated - after.bytes_deallocated;
                let has_only_grown = after.allocations == before.allocations;
                let calls = after.allocations + after.reallocations
                    - before.allocations
                    - before.reallocations;
                let calls = if changes_ground(tick) || took_census {
                    0
                } else {
                    calls
                };
                assert!(
                    calls == 0
                        || has_only_grown
                        || held > before.bytes_allocated - before.bytes_deallocated,
                    "tick {tick} allocated {calls} times and holds no more than before"
                );
                quiet = if calls == 0 { quiet + 1 } else { 0 };
                assert!(tick.0 < 100 * ROUND, "it never stops growing");
            }
        });
        assert!(world.command_errors().is_empty() && world.view().events::<Seen>().len() > 500);
        assert!(world.view().contacts().len() > 100);
    }
}
