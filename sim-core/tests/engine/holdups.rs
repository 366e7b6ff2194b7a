//! Units in each other's way: idle, on hold, or coming the other way.

use phalanx_sim::*;

use crate::measure::{march, positions, settle};
use crate::support::{Scene, cents};

const WEST: Vec2 = Vec2::int(20, 30);
const EAST: Vec2 = Vec2::int(100, 30);

/// Keeps player 1's units on hold.
fn hold(context: &Context<'_>, commands: &mut Commands<'_>) {
    let guards = context.bodies().filter(|body| body.player() == PlayerId(1));
    guards.for_each(|guard| commands.hold(guard.entity()));
}

/// A wall with an opening 25 wide, so many units on hold across its middle, and a group sent through.
fn picket(holders: i32, walkers: u32) -> World {
    let mut scene = Scene::new(120, 60, |x, y| x == 60 && y.abs_diff(30) > 12);
    let game = Scene::game().system(System::new("hold", Phase::Early, hold));
    scene.game = game.build().unwrap();
    for row in 0..holders {
        let at = Vec2::int(60, 30 - holders / 2 + row) + Vec2::splat(cents(50));
        scene.spawn(1, at, None).player = PlayerId(1);
    }
    scene.spawn(walkers, WEST, Some(EAST));
    scene.world()
}

#[test]
fn walkers_go_around_units_on_hold_and_never_shove_them() {
    for walkers in [1, 100] {
        let mut world = picket(9, walkers);
        let posts = positions(&world);
        settle(&mut world, 30);
        let points = positions(&world);
        assert_eq!(points[..9], posts[..9]);
        assert!(
            points[9..]
                .iter()
                .all(|point| point.is_within(Fx::int(9), EAST))
        );
    }
}

#[test]
fn a_march_that_units_on_hold_bar_ends_in_front_of_them() {
    for (walkers, seconds) in [(1, 60), (30, 130)] {
        let mut world = picket(25, walkers);
        settle(&mut world, seconds);
        let is_barred = |body: &Body| (50..61).contains(&body.position().x.floor());
        assert!(
            world
                .bodies()
                .skip(25)
                .all(|body| body.has_arrived() && is_barred(body))
        );
    }
}

#[test]
fn a_unit_that_has_long_waited_in_a_queue_does_not_give_up_as_soon_as_it_is_alone() {
    for alone_from in (450..660).step_by(30) {
        // The guard is player 1. The rest of the queue goes, and the guard two seconds later.
        let script = |context: &Context<'_>, commands: &mut Commands<'_>| {
            // A system captures nothing, so the seed carries the tick.
            let alone_from = context.setup().seed as u32;
            for (number, body) in context.bodies().enumerate() {
                let is_guard = body.player() == PlayerId(1);
                if number > 0 && context.tick() == Tick(alone_from + 60 * u32::from(is_guard)) {
                    commands.despawn(body.entity());
                } else if is_guard {
                    commands.hold(body.entity());
                }
            }
        };
        let mut scene = Scene::new(120, 60, |x, y| (50..70).contains(&x) && y != 30);
        let game = Scene::game().system(System::new("script", Phase::Early, script));
        scene.game = game.build().unwrap();
        scene.setup.seed = alone_from;
        let in_corridor = |x| Vec2::int(x, 30) + Vec2::splat(cents(50));
        for x in (53..59).rev() {
            scene.spawn(1, in_corridor(x), Some(EAST));
        }
        scene.spawn(1, in_corridor(60), None).player = PlayerId(1);
        let mut world = scene.world();
        settle(&mut world, 60);
        let points = positions(&world);
        assert!(
            matches!(points[..], [point] if point.is_within(Fx::ONE, EAST)),
            "{alone_from}: {points:?}"
        );
    }
}

#[test]
fn a_unit_that_is_caged_a_little_off_centre_stops_ringing() {
    let mut scene = Scene::new(120, 120, |_, _| false);
    let game = Scene::game().system(System::new("hold", Phase::Early, hold));
    scene.game = game.build().unwrap();
    // Cages of two, three and four guards differ in stiffness. The unit starts in touch with all of them.
    let sides = [(99, 0), (-99, 0), (70, 70), (-70, -70)];
    for (guards, offset) in (2..5).flat_map(|guards| (1..40).map(move |it| (guards, it))) {
        let centre = Vec2::int(20 * guards, 5 + 2 * offset) + Vec2::int(offset % 4 * 4, 0);
        let aside = Vec2::new(Fx::from_bits(offset * 16), Fx::ZERO);
        scene.spawn(1, centre + aside, None).spread = Some(Fx::ZERO);
        for (x, y) in sides.into_iter().take(guards as usize) {
            let guard = scene.spawn(1, centre + Vec2::new(cents(x), cents(y)), None);
            guard.player = PlayerId(1);
            guard.spread = Some(Fx::ZERO);
        }
    }
    settle(&mut scene.world(), 10);
}

#[test]
fn walkers_nudge_their_way_through_idle_friends_who_fill_a_corridor() {
    for (walkers, seconds) in [(1, 19), (40, 24)] {
        let mut scene = Scene::new(120, 60, |_, y| y.abs_diff(30) > 5);
        scene.spawn(walkers, WEST, Some(EAST));
        scene.spawn(150, Vec2::int(55, 30), None);
        let mut world = scene.world();
        march(&mut world, seconds);
        let points = &positions(&world)[..walkers as usize];
        assert!(points.iter().all(|point| point.is_within(Fx::int(8), EAST)));
    }
}

#[test]
fn two_groups_take_turns_on_a_bridge_too_narrow_for_lanes() {
    for (width, radius, count, seconds) in [(6, 90, 100, 85), (2, 50, 200, 85), (1, 50, 33, 70)] {
        let mut scene = Scene::new(120, 60, |x, y| {
            (50..70).contains(&x) && !(27..27 + width).contains(&y)
        });
        scene.setup.kinds[0].radius = cents(radius);
        scene.spawn(count, WEST, Some(EAST));
        scene.spawn(count, EAST, Some(WEST));
        let mut world = scene.world();
        assert!(
            march(&mut world, seconds) < count as usize * 2 / 3,
            "{width}"
        );
        let crossed = |(number, point): (u32, Vec2)| (number < count) == (point.x > Fx::int(60));
        assert!((0..).zip(positions(&world)).all(crossed), "{width}");
    }
}

#[test]
fn units_with_goals_of_their_own_wait_their_turn_at_a_door() {
    let mut scene = Scene::new(120, 60, |x, y| x == 60 && y != 30);
    for (x, y) in (0..150).map(|number| (number / 15 * 2, 15 + number % 15 * 2)) {
        scene.spawn(1, Vec2::int(30 + x, y), Some(Vec2::int(90 + x, y)));
    }
    let mut world = scene.world();
    march(&mut world, 90);
    assert!(positions(&world).iter().all(|point| point.x > Fx::int(75)));
}
