//! A token binds a match, a seat and a role, until a kick revokes it.

use phalanx_client::Event;
use phalanx_lockstep::Command;
use phalanx_lockstep::limits::SILENCE;
use phalanx_protocol::{
    ClientMessage, Dismissal, Hello, MatchId, Occupant, Resume, Rules, Secret, Token,
};
use phalanx_sim::PlayerId;

use crate::harness::{Harness, SECRETS, seconds};

fn dismissal_of(harness: &mut Harness, token: Token) -> Option<Dismissal> {
    let client = harness.send_hello(token);
    harness.clients[client].dismissal().cloned()
}

#[test]
fn a_wrong_hello_is_turned_away_with_its_reason_and_nothing_else() {
    let mut harness = Harness::new(None);
    let token = harness.open_token();
    let rules = Rules::of(&harness.game);
    let changed = |change: fn(&mut Hello)| {
        let mut hello = harness.hello(token);
        change(&mut hello);
        hello
    };
    let cases = [
        (changed(|hello| hello.protocol = 0), Dismissal::Protocol(1)),
        (
            changed(|hello| hello.token.match_id = MatchId(8)),
            Dismissal::WrongToken,
        ),
        (
            changed(|hello| hello.rules.as_mut().unwrap().game_version += 1),
            Dismissal::Rules(rules),
        ),
        (
            changed(|hello| {
                (
                    hello.token.secret,
                    hello.rules.as_mut().unwrap().game_version,
                ) = (Secret([0; 16]), 9)
            }),
            Dismissal::WrongToken,
        ),
    ];
    for (hello, dismissal) in cases {
        let client = harness.connect(ClientMessage::Hello(hello));
        assert_eq!(harness.clients[client].received.len(), 1);
        assert_eq!(harness.clients[client].dismissal(), Some(&dismissal));
    }
    assert!(harness.status().clients.is_empty());
}

#[test]
fn each_token_gives_its_own_seat_or_none() {
    let mut harness = Harness::custom(3, |_| {});
    let clients = [
        harness.seat_token(2),
        harness.hosted.tokens().spectator,
        harness.open_token(),
    ]
    .map(|token| harness.join_with(token, |_| {}));
    let seats = clients.map(|client| harness.clients[client].replica().player());
    assert_eq!(seats, [Some(PlayerId(2)), None, Some(PlayerId(0))]);
    assert_eq!(
        Harness::custom(2, |own| own.open_invite = false)
            .hosted
            .tokens()
            .open,
        None
    );
}

#[test]
fn a_second_login_replaces_the_first_which_cannot_take_the_seat_back() {
    let mut harness = Harness::new(None);
    let first = harness.join_with(harness.seat_token(0), |_| {});
    let other = harness.join(None, None);
    harness.advance(50);
    let second = harness.join_with(harness.seat_token(0), |_| {});
    assert_eq!(
        harness.clients[first].dismissal(),
        Some(&Dismissal::Replaced)
    );
    harness.restart(seconds(1));
    let first = harness.reconnect(first);
    assert_eq!(
        harness.clients[first].dismissal(),
        Some(&Dismissal::Replaced)
    );
    let clients = [harness.reconnect(second), harness.reconnect(other)];
    harness.stop_and_agree(&clients);
}

fn seat_tokens_of(harness: &Harness, client: usize) -> Vec<Token> {
    let token = |event: &Event| match event {
        Event::SeatToken(token) => Some(*token),
        _ => None,
    };
    harness.clients[client]
        .events
        .iter()
        .filter_map(token)
        .collect()
}

#[test]
fn in_the_lobby_the_open_invite_takes_over_only_a_silent_seat_that_was_entered_by_it() {
    let mut harness = Harness::new(None);
    let open = harness.open_token();
    let private = harness.join_with(harness.seat_token(0), |settings| settings.ready = false);
    let public = harness.join(None, None);
    harness.disconnect(private);
    harness.wait(2 * SILENCE);
    assert_eq!(dismissal_of(&mut harness, open), Some(Dismissal::NoSeat));
    harness.clients[public].frozen = true;
    harness.wait(SILENCE + seconds(1));
    let successor = harness.join(None, None);
    assert_eq!(
        harness.clients[successor].replica().player(),
        Some(PlayerId(1))
    );
    // With the seat's token, the first could take the seat back in the match.
    assert_eq!(seat_tokens_of(&harness, public), []);
}

