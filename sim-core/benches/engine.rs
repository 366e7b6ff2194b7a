//! The engine's parts, each named with the figure that it was designed toward. One thread.
#![expect(clippy::disallowed_types, reason = "a benchmark reads the clock")]

#[expect(dead_code, reason = "the benchmarks need only part of it")]
#[path = "../tests/engine/support.rs"]
mod support;

use std::hint::black_box;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};
use phalanx_sim::setup::Layers;
use phalanx_sim::*;
use support::{Scene, cents, runtime};

const MIDDLE: Vec2 = Vec2::int(2048, 2048);

fn clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// Units at random in a disc, one to four square units, of which a percentage marches.
fn crowd(units: u32, marching: u32, settings: &[(&str, &str)]) -> World {
    let mut scene = Scene::new(4096, 4096, |_, _| false);
    let spread = Some(Fx::int((units * 14 / 11).isqrt() as i32));
    let marching = units / 100 * marching;
    scene.spawn(units - marching, MIDDLE, None).spread = spread;
    for goal in [(0, 2048), (4095, 2048), (2048, 0), (2048, 4095)] {
        scene
            .spawn(marching / 4, MIDDLE, Some(Vec2::int(goal.0, goal.1)))
            .spread = spread;
    }
    // Without pushes, the rest really stand still.
    scene.setup.kinds[0].layers = Some(setup::Filter {
        category: Layers::GROUND,
        mask: Layers::NONE,
    });
    scene.world_on(&runtime(1, Kernel::Auto, settings).with_clock(clock))
}

/// The time that steps report for one of their parts.
fn steps(world: &mut World, count: u64, part: impl Fn(&Diagnostics) -> Duration) -> Duration {
    (0..count)
        .map(|_| (world.step(&[]), part(&world.diagnostics())).1)
        .sum()
}

fn queries(criterion: &mut Criterion) {
    for (units, target) in [(1000, 1), (10_000, 10), (100_000, 100)] {
        let world = crowd(units, 0, &[]);
        let query = world.view().query();
        let around = |body: &Body| {
            query
                .except(body.entity())
                .in_radius(body.position(), Fx::int(5))
                .len()
        };
        criterion.bench_function(
            &format!("radius 5 around each of {units} units (target {target} ms)"),
            |bencher| {
                bencher.iter(|| world.bodies().map(around).sum::<usize>());
            },
        );
    }
    let world = crowd(10_000, 0, &[]);
    let query = world.view().query();
    let points = world.bodies().map(Body::position).collect::<Vec<_>>();
    let mut bench = |name: &str, ask: &dyn Fn(Vec2) -> usize| {
        let mut points = points.iter().copied().cycle();
        criterion.bench_function(name, |bencher| bencher.iter(|| points.next().map(ask)));
    };
    bench("cell lookup (target 5 ns)", &|point| {
        query.cell(point).len()
    });
    bench("nearest", &|point| {
        query
            .nearest(point + Vec2::int(1, 0), Fx::int(12))
            .iter()
            .count()
    });
    bench("nearest 8", &|point| {
        query.nearest_k(point, Fx::int(12), 8).len()
    });
    bench("cast of 2 units", &|point| {
        query
            .cast(point + Vec2::int(1, 0), point + Vec2::int(3, 0))
            .iter()
            .count()
    });
}

fn index_updates(criterion: &mut Criterion) {
    let cases = [
        ("rebuild of a million (target 5 ms)", 100, "rebuild"),
        ("incremental update of a million", 100, "incremental"),
        ("rebuild of a million, 5% moving", 5, "rebuild"),
        (
            "incremental update of a million, 5% moving (target a tenth of that)",
            5,
            "incremental",
        ),
    ];
    for (name, marching, update) in cases {
        let mut world = None;
        criterion.bench_function(name, |bencher| {
            let world = world
                .get_or_insert_with(|| crowd(1_000_000, marching, &[("index.update", update)]));
            // Each sample is two real steps, scaled: a whole step costs up to a thousand times its update.
            bencher.iter_custom(|count| {
                steps(world, 2, |figures| figures.index_update) * count as u32 / 2
            });
        });
    }
}

