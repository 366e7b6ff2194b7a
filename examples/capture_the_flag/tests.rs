//! Plays the game in memory, with no server.

use std::path::Path;
use std::sync::Arc;

use phalanx::prelude::*;
use phalanx::sim::{Kernel, StateHash, Tuning};

use crate::game::bot::Raider;
use crate::game::flags::Flag;
use crate::game::orders::{Run, Throw};
use crate::game::runners::{Benched, Cover, Runner};
use crate::game::score::Score;
use crate::game::snowballs::{Snowball, Splash};
use crate::game::{catalogue, rules};

const WEST: PlayerId = PlayerId(0);
const EAST: PlayerId = PlayerId(1);
/// Five minutes of play.
const LONGEST: u32 = 9000;

fn runtime(threads: usize) -> Runtime {
    let mut tuning = Tuning::default();
    // A world this small would stay on one thread.
    tuning.set("parallel_from", "0").unwrap();
    Runtime::new(threads, Kernel::default(), tuning).unwrap()
}

fn meadow(threads: usize) -> World {
    let scenario = Scenario::load(Path::new("meadow"), &rules(), &catalogue()).unwrap();
    World::new(&rules(), Arc::new(scenario.setup), &runtime(threads)).unwrap()
}

/// A world of these fields, whose entities are numbered from 0 as its spawns are.
fn yard(fields: &str) -> World {
    let text = format!("(map: Open(width: 40, height: 20), {fields})");
    let scenario = Scenario::parse("yard", text.as_bytes(), &rules(), &catalogue()).unwrap();
    World::new(&rules(), Arc::new(scenario.setup), &runtime(1)).unwrap()
}

fn entity(id: u64) -> Entity {
    Entity::from_id(id).unwrap()
}

fn step(world: &mut World, player: PlayerId, orders: &[Vec<u8>]) {
    let inputs = orders.iter().map(|bytes| Input::Order { player, bytes });
    world.step(&inputs.collect::<Vec<_>>());
    assert_eq!(world.command_errors(), []);
}

/// Steps with a raider in one seat, and gives each new hash.
fn raid_until(world: &mut World, seat: PlayerId, done: fn(&World) -> bool) -> Vec<StateHash> {
    let mut hashes = Vec::new();
    while !done(world) {
        assert!(world.tick().0 < LONGEST, "it never happened");
        let mut orders = Vec::new();
        Raider(seat).think(world, &mut orders);
        step(world, seat, &orders);
        hashes.push(world.hash());
    }
    hashes
}

fn is_won(world: &World) -> bool {
    world.verdict().is_some()
}

#[test]
fn the_raider_beats_an_idle_seat_from_either_side_and_that_ends_the_game() {
    for seat in [WEST, EAST] {
        let mut world = meadow(1);
        raid_until(&mut world, seat, is_won);
        let score = world.view().resource::<Score>().clone();
        assert_eq!(score.winner, Some(seat));
        assert_eq!(score.captures, [(seat, 2)].into());
        let scores = [WEST, EAST].map(|player| if player == seat { 2 } else { 0 });
        let verdict = Verdict::new([seat], "captures").with_scores(scores);
        assert_eq!(world.verdict(), Some(verdict));
        assert!(world.bodies().all(|body| !body.is_marching()));

        let all = world.bodies().map(|body| body.entity());
        let order = world.game().order(all, &Run { to: Vec2::ZERO });
        step(&mut world, seat, &[order]);
        let over = OrderError::Refused("the game is over".into());
        assert_eq!(world.outcomes(), [Err(over)]);
    }
}

#[test]
fn the_hashes_are_the_same_on_one_thread_and_on_three() {
    let hashes = |threads| raid_until(&mut meadow(threads), WEST, is_won);
    assert_eq!(hashes(1), hashes(3));
}

