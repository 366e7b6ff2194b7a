//! Every message from every kind of client in every phase: no panic, and nothing without the right.

use phalanx_game::orders::Stop;
use phalanx_lockstep::Command;
use phalanx_protocol::{
    Audience, ClientMessage, Entry, Json, Look, Mode, Phase, Report, Request, Resume, SeatView,
    Secret, Token,
};
use phalanx_sim::{PlayerId, StateHash, Tick};

use crate::harness::{Harness, seconds};

#[derive(Clone, Copy, Debug, PartialEq)]
enum When {
    Lobby,
    Running,
    OwnPause,
    OthersPause,
    Held,
    Waiting,
    Ending,
    Suspended,
    Closed,
}

/// Each but the first has said hello. The players have seat 0.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    Stranger,
    Spectator,
    Loading,
    Playing,
    Diverged,
    Leaving,
    Resigned,
    Replaced,
    Kicked,
    Thin,
    ThinSpectator,
    /// With the token of seat 0.
    Watcher,
}

/// What the honest player on seat 1 can tell of the match.
#[derive(Debug, PartialEq)]
struct Effects {
    phase: Phase,
    seats: Vec<SeatView>,
    entries: Vec<Entry>,
    heard: Vec<String>,
}

fn messages(harness: &Harness) -> Vec<ClientMessage> {
    let line = || "hi".parse().unwrap();
    let requests = [
        Request::Ready(true),
        Request::Ready(false),
        Request::Team(1),
        Request::Team(u16::MAX),
        Request::Name("x".parse().unwrap()),
        Request::Chat(Audience::All, line()),
        Request::Chat(Audience::Team, line()),
        Request::Chat(Audience::Spectators, line()),
        Request::Pause,
        Request::Resume,
        Request::Resign,
    ];
    let mut messages: Vec<_> = requests.map(ClientMessage::Request).into();
    let spectator = harness.hosted.tokens().spectator;
    let forged = Token {
        secret: Secret([0; 16]),
        ..spectator
    };
    for token in [spectator, forged, harness.open_token()] {
        let mut hello = harness.hello(token);
        hello.resume = Some(Resume {
            player: Some(PlayerId(1)),
            tenure: u32::MAX,
            held: None,
        });
        messages.push(ClientMessage::Hello(hello));
    }
    let stop = harness.game.order(harness.units(1), &Stop::default());
    for (sequence, bytes) in [(0, stop.clone()), (u32::MAX, stop), (0, vec![0xff])] {
        messages.push(ClientMessage::Order { sequence, bytes });
    }
    for (round, number) in [(0, 0), (1, 0), (1, 1), (1, u32::MAX), (2, 1), (u32::MAX, 0)] {
        messages.push(ClientMessage::Report(Report {
            round,
            loaded: number.into(),
            received: Tick(number),
            first: Tick(number),
            hashes: vec![StateHash(0); 2],
            answered: number,
        }));
        let last = number == 0;
        let bytes = vec![1; number.min(100_000) as usize];
        messages.push(ClientMessage::Upload { round, last, bytes });
    }
    for number in [0, 2, u32::MAX] {
        let view = number;
        let answered = number;
        messages.extend([
            ClientMessage::Seen { view, answered },
            ClientMessage::Step(Tick(number)),
        ]);
        let area = [i32::MAX, number.cast_signed(), i32::MIN, i32::MAX];
        messages.push(ClientMessage::Look(Look::new(
            Some(area),
            Some(number),
            true,
        )));
    }
    for name in ["Stop", "Nap"] {
        messages.push(ClientMessage::Command {
            sequence: 0,
            name: name.to_owned(),
            units: vec![0, 1, u32::MAX],
            fields: Json::default(),
        });
    }
    messages.push(ClientMessage::Leave);
    messages
}

/// Seat 2 stays vacant, so that only the operator starts the match. Gives the honest client too.
fn arrange(when: When, who: Who) -> (Harness, Option<usize>, usize) {
    let mut harness = Harness::custom(3, |settings| settings.free_teams = true);
    let mut honest = harness.join_with(harness.seat_token(1), |_| {});
    if when == When::Waiting {
        harness.send_hello(harness.seat_token(2));
    }
    if when != When::Lobby {
        harness.command(Command::Start).unwrap();
        harness.advance(2);
    }
    if when == When::Waiting {
        harness.restart(seconds(1));
        honest = harness.reconnect(honest);
    }
    let client = introduce(&mut harness, who);
    match (when, client) {
        (When::OwnPause, Some(client)) => harness.request(client, Request::Pause),
        (When::OthersPause, _) => harness.request(honest, Request::Pause),
        (When::Held, _) => harness.command(Command::Pause).unwrap(),
        (When::Suspended, _) => harness.command(Command::Suspend).unwrap(),
        (When::Ending | When::Closed, _) => {
            harness.clients[honest].frozen = true;
            harness.command(Command::End).unwrap();
            harness.wait(seconds(if when == When::Closed { 31 } else { 0 }));
        }
        _ => {}
    }
    (harness, client, honest)
}

