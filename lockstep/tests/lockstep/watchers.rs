//! Watchers get every hash and nothing else, and take no seat.

use phalanx_lockstep::Command;
use phalanx_protocol::{
    Audience, ClientMessage, Dismissal, Held, Mode, Occupant, Request, Resume, ServerMessage,
};
use phalanx_sim::{PlayerId, StateHash, Tick};

use crate::table::{Table, seconds};

fn hashes(table: &Table, client: usize) -> Vec<(u32, StateHash)> {
    let batches = table.peers[client]
        .received
        .iter()
        .filter_map(|message| match message {
            ServerMessage::Hashes { first, hashes } => {
                Some((first.0..).zip(hashes.iter().copied()))
            }
            _ => None,
        });
    batches.flatten().collect()
}

fn truth(table: &Table) -> Vec<(u32, StateHash)> {
    let before = table
        .disk
        .turns()
        .into_iter()
        .map(|turn| turn.previous_hash);
    (0..)
        .zip(before.chain([table.hosted.world().hash()]))
        .collect()
}

#[test]
fn a_watcher_with_a_players_invite_leaves_the_seat_free_and_gets_each_hash() {
    let mut table = Table::custom(2, |_| {});
    let watchers = [table.open_token(), table.seat_token(0)].map(|it| table.enter(Mode::Watch, it));
    assert_eq!(table.view(0).occupant, Occupant::Vacant);
    let players = [(); 2].map(|()| table.join(Some("wander"), None));
    let spectator = table.watch();
    for client in [players[0], spectator] {
        table.ask(
            client,
            Request::Chat(Audience::All, "psst".parse().unwrap()),
        );
    }
    table.advance(70);
    table.stop_and_agree(&players);
    for watcher in watchers {
        assert_eq!(hashes(&table, watcher), truth(&table));
        let peer = &table.peers[watcher];
        assert!(peer.heard().is_empty() && peer.turns().is_empty() && peer.transfers().is_empty());
        assert!(matches!(peer.received.last(), Some(ServerMessage::End(_))));
    }
}

#[test]
fn a_watcher_that_returns_skips_no_tick_and_one_that_comes_late_begins_at_the_present() {
    let mut table = Table::custom(2, |_| {}).started();
    table.advance(50);
    let mut hello = table.hello_as(Mode::Watch, table.open_token());
    let held = Some(Held {
        setup: 0,
        tick: Tick(20),
        hash: truth(&table)[20].1,
        epoch: 0,
    });
    hello.resume = Some(Resume {
        player: None,
        tenure: 0,
        held,
    });
    let back = table.connect(ClientMessage::Hello(hello));
    let late = table.enter(Mode::Watch, table.open_token());
    table.advance(5);
    assert_eq!(hashes(&table, back), truth(&table)[21..]);
    assert_eq!(hashes(&table, late), truth(&table)[50..]);
}

#[test]
fn a_watcher_is_delayed_like_a_spectator() {
    let mut table = Table::custom(2, |settings| settings.spectator_delay = seconds(1));
    let watcher = table.enter(Mode::Watch, table.seat_token(1));
    let mut table = table.started();
    table.advance(50);
    assert_eq!(hashes(&table, watcher), truth(&table)[..=20]);
}

#[test]
fn players_watchers_leave_the_spectators_their_places_and_go_with_their_token() {
    let mut table = Table::custom(2, |settings| settings.spectators = 1);
    let [first, second] = [0, 1].map(|it| table.enter(Mode::Watch, table.seat_token(it)));
    assert_eq!(table.peers[second].dismissal(), Some(&Dismissal::NoSeat));
    let spectator = table.enter(Mode::Watch, table.hosted.tokens().spectator);
    table.command(Command::Kick(PlayerId(0))).unwrap();
    assert_eq!(table.peers[first].dismissal(), Some(&Dismissal::Kicked));
    assert!(!table.peers[spectator].closed);
}
