//! A spectator's delay covers all that could tell of the present.

use phalanx_lockstep::{Command, Event};
use phalanx_protocol::{
    Audience, ClientMessage, Dismissal, Held, Phase, Request, Resume, ServerMessage, Start,
};
use phalanx_replay::Reader;
use phalanx_sim::Tick;

use crate::table::{Table, seconds};

const DELAY: u32 = 20 * 30;

fn delayed() -> Table {
    let mut table = Table::custom(2, |settings| {
        settings.spectator_delay = seconds(20);
        settings.checkpoint_work = 1;
    });
    table.join(Some("wander"), None);
    table.join(None, None);
    table
}

#[test]
fn a_spectator_who_comes_early_or_late_or_after_a_restart_is_kept_behind_until_the_end() {
    let mut table = delayed();
    let early = table.watch();
    table.advance(DELAY);
    assert_eq!(table.peers[early].tick(), 0);
    table.advance(1000);
    let late = table.watch();
    assert_eq!(
        [early, late].map(|client| table.peers[client].tick()),
        [1000; 2]
    );
    assert_eq!(table.peers[late].transfers()[0].tick, Tick(900));
    let is_datagram = |message: &_| matches!(message, ServerMessage::Recent(_));
    assert!(!table.peers[early].received.iter().any(is_datagram));

    // The checkpoint is of tick 1,500, and they have to wait until they may see that.
    let public = table.status().public_bytes;
    table.restart(seconds(1));
    assert_eq!(table.status().public_bytes, public);
    let clients = [
        table.redial(0),
        table.redial(1),
        table.redial(early),
        table.watch(),
    ];
    table.advance(490);
    assert_eq!(table.peers[clients[3]].transfers(), []);
    table.advance(20);
    assert_eq!(
        clients.map(|client| table.peers[client].tick()),
        [2110, 2110, 1510, 1510]
    );
    table.command(Command::End).unwrap();
    table.wait(seconds(21));
    table.assert_all_agree(&clients);
}

#[test]
fn after_the_end_a_spectator_gets_the_last_stretch_at_the_pace_of_the_match() {
    let mut table = delayed();
    let spectator = table.watch();
    table.advance(DELAY + 100);
    table.ask(
        0,
        Request::Chat(Audience::All, "well played".parse().unwrap()),
    );
    table.command(Command::End).unwrap();
    table.wait(seconds(10));
    let is_over = |message: &_| matches!(message, ServerMessage::Phase(Phase::Over));
    let peer = &table.peers[spectator];
    assert_eq!(peer.tick(), 100 + DELAY / 2);
    assert!(peer.heard().is_empty() && !peer.received.iter().any(is_over));
    table.assert_all_agree(&[0, 1]);

    table.wait(seconds(10));
    let peer = &table.peers[spectator];
    assert!(peer.heard() == ["well played"] && peer.received.iter().any(is_over));
    table.assert_all_agree(&[spectator]);
    assert_eq!(table.events.last(), Some(&Event::Closed));
}

#[test]
fn a_last_stretch_holds_the_match_only_while_somebody_watches_and_until_it_is_closed() {
    for is_cut_by_the_operator in [false, true] {
        let mut table = delayed();
        let spectator = table.watch();
        table.advance(DELAY + 100);
        table.command(Command::End).unwrap();
        table.wait(seconds(1));
        assert!(!table.events.contains(&Event::Closed));
        match is_cut_by_the_operator {
            true => {
                table.command(Command::Close).unwrap();
                let last = table.peers[spectator].received.last();
                assert!(matches!(last, Some(ServerMessage::End(_))), "{last:?}");
            }
            false => table.disconnect(spectator),
        }
        assert_eq!(table.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn the_delay_covers_chat_and_the_replay_and_a_pause_does_not_shorten_it() {
    let mut table = delayed();
    let spectator = table.watch();
    table.advance(10);
    table.ask(0, Request::Chat(Audience::All, "attack".parse().unwrap()));
    table.ask(0, Request::Pause);
    table.wait(seconds(60));
    table.advance(DELAY - 1);
    assert!(table.peers[spectator].heard().is_empty());
    let public = &table.disk.journal.bytes[..table.status().public_bytes as usize];
    let mut reader = Reader::open(public).unwrap();
    while reader.next_record().unwrap().is_some() {}
    assert_eq!(reader.tick(), Tick(9));
    table.advance(1);
    assert_eq!(table.peers[spectator].heard(), ["attack"]);
}

#[test]
fn a_spectator_cannot_get_ahead_by_claiming_the_present() {
    let mut table = delayed();
    table.advance(DELAY + 10);
    let world = table.hosted.world();
    let mut hello = table.hello(table.hosted.tokens().spectator);
    let held = Held {
        setup: table.peers[0].transfers()[0].setup,
        tick: world.tick(),
        hash: world.hash(),
        epoch: 0,
    };
    hello.resume = Some(Resume {
        player: None,
        tenure: 0,
        held: Some(held),
    });
    let spectator = table.connect(ClientMessage::Hello(hello));
    assert_eq!(table.peers[spectator].transfers()[0].start, Start::Setup);
    assert_eq!(
        table.peers[spectator].turns().last().unwrap().tick,
        Tick(10)
    );
}

#[test]
fn spectators_are_limited_and_one_who_returns_does_not_count_twice() {
    let mut table = Table::custom(2, |settings| settings.spectators = 1).started();
    let first = table.watch();
    let second = table.watch();
    assert_eq!(table.peers[second].dismissal(), Some(&Dismissal::NoSeat));
    let again = table.redial(first);
    assert!(table.peers[first].closed);
    table.stop_and_agree(&[again]);
}

#[test]
fn a_spectator_learns_of_a_resignation_at_its_delay_also_after_a_restart() {
    let mut table = Table::custom(3, |settings| settings.spectator_delay = seconds(20)).started();
    let early = table.watch();
    table.ask(2, Request::Resign);
    let knows = |table: &Table, client: usize| {
        table.peers[client].received.iter().any(|message| {
            matches!(message, ServerMessage::Seats(seats) if seats.iter().any(|it| it.forfeited))
        })
    };
    table.advance(DELAY / 2);
    assert!(knows(&table, 0) && !knows(&table, early));

    table.restart(seconds(1));
    table.redial(0);
    table.redial(1);
    let late = table.watch();
    table.advance(DELAY / 2 - 10);
    assert!(!knows(&table, late));
    table.advance(20);
    assert!(knows(&table, late));
}
