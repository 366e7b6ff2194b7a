//! A seat's orders cost the others a bounded amount of work and traffic, and honest ones never wait.

use std::time::Duration;

use phalanx_protocol::Refusal;
use phalanx_protocol::limits::{
    SEAT_BYTES_PER_SECOND, SEAT_BYTES_PER_TURN, SEAT_ORDERS_PER_SECOND, SEAT_ORDERS_PER_TURN,
    SEAT_WORLDS_PER_SECOND, SEAT_WORLDS_PER_TURN, SMALLEST_BUDGETED_WORLD,
};
use phalanx_sim::limits::ORDER_BYTES;
use phalanx_sim::setup::Map;
use phalanx_sim::{Commands, Context, Entity, Fx, Game, Issued, Order, OrderError, State};
use serde::Deserialize;

use crate::harness::{Harness, point, settings, setup};

const TICK_RATE: u32 = 30;
/// Large enough that the budget follows the world's size.
const WORLD: u32 = SMALLEST_BUDGETED_WORLD + 200;

/// An order of any size that leaves the world at rest.
#[derive(Clone, State, Deserialize)]
struct Say(String);

impl Order for Say {
    const NAME: &'static str = "Say";

    fn apply(
        &self,
        _: Issued<'_>,
        _: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        Ok(())
    }
}

fn game() -> Game {
    Game::builder("talk", 1).order::<Say>().build().unwrap()
}

/// Player 0 has all of the `units` but one.
fn started(units: u32, ticks: u32) -> Harness {
    let mut setup = setup();
    setup.map = Map::open(128, 128, Fx::ONE).unwrap();
    setup.tick_rate = TICK_RATE as u16;
    setup.spawns[0].count = units - 1;
    setup.spawns[0].at = point(64, 64);
    setup.spawns[1].count = 1;
    setup.spawns[1].at = point(2, 2);
    Harness::with(game(), setup, settings(Some(ticks))).started()
}

fn naming(ids: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let units = ids.into_iter().filter_map(Entity::from_id);
    game().order(units, &Say(String::new()))
}

fn of_size(bytes: usize) -> Vec<u8> {
    let padded = |length| game().order([], &Say("a".repeat(length)));
    let order = padded(2 * bytes - padded(bytes).len());
    assert_eq!(order.len(), bytes);
    order
}

fn relayed(harness: &Harness, player: u16) -> Vec<u32> {
    let all = harness.clients[1].relayed().into_iter();
    all.filter_map(|(from, sequence)| (from == player).then_some(sequence))
        .collect()
}

/// Has player 0 send `order` `each_turn` times a turn, and says how many were relayed.
///
/// Asserts that player 1 never waits, and that each order is relayed in its place or refused.
fn flood(order: &[u8], each_turn: u32, turns: u32) -> u32 {
    let mut harness = started(WORLD, turns);
    let honest = harness.game.order(harness.units(1), &Say(String::new()));
    for turn in 0..turns {
        (0..each_turn).for_each(|nth| harness.order(0, turn * each_turn + nth, order));
        harness.order(1, turn, &honest);
        harness.advance(1);
        assert_eq!(relayed(&harness, 1).last(), Some(&turn));
    }
    harness.advance(u32::MAX);
    harness.assert_all_agree(&[0, 1]);

    let passed = relayed(&harness, 0);
    let refused = harness.clients[0].refused();
    assert!(passed.is_sorted());
    assert!(matches!(
        refused[0].1,
        Refusal::QueueFull | Refusal::MatchOver
    ));
    let mut answered = passed.clone();
    answered.extend(refused.iter().map(|(sequence, _)| sequence));
    answered.sort_unstable();
    assert_eq!(answered, Vec::from_iter(0..turns * each_turn));
    passed.len() as u32
}