fn reservation(criterion: &mut Criterion) {
    const BATCH: u32 = 10_000;
    static SPENT: Mutex<Duration> = Mutex::new(Duration::ZERO);
    let spawn = |_: &Context<'_>, commands: &mut Commands<'_>| {
        let began = Instant::now();
        let entities: [Entity; BATCH as usize] = std::array::from_fn(|_| commands.spawn(()));
        *SPENT.lock().unwrap() += began.elapsed();
        black_box(entities)
            .into_iter()
            .for_each(|entity| commands.despawn(entity));
    };
    for (phase, sort) in [(Phase::Script, "final"), (Phase::Late, "provisional")] {
        let mut scene = Scene::new(9, 9, |_, _| false);
        scene.game = Scene::game()
            .system(System::new("spawn", phase, spawn))
            .build()
            .unwrap();
        let mut world = scene.world();
        criterion.bench_function(
            &format!("reservation of a {sort} id (target 15 to 50 ns)"),
            |bencher| {
                bencher.iter_custom(|count| {
                    let ticks = count.div_ceil(BATCH.into()) as u32;
                    (0..ticks).for_each(|_| world.step(&[]));
                    std::mem::take(&mut *SPENT.lock().unwrap())
                        .mul_f64(count as f64 / f64::from(ticks * BATCH))
                });
            },
        );
    }
}

/// As many circles, boxes and long bars as the seed says, in 32 × 32 units. They shrink as they grow
/// in number, so each has about as many contacts. With an odd seed they are plain discs that bound
/// those shapes, which puts them in the grid and not in the tree.
fn tie_knot(context: &Context<'_>, commands: &mut Commands<'_>) {
    let count = context.setup().seed as i32;
    let mut random = context.random(Entity::NONE, "knot");
    let scale = Fx::int(32) / count.isqrt();
    for number in 0..count {
        let offset = Vec2::ZERO;
        let [long, short] =
            [(100, 1200), (10, 100)].map(|(a, b)| random.between(cents(a), cents(b)) * scale);
        let (shape, reach) = match number % 8 {
            0 => (
                Shape::Rect {
                    offset,
                    size: Vec2::new(long, short),
                },
                long / 2,
            ),
            1 => (
                Shape::Rect {
                    offset,
                    size: Vec2::new(short, long),
                },
                long / 2,
            ),
            2..5 => (
                Shape::Rect {
                    offset,
                    size: Vec2::splat(short * 2),
                },
                short * cents(142),
            ),
            _ => (
                Shape::Circle {
                    offset,
                    radius: short,
                },
                short,
            ),
        };
        let at = Vec2::new(
            random.between(Fx::int(16), Fx::int(48)),
            random.between(Fx::int(16), Fx::int(48)),
        );
        let unit = Unit::new(KindId(0), PlayerId(0), at).with_radius(reach);
        let entity = if count % 2 == 1 {
            commands.spawn((unit,))
        } else {
            commands.spawn((unit.with_radius(Fx::ZERO), Collider::of([shape]).sensor()))
        };
        commands.move_to(entity, Vec2::int(60, 60));
    }
}

fn knots(criterion: &mut Criterion) {
    let knot = |count: u64| {
        let mut scene = Scene::new(64, 64, |_, _| false);
        scene.setup.seed = count;
        scene.setup.kinds[0].speed = cents(1);
        scene.setup.kinds[0].flock.radius = Fx::ZERO;
        scene.game = Scene::game()
            .system(System::new("knot", Phase::Script, |_, _| {}).set_up(tie_knot))
            .build()
            .unwrap();
        scene.world()
    };
    for count in [1000, 4000, 16_000] {
        let mut world = knot(count);
        criterion.bench_function(&format!("knot of {count}: a whole tick"), |bencher| {
            bencher.iter(|| world.step(&[]))
        });
        for (index, world) in [("tree", knot(count)), ("grid", knot(count + 1))] {
            let query = world.view().query().with_sensors();
            criterion.bench_function(
                &format!("knot of {count}: what is at each centre, by {index}"),
                |bencher| {
                    bencher.iter(|| {
                        world
                            .bodies()
                            .map(|body| query.in_radius(body.position(), Fx::ZERO).len())
                            .sum::<usize>()
                    });
                },
            );
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = queries, index_updates, reservation, knots
}
criterion_main!(benches);
