//! Who gets a seat, and when a match starts and ends.

use std::time::Duration;

use phalanx_game::orders::Stop;
use phalanx_protocol::{ClientMessage, Dismissal, EndReason, Hello, Rules, Token};
use phalanx_server::Event;
use phalanx_sim::PlayerId;

use crate::table::Table;

#[test]
fn the_clock_starts_when_the_last_seat_is_taken() {
    let mut table = Table::new(None);
    table.join(None, None);
    assert_eq!(table.hosted.poll_timeout(), None);
    table.now += Duration::from_secs(100);
    table.join(None, None);
    assert_eq!(
        table.hosted.poll_timeout(),
        Some(table.now + Duration::from_secs(1) / 30)
    );
    let joined = |player| Event::Joined(PlayerId(player));
    assert_eq!(table.events, [joined(0), joined(1), Event::Started]);
}

#[test]
fn a_wrong_hello_is_turned_away_with_its_reason() {
    let mut table = Table::new(None);
    let (hello, rules) = (table.hello(), Rules::of(&table.game));
    let other_rules = Rules {
        game_version: rules.game_version + 1,
        ..rules.clone()
    };
    let stranger = Hello {
        token: Token([8; 16]),
        rules: other_rules.clone(),
        ..hello.clone()
    };
    let cases = [
        (
            Hello {
                protocol: 0,
                ..hello.clone()
            },
            Dismissal::Protocol(hello.protocol),
        ),
        (stranger, Dismissal::WrongToken),
        (
            Hello {
                rules: other_rules,
                ..hello
            },
            Dismissal::Rules(rules),
        ),
    ];
    for (hello, dismissal) in cases {
        let client = table.connect(ClientMessage::Hello(hello));
        assert_eq!(table.peers[client].received.len(), 1);
        assert_eq!(table.peers[client].dismissal(), Some(&dismissal));
    }
    assert!(table.hosted.standings().all(|seat| !seat.connected));
}

#[test]
fn a_second_hello_gets_no_second_seat() {
    let mut table = Table::new(None);
    let client = table.seat();
    table.say(client, ClientMessage::Hello(table.hello()));
    assert!(matches!(
        table.peers[client].dismissal(),
        Some(Dismissal::Violation(_))
    ));
    assert!(table.hosted.standings().all(|seat| !seat.connected));
}

#[test]
fn a_seat_that_is_left_in_the_lobby_is_as_new_for_the_next_client() {
    let mut table = Table::new(None);
    let first = table.join(None, None);
    let stop = table.game.order(table.units(0), &Stop::default());
    table.order(first, 0, &stop);
    table.order(first, 1, &stop);
    table.disconnect(first);

    let second = table.join(None, None);
    table.join(None, None);
    table.order(second, 0, &stop);
    table.advance(1);
    assert_eq!(table.peers[second].relayed(), [(0, 0)]);
    assert!(!table.peers[second].closed);
}

#[test]
fn a_seat_that_is_left_during_the_match_is_not_given_away() {
    let mut table = Table::new(Some(20));
    let (stays, leaves) = (table.join(None, None), table.join(None, None));
    table.advance(5);
    table.disconnect(leaves);
    let late = table.seat();
    assert_eq!(table.peers[late].dismissal(), Some(&Dismissal::NoSeat));
    table.advance(u32::MAX);
    table.assert_all_agree(&[stays]);
}

#[test]
fn a_deserted_match_ends_at_its_limit_or_at_once_if_it_has_none() {
    for (limit, tick, reason) in [
        (Some(9), 9, EndReason::TickLimit),
        (None, 3, EndReason::Deserted),
    ] {
        let mut table = Table::new(limit);
        let clients = [table.seat(), table.seat()];
        table.advance(3);
        clients
            .into_iter()
            .for_each(|client| table.disconnect(client));
        table.advance(100);
        assert_eq!(
            (table.tick(), table.hosted.end().unwrap().reason.clone()),
            (tick, reason)
        );
        assert_eq!(table.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn a_match_that_is_stopped_in_the_lobby_leaves_a_whole_replay() {
    let mut table = Table::new(None);
    let client = table.join(None, None);
    table.hosted.handle_stop(table.now);
    table.settle();
    table.assert_all_agree(&[client]);
    assert_eq!(table.events.last(), Some(&Event::Closed));
}