#[test]
fn once_the_match_runs_the_open_invite_takes_no_seat_that_anybody_has_had() {
    let mut harness = Harness::new(None).started();
    let open = harness.open_token();
    harness.clients[0].frozen = true;
    harness.send(1, ClientMessage::Leave);
    harness.wait(2 * SILENCE);
    assert_eq!(dismissal_of(&mut harness, open), Some(Dismissal::NoSeat));

    harness.restart(seconds(1));
    let mut hello = harness.hello(open);
    hello.resume = Some(Resume {
        player: Some(PlayerId(0)),
        tenure: 9,
        held: None,
    });
    let pretender = harness.connect(ClientMessage::Hello(hello));
    assert_eq!(
        harness.clients[pretender].dismissal(),
        Some(&Dismissal::Replaced)
    );
    harness.wait(seconds(30));
    assert_eq!(dismissal_of(&mut harness, open), Some(Dismissal::NoSeat));
}

#[test]
fn whoever_entered_by_the_open_invite_gets_the_seats_own_until_a_kick_revokes_both() {
    let mut harness = Harness::custom(3, |_| {});
    let open = harness.open_token();
    let early = harness.join(None, None);
    let private = harness.join_with(harness.seat_token(1), |_| {});
    harness.command(Command::Start).unwrap();
    let late = harness.join(None, None);
    let own = harness.seat_token(0);
    assert_eq!(seat_tokens_of(&harness, early), [own]);
    assert_eq!(seat_tokens_of(&harness, private), []);
    assert_eq!(seat_tokens_of(&harness, late), [harness.seat_token(2)]);

    let successor = harness.join_with(own, |_| {});
    assert_eq!(
        harness.clients[successor].replica().player(),
        Some(PlayerId(0))
    );
    harness.command(Command::Kick(PlayerId(0))).unwrap();
    for token in [own, open] {
        assert_eq!(
            dismissal_of(&mut harness, token),
            Some(Dismissal::WrongToken)
        );
    }
}

#[test]
fn a_kick_in_the_lobby_frees_the_seat_under_a_new_token() {
    let mut harness = Harness::new(None);
    let old = harness.seat_token(0);
    let client = harness.join_with(old, |_| {});
    harness.command(Command::Kick(PlayerId(0))).unwrap();
    assert_eq!(
        harness.clients[client].dismissal(),
        Some(&Dismissal::Kicked)
    );
    assert_eq!(harness.view(0).occupant, Occupant::Vacant);
    assert_eq!(dismissal_of(&mut harness, old), Some(Dismissal::WrongToken));
    let new = harness.seat_token(0);
    assert_eq!(dismissal_of(&mut harness, new), None);
}

#[test]
fn a_kick_in_the_match_revokes_every_way_back_for_good_and_spares_the_others() {
    let mut harness = Harness::new(None).started();
    let before = harness.hosted.tokens();
    let spectator = harness.watch();
    harness.command(Command::Kick(PlayerId(0))).unwrap();
    harness.command(Command::KickSpectators).unwrap();
    assert_eq!(
        harness.clients[spectator].dismissal(),
        Some(&Dismissal::Kicked)
    );
    harness.restart(seconds(1));
    for token in [
        before.seats[0].unwrap(),
        before.open.unwrap(),
        before.spectator,
    ] {
        assert_eq!(
            dismissal_of(&mut harness, token),
            Some(Dismissal::WrongToken)
        );
    }
    let kicked = harness.reconnect(0);
    let other = harness.reconnect(1);
    assert_eq!(
        harness.clients[kicked].dismissal(),
        Some(&Dismissal::WrongToken)
    );
    assert_eq!(harness.hosted.tokens().seats[0], None);
    harness.advance(2);
    assert_eq!(harness.units(0), []);
    harness.stop_and_agree(&[other]);
}

#[test]
fn no_secret_is_in_the_replay_the_events_or_the_status() {
    let mut harness = Harness::new(Some(10)).started();
    harness.advance(u32::MAX);
    let tokens = harness.hosted.tokens();
    let shown = format!("{:?} {:?} {tokens:?}", harness.events, harness.status());
    let all = tokens
        .seats
        .into_iter()
        .chain([tokens.open])
        .flatten()
        .chain([tokens.spectator]);
    for secret in all
        .map(|token| token.secret.0.to_vec())
        .chain([SECRETS.key.to_vec()])
    {
        let mut places = harness.disk.journal.bytes.windows(secret.len());
        assert!(places.all(|place| place != secret));
        assert!(!shown.contains(&format!("{secret:?}")));
    }
}
