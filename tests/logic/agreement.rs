//! Every hash of every replica is compared, at both ends.

use phalanx_client::ClientError;
use phalanx_protocol::{ClientMessage, Dismissal, End, EndReason, ServerMessage, Turn};
use phalanx_server::Event;
use phalanx_sim::{StateHash, Tick};

use crate::table::Table;

/// The player and the tick of each desync.
fn desyncs(table: &Table) -> Vec<(u16, u32)> {
    let desync = |event: &Event| match event {
        Event::Desync { player, tick, .. } => Some((player.0, tick.0)),
        _ => None,
    };
    table.events.iter().filter_map(desync).collect()
}

#[test]
fn two_bots_the_server_and_the_journal_agree() {
    let mut table = Table::new(Some(600));
    let clients = [
        table.join(Some("wander"), None),
        table.join(Some("wander"), None),
    ];
    table.advance(u32::MAX);
    table.assert_all_agree(&clients);
    let relayed = table.peers[0].relayed();
    assert!(
        relayed.contains(&(0, 0)) && relayed.contains(&(1, 0)),
        "{relayed:?}"
    );
}

#[test]
fn a_corruption_on_any_tick_is_blamed_on_its_replica_once() {
    for wrong in [0, 1, 12, 30] {
        let mut table = Table::new(Some(30));
        let (honest, corrupt) = (
            table.join(Some("wander"), None),
            table.join(None, Some(wrong)),
        );
        table.advance(u32::MAX);
        assert_eq!(desyncs(&table), [(1, wrong)]);
        let peer = &table.peers[corrupt];
        assert!(matches!(peer.failure, Some(ClientError::Desync { tick, .. }) if tick.0 == wrong));
        assert_eq!(peer.replica.as_ref().unwrap().world().tick(), Tick(wrong));
        table.assert_all_agree(&[honest]);
    }
}

#[test]
fn a_lagging_replica_stops_at_its_first_wrong_tick_and_is_blamed_for_that_one() {
    let mut table = Table::new(None);
    table.join(None, None);
    let corrupt = table.join(None, Some(12));
    table.peers[corrupt].frozen = true;
    table.advance(50);
    table.peers[corrupt].frozen = false;
    table.settle();
    assert_eq!(desyncs(&table), [(1, 12)]);
    assert_eq!(
        table.peers[corrupt]
            .replica
            .as_ref()
            .unwrap()
            .world()
            .tick(),
        Tick(12)
    );
}

#[test]
fn a_report_that_skips_repeats_or_runs_ahead_is_a_violation_and_no_desync() {
    for (turns, reports) in [(5, &[1][..]), (5, &[0, 0]), (0, &[0, 1])] {
        let mut table = Table::new(None);
        let (client, _) = (table.seat(), table.seat());
        let hash = table.hosted.world().hash();
        table.advance(turns);
        for &tick in reports {
            table.say(
                client,
                ClientMessage::Hash {
                    tick: Tick(tick),
                    hash,
                },
            );
        }
        assert!(
            matches!(
                table.peers[client].dismissal(),
                Some(Dismissal::Violation(_))
            ),
            "{reports:?}"
        );
        assert_eq!(desyncs(&table), []);
    }
}

#[test]
fn a_replica_does_not_move_on_a_message_that_is_wrong_or_out_of_place() {
    let mut table = Table::new(None);
    let client = table.join(None, None);
    let welcome = table.peers[client].received[0].clone();
    let replica = table.peers[client].replica.as_mut().unwrap();
    let (right, wrong) = (replica.world().hash(), StateHash(0));
    let turn = |tick, previous_hash| {
        ServerMessage::Turn(Turn {
            tick: Tick(tick),
            previous_hash,
            entries: Vec::new(),
        })
    };
    let end = |tick, hash| {
        ServerMessage::End(End {
            tick: Tick(tick),
            hash,
            reason: EndReason::Stopped,
        })
    };

    for message in [turn(0, right), turn(2, right), end(1, right), welcome] {
        assert!(matches!(
            replica.handle_message(message),
            Err(ClientError::Violation(_))
        ));
    }
    for message in [turn(1, wrong), end(0, wrong)] {
        assert!(matches!(
            replica.handle_message(message),
            Err(ClientError::Desync { .. })
        ));
    }
    assert_eq!((replica.world().tick(), replica.end()), (Tick(0), None));
}