fn introduce(harness: &mut Harness, who: Who) -> Option<usize> {
    let client = match who {
        Who::Stranger => return None,
        Who::Thin => return Some(harness.enter(Mode::Thin, harness.seat_token(0))),
        Who::ThinSpectator => {
            return Some(harness.enter(Mode::Thin, harness.hosted.tokens().spectator));
        }
        Who::Watcher => return Some(harness.enter(Mode::Watch, harness.seat_token(0))),
        Who::Spectator => harness.send_hello(harness.hosted.tokens().spectator),
        _ => harness.send_hello(harness.seat_token(0)),
    };
    let transfer = harness.clients[client].transfers()[0];
    let report = |hash| {
        ClientMessage::Report(Report {
            round: 1,
            loaded: transfer.bytes(),
            first: transfer.tick,
            hashes: vec![hash],
            ..Report::default()
        })
    };
    match who {
        Who::Playing => harness.send(client, report(harness.hosted.world().hash())),
        Who::Diverged | Who::Leaving => harness.send(client, report(StateHash(0))),
        Who::Resigned => harness.request(client, Request::Resign),
        Who::Replaced => drop(harness.send_hello(harness.seat_token(0))),
        Who::Kicked => harness.command(Command::Kick(PlayerId(0))).unwrap(),
        _ => {}
    }
    if who == Who::Leaving {
        harness.send(client, ClientMessage::Leave);
    }
    Some(client)
}

/// Plays on to the end. A driver would pass on nothing after a close, but this does.
fn effects(when: When, who: Who, message: Option<usize>) -> (Effects, Option<ClientMessage>) {
    let (mut harness, client, honest) = arrange(when, who);
    let message = message.and_then(|number| messages(&harness).into_iter().nth(number));
    match (message.clone(), client) {
        (Some(message), Some(client)) => {
            harness.clients[client].closed = false;
            harness.send(client, message);
        }
        (Some(message), None) => drop(harness.connect(message)),
        (None, _) => {}
    }
    let phase = harness.hosted.phase();
    let mut seats = [0, 1, 2].map(|seat| harness.view(seat));
    // Anybody may go away, or be sent away.
    seats[0].connected = false;
    harness.clients[honest].frozen = false;
    let _ = harness
        .command(Command::Start)
        .and_then(|()| harness.command(Command::Resume));
    harness.advance(3);
    if when != When::Suspended && when != When::Closed {
        harness.stop_and_agree(&[honest]);
    }
    let turns = harness.disk.turns().into_iter();
    let effects = Effects {
        phase,
        seats: seats.into(),
        entries: turns.flat_map(|turn| turn.entries).collect(),
        heard: harness.clients[honest]
            .heard()
            .into_iter()
            .map(str::to_owned)
            .collect(),
    };
    (effects, message)
}

/// Whether the message is to change what others can tell.
fn has_right(when: When, who: Who, message: &ClientMessage) -> bool {
    use When::*;
    let has_seat = matches!(
        who,
        Who::Loading | Who::Playing | Who::Diverged | Who::Resigned | Who::Thin
    ) && !matches!(when, Suspended | Closed);
    // There is no resigning in the lobby.
    let plays = has_seat && (who != Who::Resigned || when == Lobby) && when != Ending;
    match message {
        ClientMessage::Order { bytes, .. } => plays && bytes.len() > 1,
        ClientMessage::Command { name, .. } => plays && who == Who::Thin && name == "Stop",
        ClientMessage::Leave => plays && when == Lobby && who != Who::Diverged,
        ClientMessage::Request(request) => match request {
            Request::Chat(Audience::All, _) => has_seat,
            Request::Ready(true) | Request::Team(1) | Request::Name(_) => plays && when == Lobby,
            Request::Pause => plays && when == Running,
            Request::Resume => plays && when == OwnPause,
            Request::Resign => plays && when != Lobby,
            _ => false,
        },
        _ => false,
    }
}

#[test]
fn a_message_has_an_effect_on_others_exactly_when_its_sender_has_the_right() {
    use {When::*, Who::*};
    let count = messages(&Harness::new(None)).len();
    let phases = [
        Lobby,
        Running,
        OwnPause,
        OthersPause,
        Held,
        Waiting,
        Ending,
        Suspended,
        Closed,
    ];
    let clients = [
        Stranger,
        Spectator,
        Loading,
        Playing,
        Diverged,
        Leaving,
        Resigned,
        Replaced,
        Kicked,
        Thin,
        ThinSpectator,
        Watcher,
    ];
    for (when, who) in phases
        .into_iter()
        .flat_map(|when| clients.map(|who| (when, who)))
    {
        let (undisturbed, _) = effects(when, who, None);
        for number in 0..count {
            let (effects, message) = effects(when, who, Some(number));
            let message = message.unwrap();
            // Whatever follows a farewell completes it, and in the lobby that frees the seat.
            if (when, who) == (Lobby, Leaving) || (when, who) == (OwnPause, Leaving) {
                assert_eq!((effects.entries, effects.heard), (Vec::new(), Vec::new()));
                continue;
            }
            assert_eq!(
                effects != undisturbed,
                has_right(when, who, &message),
                "{who:?} in {when:?} says {message:.80?}: {effects:?}"
            );
            let is_foreign = |entry: &Entry| entry.player() != PlayerId(0);
            assert!(!effects.entries.iter().any(is_foreign));
            assert_eq!(effects.seats[1].name, undisturbed.seats[1].name);
        }
    }
}

#[test]
fn a_forged_return_takes_no_seat_that_was_entered_by_its_own_invite() {
    let mut harness = Harness::new(None);
    harness.join(None, None);
    harness.join_with(harness.seat_token(1), |_| {});
    harness.restart(seconds(1));
    for token in [harness.open_token(), harness.seat_token(0)] {
        let mut hello = harness.hello(token);
        hello.resume = Some(Resume {
            player: Some(PlayerId(1)),
            tenure: u32::MAX,
            held: None,
        });
        let forger = harness.connect(ClientMessage::Hello(hello));
        assert!(harness.clients[forger].closed && !harness.view(1).connected);
    }
}