#[test]
fn checking_an_order_counts_the_units_of_all_its_runs() {
    let count = |order: Vec<u8>| game().check_order(&order);
    assert_eq!(count(naming([])), Ok(0));
    assert_eq!(count(naming((0..500).chain([700, 900, 901]))), Ok(503));
}

#[test]
fn a_flood_of_huge_selections_gets_a_burst_and_then_a_few_worlds_a_second() {
    let passed = flood(&naming(0..100 * u64::from(WORLD)), 4, 1 + 2 * TICK_RATE);
    assert_eq!(passed, SEAT_WORLDS_PER_TURN + 2 * SEAT_WORLDS_PER_SECOND);
}

#[test]
fn smaller_selections_cost_in_proportion() {
    let passed = flood(&naming(0..u64::from(WORLD / 4)), 8, 1 + TICK_RATE);
    assert_eq!(passed, 4 * (SEAT_WORLDS_PER_TURN + SEAT_WORLDS_PER_SECOND));
}

#[test]
fn a_flood_of_bytes_gets_a_burst_and_then_the_sustained_rate() {
    let size = 32 << 10;
    let passed = flood(&of_size(size), 2, 1 + 2 * TICK_RATE) as usize;
    assert_eq!(
        passed * size,
        SEAT_BYTES_PER_TURN + 2 * SEAT_BYTES_PER_SECOND
    );
}

#[test]
fn a_flood_of_tiny_orders_gets_a_burst_and_then_the_sustained_rate() {
    let passed = flood(&naming([]), SEAT_ORDERS_PER_TURN as u32, 1 + TICK_RATE) as usize;
    assert_eq!(passed, SEAT_ORDERS_PER_TURN + SEAT_ORDERS_PER_SECOND);
}

#[test]
fn ordering_a_whole_army_five_times_a_second_is_never_delayed() {
    let mut harness = started(WORLD, 20 * TICK_RATE);
    let order = harness.game.order(harness.units(0), &Say(String::new()));
    for sequence in 0..100 {
        harness.order(0, sequence, &order);
        harness.advance(1);
        assert_eq!(relayed(&harness, 0).last(), Some(&sequence));
        harness.advance(TICK_RATE / 5 - 1);
    }
}

#[test]
fn in_a_small_world_a_bot_may_order_everything_on_every_tick() {
    let mut harness = started(24, TICK_RATE);
    let order = naming(0..24);
    for sequence in 0..TICK_RATE {
        harness.order(0, sequence, &order);
        harness.advance(1);
        assert_eq!(relayed(&harness, 0).last(), Some(&sequence));
    }
}

#[test]
fn the_largest_order_passes_at_once_and_the_next_waits_for_the_refill() {
    let refill = (ORDER_BYTES / SEAT_BYTES_PER_SECOND) as u32 * TICK_RATE;
    let mut harness = started(24, 2 * refill);
    for (sequence, turns) in [(0, 1), (1, refill - 1)] {
        harness.order(0, sequence, &of_size(ORDER_BYTES));
        harness.advance(turns);
        assert_eq!(relayed(&harness, 0), [0]);
    }
    harness.advance(1);
    assert_eq!(relayed(&harness, 0), [0, 1]);
}

#[test]
fn neither_rest_nor_a_stall_buys_more_than_a_burst_and_no_order_overtakes() {
    let mut harness = started(WORLD, 3 * TICK_RATE);
    harness.advance(2 * TICK_RATE);
    let everything = naming(0..WORLD.into());
    let burst = SEAT_WORLDS_PER_TURN;
    (0..=burst).for_each(|sequence| harness.order(0, sequence, &everything));
    harness.order(0, burst + 1, &naming([]));
    harness.advance(1);
    harness.now += Duration::from_secs(10);
    harness.advance(1);
    assert_eq!(relayed(&harness, 0), Vec::from_iter(0..burst));
    harness.advance(TICK_RATE / SEAT_WORLDS_PER_SECOND);
    assert_eq!(relayed(&harness, 0), Vec::from_iter(0..burst + 2));
}
