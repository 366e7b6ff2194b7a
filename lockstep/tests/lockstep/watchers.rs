//! Watchers get every hash and nothing else, and take no seat.

use phalanx_lockstep::Command;
use phalanx_protocol::{
    Audience, ClientMessage, Dismissal, Held, Mode, Occupant, Request, Resume, ServerMessage,
};
use phalanx_sim::{PlayerId, StateHash, Tick};

use crate::harness::{Harness, seconds};

fn hashes(harness: &Harness, client: usize) -> Vec<(u32, StateHash)> {
    let batches = harness.clients[client]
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

fn truth(harness: &Harness) -> Vec<(u32, StateHash)> {
    let before = harness
        .disk
        .turns()
        .into_iter()
        .map(|turn| turn.previous_hash);
    (0..)
        .zip(before.chain([harness.hosted.world().hash()]))
        .collect()
}

#[test]
fn a_watcher_with_a_players_invite_leaves_the_seat_free_and_gets_each_hash() {
    let mut harness = Harness::custom(2, |_| {});
    let watchers = [harness.open_token(), harness.seat_token(0)]
        .map(|token| harness.enter(Mode::Watch, token));
    assert_eq!(harness.view(0).occupant, Occupant::Vacant);
    let players = [(); 2].map(|()| harness.join(Some("wander"), None));
    let spectator = harness.watch();
    for client in [players[0], spectator] {
        harness.request(
            client,
            Request::Chat(Audience::All, "psst".parse().unwrap()),
        );
    }
    harness.advance(70);
    harness.stop_and_agree(&players);
    for watcher in watchers {
        assert_eq!(hashes(&harness, watcher), truth(&harness));
        let peer = &harness.clients[watcher];
        assert!(peer.heard().is_empty() && peer.turns().is_empty() && peer.transfers().is_empty());
        assert!(matches!(peer.received.last(), Some(ServerMessage::End(_))));
    }
}

#[test]
fn a_watcher_that_returns_skips_no_tick_and_one_that_comes_late_begins_at_the_present() {
    let mut harness = Harness::custom(2, |_| {}).started();
    harness.advance(50);
    let mut hello = harness.hello_as(Mode::Watch, harness.open_token());
    let held = Some(Held {
        setup: 0,
        tick: Tick(20),
        hash: truth(&harness)[20].1,
        epoch: 0,
    });
    hello.resume = Some(Resume {
        player: None,
        tenure: 0,
        held,
    });
    let back = harness.connect(ClientMessage::Hello(hello));
    let late = harness.enter(Mode::Watch, harness.open_token());
    harness.advance(5);
    assert_eq!(hashes(&harness, back), truth(&harness)[21..]);
    assert_eq!(hashes(&harness, late), truth(&harness)[50..]);
}

#[test]
fn a_watcher_is_delayed_like_a_spectator() {
    let mut harness = Harness::custom(2, |settings| settings.spectator_delay = seconds(1));
    let watcher = harness.enter(Mode::Watch, harness.seat_token(1));
    let mut harness = harness.started();
    harness.advance(50);
    assert_eq!(hashes(&harness, watcher), truth(&harness)[..=20]);
}

#[test]
fn players_watchers_leave_the_spectators_their_places_and_go_with_their_token() {
    let mut harness = Harness::custom(2, |settings| settings.spectators = 1);
    let [first, second] =
        [0, 1].map(|player| harness.enter(Mode::Watch, harness.seat_token(player)));
    assert_eq!(
        harness.clients[second].dismissal(),
        Some(&Dismissal::NoSeat)
    );
    let spectator = harness.enter(Mode::Watch, harness.hosted.tokens().spectator);
    harness.command(Command::Kick(PlayerId(0))).unwrap();
    assert_eq!(harness.clients[first].dismissal(), Some(&Dismissal::Kicked));
    assert!(!harness.clients[spectator].closed);
}
