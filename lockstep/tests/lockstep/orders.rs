//! An order is in exactly one turn, or its sender learns why not.

use phalanx_game::orders::Move;
use phalanx_protocol::Refusal;
use phalanx_protocol::limits::{SEAT_QUEUE_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_sim::{Commands, Context, Entity, Game, Issued, Order, OrderError, State};
use serde::Deserialize;

use crate::table::{Table, point, seconds};

fn started() -> (Table, Vec<u8>) {
    let mut table = Table::new(None);
    table.join(None, None);
    table.join(None, None);
    let order = table.game.order(table.units(0), &Move::to(point(4, 4)));
    (table, order)
}

#[test]
fn a_repeated_order_applies_once_and_a_skipped_number_never() {
    let (mut table, order) = started();
    for sequence in [0, 0, 1] {
        table.order(0, sequence, &order);
    }
    table.advance(1);
    for sequence in [1, 3, 2] {
        table.order(0, sequence, &order);
    }
    table.advance(1);
    assert_eq!(table.peers[1].relayed(), [(0, 0), (0, 1), (0, 3)]);
    assert_eq!(table.peers[0].refused(), [(2, Refusal::Lost)]);
    assert_eq!(table.hosted.status(table.now).refused_orders, 1);
}

#[test]
fn an_order_may_name_only_so_many_units() {
    let mut table = Table::custom(2, |settings| settings.units_per_order = 11).started();
    for (sequence, count) in [(0, 12), (1, 11)] {
        let units = table.units(0).into_iter().take(count);
        table.order(
            0,
            sequence,
            &table.game.order(units, &Move::to(point(4, 4))),
        );
    }
    table.advance(1);
    assert_eq!(table.peers[0].refused(), [(0, Refusal::TooManyUnits(11))]);
    assert_eq!(table.peers[1].relayed(), [(0, 1)]);
}

#[test]
fn a_malformed_order_is_refused_to_its_sender_alone() {
    let (mut table, order) = started();
    table.order(0, 0, &order[..order.len() - 1]);
    table.order(0, 1, &order);
    table.advance(1);
    assert!(matches!(
        table.peers[0].refused()[..],
        [(0, Refusal::Malformed(_))]
    ));
    assert_eq!(
        (table.peers[1].relayed(), table.peers[1].refused()),
        (vec![(0, 1)], vec![])
    );
}

#[test]
fn a_flood_of_orders_fills_only_its_own_seats_queue() {
    let (mut table, order) = started();
    let share = SEAT_QUEUE_ORDERS as u32;
    (0..=share).for_each(|sequence| table.order(0, sequence, &order));
    let other = table.game.order(table.units(1), &Move::to(point(4, 4)));
    table.order(1, 0, &other);
    table.advance(1);
    assert_eq!(table.peers[0].refused(), [(share, Refusal::QueueFull)]);
    assert!(table.peers[1].relayed().contains(&(1, 0)));

    table.order(0, share + 1, &order);
    table.wait(seconds(5));
    let mut relayed = table.peers[1].relayed();
    relayed.retain(|&(player, _)| player == 0);
    let expected = (0..share).chain([share + 1]).map(|sequence| (0, sequence));
    assert_eq!(relayed, Vec::from_iter(expected));
}

#[test]
fn a_seats_queue_is_also_bounded_in_bytes() {
    let (mut table, _) = started();
    let scattered = (0..150_000).filter_map(|index| Entity::from_id(index * 200));
    let large = table.game.order(scattered, &Move::to(point(4, 4)));
    assert!(
        (SEAT_QUEUE_BYTES / 2 + 1..=SEAT_QUEUE_BYTES).contains(&large.len()),
        "{}",
        large.len()
    );
    table.order(0, 0, &large);
    table.order(0, 1, &large);
    table.advance(1);
    assert_eq!(table.peers[0].relayed(), [(0, 0)]);
    assert_eq!(table.peers[0].refused(), [(1, Refusal::QueueFull)]);
}

#[test]
fn orders_that_the_end_overtakes_are_refused() {
    let mut table = Table::new(Some(2));
    let client = table.seat();
    let _ = table.seat();
    let order = table.game.order(table.units(0), &Move::to(point(4, 4)));
    table.advance(2);
    table.order(client, 0, &order);
    table.advance(1);
    table.order(client, 1, &order);
    assert_eq!(
        table.peers[client].refused(),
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
        let mut table = Table::of(game.clone(), Some(20));
        let clients = [table.join(None, None), table.join(None, None)];
        let dead = table.units(0)[0];
        let foreign = table.units(1)[0];
        table.order(0, 0, &game.order([dead], &Perish));
        table.advance(2);
        (1..)
            .zip(later(dead, foreign))
            .for_each(|(sequence, bytes)| table.order(0, sequence, &bytes));
        table.advance(u32::MAX);
        table.assert_all_agree(&clients);
        assert_eq!((table.units(0).len(), table.units(1).len()), (11, 12));
        (table.hosted.world().hash(), table.peers[1].relayed().len())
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
