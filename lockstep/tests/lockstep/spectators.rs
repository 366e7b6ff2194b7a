//! A spectator's delay covers all that could tell of the present.

use phalanx_lockstep::{Command, Event};
use phalanx_protocol::{
    Audience, ClientMessage, Dismissal, Held, Phase, Request, Resume, ServerMessage, Start,
};
use phalanx_replay::Reader;
use phalanx_sim::Tick;

use crate::harness::{Harness, seconds};

const DELAY: u32 = 20 * 30;

fn delayed() -> Harness {
    let mut harness = Harness::custom(2, |settings| {
        settings.spectator_delay = seconds(20);
        settings.checkpoint_work = 1;
    });
    harness.join(Some("wander"), None);
    harness.join(None, None);
    harness
}

#[test]
fn a_spectator_who_comes_early_or_late_or_after_a_restart_is_kept_behind_until_the_end() {
    let mut harness = delayed();
    let early = harness.watch();
    harness.advance(DELAY);
    assert_eq!(harness.clients[early].tick(), 0);
    harness.advance(1000);
    let late = harness.watch();
    assert_eq!(
        [early, late].map(|client| harness.clients[client].tick()),
        [1000; 2]
    );
    assert_eq!(harness.clients[late].transfers()[0].tick, Tick(900));
    let is_datagram = |message: &_| matches!(message, ServerMessage::Recent(_));
    assert!(!harness.clients[early].received.iter().any(is_datagram));

    // The checkpoint is of tick 1,500, and they have to wait until they may see that.
    let public = harness.status().public_bytes;
    harness.restart(seconds(1));
    assert_eq!(harness.status().public_bytes, public);
    let clients = [
        harness.reconnect(0),
        harness.reconnect(1),
        harness.reconnect(early),
        harness.watch(),
    ];
    harness.advance(490);
    assert_eq!(harness.clients[clients[3]].transfers(), []);
    harness.advance(20);
    assert_eq!(
        clients.map(|client| harness.clients[client].tick()),
        [2110, 2110, 1510, 1510]
    );
    harness.command(Command::End).unwrap();
    harness.wait(seconds(21));
    harness.assert_all_agree(&clients);
}

#[test]
fn after_the_end_a_spectator_gets_the_last_stretch_at_the_pace_of_the_match() {
    let mut harness = delayed();
    let spectator = harness.watch();
    harness.advance(DELAY + 100);
    harness.request(
        0,
        Request::Chat(Audience::All, "well played".parse().unwrap()),
    );
    harness.command(Command::End).unwrap();
    harness.wait(seconds(10));
    let is_over = |message: &_| matches!(message, ServerMessage::Phase(Phase::Over));
    let peer = &harness.clients[spectator];
    assert_eq!(peer.tick(), 100 + DELAY / 2);
    assert!(peer.heard().is_empty() && !peer.received.iter().any(is_over));
    harness.assert_all_agree(&[0, 1]);

    harness.wait(seconds(10));
    let peer = &harness.clients[spectator];
    assert!(peer.heard() == ["well played"] && peer.received.iter().any(is_over));
    harness.assert_all_agree(&[spectator]);
    assert_eq!(harness.events.last(), Some(&Event::Closed));
}

#[test]
fn a_last_stretch_holds_the_match_only_while_somebody_watches_and_until_it_is_closed() {
    for is_cut_by_the_operator in [false, true] {
        let mut harness = delayed();
        let spectator = harness.watch();
        harness.advance(DELAY + 100);
        harness.command(Command::End).unwrap();
        harness.wait(seconds(1));
        assert!(!harness.events.contains(&Event::Closed));
        match is_cut_by_the_operator {
            true => {
                harness.command(Command::Close).unwrap();
                let last = harness.clients[spectator].received.last();
                assert!(matches!(last, Some(ServerMessage::End(_))), "{last:?}");
            }
            false => harness.disconnect(spectator),
        }
        assert_eq!(harness.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn the_delay_covers_chat_and_the_replay_and_a_pause_does_not_shorten_it() {
    let mut harness = delayed();
    let spectator = harness.watch();
    harness.advance(10);
    harness.request(0, Request::Chat(Audience::All, "attack".parse().unwrap()));
    harness.request(0, Request::Pause);
    harness.wait(seconds(60));
    harness.advance(DELAY - 1);
    assert!(harness.clients[spectator].heard().is_empty());
    let public = &harness.disk.journal.bytes[..harness.status().public_bytes as usize];
    let mut reader = Reader::open(public).unwrap();
    while reader.next_record().unwrap().is_some() {}
    assert_eq!(reader.tick(), Tick(9));
    harness.advance(1);
    assert_eq!(harness.clients[spectator].heard(), ["attack"]);
}

#[test]
fn a_spectator_cannot_get_ahead_by_claiming_the_present() {
    let mut harness = delayed();
    harness.advance(DELAY + 10);
    let world = harness.hosted.world();
    let mut hello = harness.hello(harness.hosted.tokens().spectator);
    let held = Held {
        setup: harness.clients[0].transfers()[0].setup,
        tick: world.tick(),
        hash: world.hash(),
        epoch: 0,
    };
    hello.resume = Some(Resume {
        player: None,
        tenure: 0,
        held: Some(held),
    });
    let spectator = harness.connect(ClientMessage::Hello(hello));
    assert_eq!(
        harness.clients[spectator].transfers()[0].start,
        Start::Setup
    );
    assert_eq!(
        harness.clients[spectator].turns().last().unwrap().tick,
        Tick(10)
    );
}

#[test]
fn spectators_are_limited_and_one_who_returns_does_not_count_twice() {
    let mut harness = Harness::custom(2, |settings| settings.spectators = 1).started();
    let first = harness.watch();
    let second = harness.watch();
    assert_eq!(
        harness.clients[second].dismissal(),
        Some(&Dismissal::NoSeat)
    );
    let again = harness.reconnect(first);
    assert!(harness.clients[first].closed);
    harness.stop_and_agree(&[again]);
}

#[test]
fn a_spectator_learns_of_a_resignation_at_its_delay_also_after_a_restart() {
    let mut harness =
        Harness::custom(3, |settings| settings.spectator_delay = seconds(20)).started();
    let early = harness.watch();
    harness.request(2, Request::Resign);
    let knows = |harness: &Harness, client: usize| {
        harness.clients[client].received.iter().any(|message| {
            matches!(message, ServerMessage::Seats(seats) if seats.iter().any(|seat| seat.forfeited))
        })
    };
    harness.advance(DELAY / 2);
    assert!(knows(&harness, 0) && !knows(&harness, early));

    harness.restart(seconds(1));
    harness.reconnect(0);
    harness.reconnect(1);
    let late = harness.watch();
    harness.advance(DELAY / 2 - 10);
    assert!(!knows(&harness, late));
    harness.advance(20);
    assert!(knows(&harness, late));
}
