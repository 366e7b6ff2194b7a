//! Our side: the scene of `phalanx bench march`, its positions, and the pairs that our queries find.

use std::cell::RefCell;
use std::f64::consts::PI;

use phalanx_game::orders::Move;
use phalanx_sim::setup::{Kind, Map, ScriptedOrder, Setup, Spawn};
use phalanx_sim::{
    Body, Commands, Context, Fx, Game, KindId, Phase, PlayerId, Runtime, System, Tick, Unit, Vec2,
    World, limits,
};

use crate::pairs::{Pairs, Point};
use crate::timing::median_ns;

pub const RADIUS: f32 = 0.5;
/// In units a second.
pub const SPEED: f32 = 4.6;
pub const TICK_SECONDS: f32 = 1.0 / 30.0;
/// Units for each square unit of ground.
const DENSITY: f64 = 0.25;
const WARM_UP: usize = 30;

/// Where the units are in some ticks in a row.
///
/// Positions are cut to 1/256 unit, as the crowd step cuts them. An `f32` then holds each of them, and
/// each squared distance up to 256, exactly: no library can differ from another by rounding.
pub struct Frames {
    pub start: Vec<Point>,
    pub ticks: Vec<Vec<Point>>,
    pub goals: Vec<Point>,
}

impl Frames {
    pub fn record(units: u32, ticks: usize) -> Self {
        let mut world = marching(units);
        // Neighbours in space are made neighbours in memory, as ours are.
        let mut order: Vec<&Body> = world.bodies().collect();
        order.sort_by_key(|body| (body.position().y.floor() / 8, body.position().x));
        let order: Vec<_> = order.into_iter().map(Body::entity).collect();
        let positions = |world: &World| -> Vec<Point> {
            let bodies = order.iter().filter_map(|&unit| world.view().body(unit));
            bodies.map(|body| cut(body.position())).collect()
        };
        let goal = |&unit| cut(world.view().destination(unit).expect("all are marching"));
        let start = positions(&world);
        let goals = order.iter().map(goal).collect();
        let step = |_| {
            world.step(&[]);
            positions(&world)
        };
        let ticks = (0..ticks).map(step).collect();
        Self {
            start,
            ticks,
            goals,
        }
    }
}

fn cut(point: Vec2) -> Point {
    [point.x, point.y].map(|part| (part.to_bits() >> 8) as f32 / 256.0)
}

fn fixed(value: f32) -> Fx {
    Fx::from_bits((value * 65_536.0).round() as i32)
}

fn setup(side: u32) -> Setup {
    let mut setup =
        Setup::new(Map::open(side, side, Fx::ONE).expect("the side is within the limit"));
    setup
        .kinds
        .push(Kind::new("runner", fixed(RADIUS), fixed(SPEED)));
    setup
}

/// The standard game, with four mingled groups that are on their way through each other.
fn marching(units: u32) -> World {
    let spread = (f64::from(units) / DENSITY / PI).sqrt() as f32;
    let game = phalanx_game::standard();
    let side = (2.0 * spread) as i32 + 1024;
    let mut setup = setup(side as u32);
    let near = 5;
    let middle = side / 2;
    let far = side - 5;
    for (group, (x, y)) in (0..).zip([(near, middle), (far, middle), (middle, near), (middle, far)])
    {
        setup.spawns.push(
            Spawn::new(
                PlayerId(0),
                KindId(0),
                (units + group) / 4,
                Vec2::int(middle, middle),
            )
            .with_spread(fixed(spread)),
        );
        setup.orders.push(ScriptedOrder::new(
            Tick(0),
            vec![group],
            game.action(&Move::to(Vec2::int(x, y))),
        ));
    }
    let mut world =
        World::new(&game, setup.into(), &Runtime::default()).expect("the setup is valid");
    (0..WARM_UP).for_each(|_| world.step(&[]));
    world
}

/// Our whole tick, over the same ticks as [`Frames::record`] takes.
pub fn tick_ns(units: u32, ticks: usize) -> f64 {
    let mut world = marching(units);
    median_ns(units as usize, ticks, |_| world.step(&[]))
}

thread_local! {
    /// A system is a plain function, so this is how it gets its points.
    static STANDING: RefCell<Vec<Point>> = const { RefCell::new(Vec::new()) };
}

/// For each reach and tick, what `Query::in_radius` finds in a world whose units stand at the cut positions.
pub fn queried_pairs(frames: &Frames, reaches: [f32; 2]) -> [Vec<Pairs>; 2] {
    fn stand(_: &Context<'_>, commands: &mut Commands<'_>) {
        let unit = |[x, y]: Point| Unit::new(KindId(0), PlayerId(0), Vec2::new(fixed(x), fixed(y)));
        commands.spawn_batch(STANDING.take().into_iter().map(|point| (unit(point),)));
    }
    let system = System::new("stand", Phase::Script, |_, _| {}).set_up(stand);
    let game = Game::builder("still", 1)
        .system(system)
        .build()
        .expect("one system fits");

    let mut found = [Vec::new(), Vec::new()];
    for points in &frames.ticks {
        STANDING.set(points.clone());
        let world = World::new(&game, setup(limits::MAP_SIDE).into(), &Runtime::default());
        let world = world.expect("the setup is valid");
        for (reach, found) in reaches.into_iter().zip(&mut found) {
            found.push(pairs_in(&world, reach));
        }
    }
    found
}

fn pairs_in(world: &World, reach: f32) -> Pairs {
    let mut pairs = Pairs::default();
    let number = |body: &Body| body.entity().id() as u32;
    for body in world.bodies() {
        // A query finds the discs that reach into it, and not only their centres.
        let others = world.view().query().except(body.entity());
        for other in &others.in_radius(body.position(), fixed(reach - RADIUS)) {
            pairs.add(number(body), number(other));
        }
    }
    pairs
}