#[test]
fn a_snapshot_from_the_thick_of_it_plays_on_like_the_original() {
    let moments: [fn(&World) -> bool; 2] = [
        |world| {
            let view = world.view();
            !view.read::<Snowball>().is_empty() && !view.read::<Benched>().is_empty()
        },
        |world| {
            let flags = world.view().read::<Flag>();
            flags.iter().any(|(_, f)| matches!(f, Flag::Lifting { .. }))
        },
    ];
    for moment in moments {
        let mut world = meadow(1);
        raid_until(&mut world, WEST, moment);
        let setup = world.setup().clone();
        let bytes = world.snapshot().encode();
        let mut restored = World::restore(&rules(), setup, &runtime(3), &bytes).unwrap();
        assert_eq!(
            raid_until(&mut restored, WEST, is_won),
            raid_until(&mut world, WEST, is_won)
        );
    }
}

#[test]
fn a_tagged_runner_sits_out_and_comes_back_at_the_edge_above_its_flag() {
    let mut world = yard(
        r#"spawns: [
            (player: 1, kind: "runner", at: (19, 10)),
            (player: 1, kind: "flag", at: (34, 10)),
            (player: 0, kind: "pitcher", at: (10, 10)),
        ]"#,
    );
    raid_until(&mut world, EAST, |w| !w.view().read::<Benched>().is_empty());
    assert!(!world.view().body(entity(0)).unwrap().is_active());
    assert!(!world.view().read::<Runner>().contains(entity(0)));

    raid_until(&mut world, EAST, |w| w.view().read::<Benched>().is_empty());
    let body = world.view().body(entity(0)).unwrap();
    assert!(body.is_active() && body.position().is_within(Fx::ONE, Vec2::int(34, 0)));
    assert!(world.view().read::<Runner>().contains(entity(0)));
}

#[test]
fn a_fort_stops_an_aimed_snowball() {
    let mut world = yard(r#"forts: [(14, 10)], spawns: [(kind: "pitcher", at: (10, 10))]"#);
    let at = Vec2::int(20, 10);
    let order = world.game().order([entity(0)], &Throw { at });
    step(&mut world, WEST, &[order]);
    let ball = world.view().read::<Runner>().get(entity(0)).unwrap().ball;
    assert!(world.view().read::<Snowball>().contains(ball.unwrap()));

    raid_until(&mut world, EAST, |w| {
        !w.view().events::<Splash>().is_empty()
    });
    assert_eq!(world.view().events::<Splash>()[0].struck, Some(entity(1)));
}

#[test]
fn a_runner_has_cover_only_while_it_touches_the_edge() {
    let mut world = yard(r#"spawns: [(kind: "runner", at: (0.5, 10))]"#);
    step(&mut world, WEST, &[]);
    assert!(world.view().read::<Cover>().contains(entity(0)));

    let to = Vec2::int(10, 10);
    let order = world.game().order([entity(0)], &Run { to });
    step(&mut world, WEST, &[order]);
    raid_until(&mut world, EAST, |world| world.tick().0 == 30);
    assert!(world.view().read::<Cover>().is_empty());
}

#[test]
fn a_runner_that_only_passes_through_a_flag_leaves_it_planted() {
    let mut world = yard(
        r#"spawns: [
            (player: 1, kind: "flag", at: (20, 10)),
            (group: "west", kind: "runner", at: (10, 11.5)),
        ],
        orders: [(group: "west", order: Run(to: (30, 11.5)))]"#,
    );
    fn is_planted(world: &World) -> bool {
        world.view().read::<Flag>().get(entity(0)) == Some(&Flag::Planted)
    }
    raid_until(&mut world, EAST, |world| !is_planted(world));
    raid_until(&mut world, EAST, |world| world.tick().0 == 150);
    assert!(is_planted(&world));
}

#[test]
fn a_scenario_with_captures_but_no_flag_is_refused() {
    let catalogue = crate::game::catalogue()
        .with_scenario("bare", "(map: Open(width: 9, height: 9), captures: 1)");
    let loaded = Scenario::load("bare".as_ref(), &crate::game::rules(), &catalogue);
    let message = loaded.err().unwrap().to_string();
    assert!(
        message.contains("bare") && message.contains("flag"),
        "{message}"
    );
}
