//! A token binds a match, a seat and a role, until a kick revokes it.

use phalanx_client::Event;
use phalanx_lockstep::Command;
use phalanx_lockstep::limits::SILENCE;
use phalanx_protocol::{
    ClientMessage, Dismissal, Hello, MatchId, Occupant, Resume, Rules, Secret, Token,
};
use phalanx_sim::PlayerId;

use crate::table::{DRAW, Table, seconds};

fn dismissal_of(table: &mut Table, token: Token) -> Option<Dismissal> {
    let client = table.greet(token);
    table.peers[client].dismissal().cloned()
}

#[test]
fn a_wrong_hello_is_turned_away_with_its_reason_and_nothing_else() {
    let mut table = Table::new(None);
    let token = table.open_token();
    let rules = Rules::of(&table.game);
    let changed = |change: fn(&mut Hello)| {
        let mut hello = table.hello(token);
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
        let client = table.connect(ClientMessage::Hello(hello));
        assert_eq!(table.peers[client].received.len(), 1);
        assert_eq!(table.peers[client].dismissal(), Some(&dismissal));
    }
    assert!(table.status().clients.is_empty());
}

#[test]
fn each_token_gives_its_own_seat_or_none() {
    let mut table = Table::custom(3, |_| {});
    let clients = [
        table.seat_token(2),
        table.hosted.tokens().spectator,
        table.open_token(),
    ]
    .map(|token| table.join_with(token, |_| {}));
    let seats = clients.map(|client| table.peers[client].replica().player());
    assert_eq!(seats, [Some(PlayerId(2)), None, Some(PlayerId(0))]);
    assert_eq!(
        Table::custom(2, |own| own.open_invite = false)
            .hosted
            .tokens()
            .open,
        None
    );
}

#[test]
fn a_second_login_replaces_the_first_which_cannot_take_the_seat_back() {
    let mut table = Table::new(None);
    let first = table.join_with(table.seat_token(0), |_| {});
    let other = table.join(None, None);
    table.advance(50);
    let second = table.join_with(table.seat_token(0), |_| {});
    assert_eq!(table.peers[first].dismissal(), Some(&Dismissal::Replaced));
    table.restart(seconds(1));
    let first = table.redial(first);
    assert_eq!(table.peers[first].dismissal(), Some(&Dismissal::Replaced));
    let clients = [table.redial(second), table.redial(other)];
    table.stop_and_agree(&clients);
}

fn seat_tokens_of(table: &Table, client: usize) -> Vec<Token> {
    let token = |event: &Event| match event {
        Event::SeatToken(token) => Some(*token),
        _ => None,
    };
    table.peers[client]
        .events
        .iter()
        .filter_map(token)
        .collect()
}

#[test]
fn in_the_lobby_the_open_invite_takes_over_only_a_silent_seat_that_was_entered_by_it() {
    let mut table = Table::new(None);
    let open = table.open_token();
    let private = table.join_with(table.seat_token(0), |settings| settings.ready = false);
    let public = table.join(None, None);
    table.disconnect(private);
    table.wait(2 * SILENCE);
    assert_eq!(dismissal_of(&mut table, open), Some(Dismissal::NoSeat));
    table.peers[public].frozen = true;
    table.wait(SILENCE + seconds(1));
    let successor = table.join(None, None);
    assert_eq!(table.peers[successor].replica().player(), Some(PlayerId(1)));
    // With the seat's token, the first could take the seat back in the match.
    assert_eq!(seat_tokens_of(&table, public), []);
}

