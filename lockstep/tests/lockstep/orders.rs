//! An order is in exactly one turn, or its sender learns why not.

use phalanx_game::orders::Move;
use phalanx_protocol::Refusal;
use phalanx_protocol::limits::{SEAT_QUEUE_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_sim::{Commands, Context, Entity, Game, Issued, Order, OrderError, State};
use serde::Deserialize;

use crate::harness::{Harness, point, seconds};

fn started() -> (Harness, Vec<u8>) {
    let mut harness = Harness::new(None);
    harness.join(None, None);
    harness.join(None, None);
    let order = harness.game.order(harness.units(0), &Move::to(point(4, 4)));
    (harness, order)
}

#[test]
fn a_repeated_order_applies_once_and_a_skipped_number_never() {
    let (mut harness, order) = started();
    for sequence in [0, 0, 1] {
        harness.order(0, sequence, &order);
    }
    harness.advance(1);
    for sequence in [1, 3, 2] {
        harness.order(0, sequence, &order);
    }
    harness.advance(1);
    assert_eq!(harness.clients[1].relayed(), [(0, 0), (0, 1), (0, 3)]);
    assert_eq!(harness.clients[0].refused(), [(2, Refusal::Lost)]);
    assert_eq!(harness.hosted.status(harness.now).refused_orders, 1);
}

#[test]
fn an_order_may_name_only_so_many_units() {
    let mut harness = Harness::custom(2, |settings| settings.units_per_order = 11).started();
    for (sequence, count) in [(0, 12), (1, 11)] {
        let units = harness.units(0).into_iter().take(count);
        harness.order(
            0,
            sequence,
            &harness.game.order(units, &Move::to(point(4, 4))),
        );
    }
    harness.advance(1);
    assert_eq!(
        harness.clients[0].refused(),
        [(0, Refusal::TooManyUnits(11))]
    );
    assert_eq!(harness.clients[1].relayed(), [(0, 1)]);
}

#[test]
fn a_malformed_order_is_refused_to_its_sender_alone() {
    let (mut harness, order) = started();
    harness.order(0, 0, &order[..order.len() - 1]);
    harness.order(0, 1, &order);
    harness.advance(1);
    assert!(matches!(
        harness.clients[0].refused()[..],
        [(0, Refusal::Malformed(_))]
    ));
    assert_eq!(
        (harness.clients[1].relayed(), harness.clients[1].refused()),
        (vec![(0, 1)], vec![])
    );
}

#[test]
fn a_flood_of_orders_fills_only_its_own_seats_queue() {
    let (mut harness, order) = started();
    let share = SEAT_QUEUE_ORDERS as u32;
    (0..=share).for_each(|sequence| harness.order(0, sequence, &order));
    let other = harness.game.order(harness.units(1), &Move::to(point(4, 4)));
    harness.order(1, 0, &other);
    harness.advance(1);
    assert_eq!(harness.clients[0].refused(), [(share, Refusal::QueueFull)]);
    assert!(harness.clients[1].relayed().contains(&(1, 0)));

    harness.order(0, share + 1, &order);
    harness.wait(seconds(5));
    let mut relayed = harness.clients[1].relayed();
    relayed.retain(|&(player, _)| player == 0);
    let expected = (0..share).chain([share + 1]).map(|sequence| (0, sequence));
    assert_eq!(relayed, Vec::from_iter(expected));
}

#[test]
fn a_seats_queue_is_also_bounded_in_bytes() {
    let (mut harness, _) = started();
    let scattered = (0..150_000).filter_map(|index| Entity::from_id(index * 200));
    let large = harness.game.order(scattered, &Move::to(point(4, 4)));
    assert!(
        (SEAT_QUEUE_BYTES / 2 + 1..=SEAT_QUEUE_BYTES).contains(&large.len()),
        "{}",
        large.len()
    );
    harness.order(0, 0, &large);
    harness.order(0, 1, &large);
    harness.advance(1);
    assert_eq!(harness.clients[0].relayed(), [(0, 0)]);
    assert_eq!(harness.clients[0].refused(), [(1, Refusal::QueueFull)]);
}

#[test]
fn orders_that_the_end_overtakes_are_refused() {
    let mut harness = Harness::new(Some(2));
    let client = harness.seat();
    let _ = harness.seat();
    let order = harness.game.order(harness.units(0), &Move::to(point(4, 4)));
    harness.advance(2);
    harness.order(client, 0, &order);
    harness.advance(1);
    harness.order(client, 1, &order);
    assert_eq!(
        harness.clients[client].refused(),
        [(0, Refusal::MatchOver), (1, Refusal::MatchOver)]
    );
}

/// Kills at once, which no order of the standard game does.
#[derive(Clone, State, Deserialize)]
struct Perish;

impl Order for Perish {
    const NAME: &'static str = "Perish";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        issued.units.iter().for_each(|&unit| commands.despawn(unit));
        Ok(())
    }
}

#[test]
fn in_another_game_too_orders_for_dead_or_foreign_units_do_nothing_alike_everywhere() {
    let game = Game::builder("mortal", 1)
        .order::<Move>()
        .order::<Perish>()
        .build()
        .unwrap();
    let play = |later: &dyn Fn(Entity, Entity) -> Vec<Vec<u8>>| {
        let mut harness = Harness::of(game.clone(), Some(20));
        let clients = [harness.join(None, None), harness.join(None, None)];
        let dead = harness.units(0)[0];
        let foreign = harness.units(1)[0];
        harness.order(0, 0, &game.order([dead], &Perish));
        harness.advance(2);
        (1..)
            .zip(later(dead, foreign))
            .for_each(|(sequence, bytes)| harness.order(0, sequence, &bytes));
        harness.advance(u32::MAX);
        harness.assert_all_agree(&clients);
        assert_eq!((harness.units(0).len(), harness.units(1).len()), (11, 12));
        (
            harness.hosted.world().hash(),
            harness.clients[1].relayed().len(),
        )
    };
    let march = Move::to(point(4, 4));
    let (undisturbed, _) = play(&|_, _| Vec::new());
    let futile = play(&|dead, foreign| {
        vec![
            game.order([dead], &march),
            game.order([dead, foreign], &Perish),
            game.order([foreign], &march),
        ]
    });
    assert_eq!(futile, (undisturbed, 4));
}