#[test]
fn once_the_match_runs_the_open_invite_takes_no_seat_that_anybody_has_had() {
    let mut table = Table::new(None).started();
    let open = table.open_token();
    table.peers[0].frozen = true;
    table.say(1, ClientMessage::Leave);
    table.wait(2 * SILENCE);
    assert_eq!(dismissal_of(&mut table, open), Some(Dismissal::NoSeat));

    table.restart(seconds(1));
    let mut hello = table.hello(open);
    hello.resume = Some(Resume {
        player: Some(PlayerId(0)),
        tenure: 9,
        held: None,
    });
    let pretender = table.connect(ClientMessage::Hello(hello));
    assert_eq!(
        table.peers[pretender].dismissal(),
        Some(&Dismissal::Replaced)
    );
    table.wait(seconds(30));
    assert_eq!(dismissal_of(&mut table, open), Some(Dismissal::NoSeat));
}

#[test]
fn whoever_entered_by_the_open_invite_gets_the_seats_own_until_a_kick_revokes_both() {
    let mut table = Table::custom(3, |_| {});
    let open = table.open_token();
    let early = table.join(None, None);
    let private = table.join_with(table.seat_token(1), |_| {});
    table.command(Command::Start).unwrap();
    let late = table.join(None, None);
    let own = table.seat_token(0);
    assert_eq!(seat_tokens_of(&table, early), [own]);
    assert_eq!(seat_tokens_of(&table, private), []);
    assert_eq!(seat_tokens_of(&table, late), [table.seat_token(2)]);

    let successor = table.join_with(own, |_| {});
    assert_eq!(table.peers[successor].replica().player(), Some(PlayerId(0)));
    table.command(Command::Kick(PlayerId(0))).unwrap();
    for token in [own, open] {
        assert_eq!(dismissal_of(&mut table, token), Some(Dismissal::WrongToken));
    }
}

#[test]
fn a_kick_in_the_lobby_frees_the_seat_under_a_new_token() {
    let mut table = Table::new(None);
    let old = table.seat_token(0);
    let client = table.join_with(old, |_| {});
    table.command(Command::Kick(PlayerId(0))).unwrap();
    assert_eq!(table.peers[client].dismissal(), Some(&Dismissal::Kicked));
    assert_eq!(table.view(0).occupant, Occupant::Vacant);
    assert_eq!(dismissal_of(&mut table, old), Some(Dismissal::WrongToken));
    let new = table.seat_token(0);
    assert_eq!(dismissal_of(&mut table, new), None);
}

#[test]
fn a_kick_in_the_match_revokes_every_way_back_for_good_and_spares_the_others() {
    let mut table = Table::new(None).started();
    let before = table.hosted.tokens();
    let spectator = table.watch();
    table.command(Command::Kick(PlayerId(0))).unwrap();
    table.command(Command::KickSpectators).unwrap();
    assert_eq!(table.peers[spectator].dismissal(), Some(&Dismissal::Kicked));
    table.restart(seconds(1));
    for token in [
        before.seats[0].unwrap(),
        before.open.unwrap(),
        before.spectator,
    ] {
        assert_eq!(dismissal_of(&mut table, token), Some(Dismissal::WrongToken));
    }
    let kicked = table.redial(0);
    let other = table.redial(1);
    assert_eq!(
        table.peers[kicked].dismissal(),
        Some(&Dismissal::WrongToken)
    );
    assert_eq!(table.hosted.tokens().seats[0], None);
    table.advance(2);
    assert_eq!(table.units(0), []);
    table.stop_and_agree(&[other]);
}

#[test]
fn no_secret_is_in_the_replay_the_events_or_the_status() {
    let mut table = Table::new(Some(10)).started();
    table.advance(u32::MAX);
    let tokens = table.hosted.tokens();
    let shown = format!("{:?} {:?} {tokens:?}", table.events, table.status());
    let all = tokens
        .seats
        .into_iter()
        .chain([tokens.open])
        .flatten()
        .chain([tokens.spectator]);
    for secret in all
        .map(|token| token.secret.0.to_vec())
        .chain([DRAW.key.to_vec()])
    {
        let mut places = table.disk.journal.bytes.windows(secret.len());
        assert!(places.all(|place| place != secret));
        assert!(!shown.contains(&format!("{secret:?}")));
    }
}
