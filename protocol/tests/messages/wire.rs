//! The bytes of messages: pinned, bounded, and safe to read whatever they are.

use phalanx_protocol::limits::{
    CHAT_BYTES, CLIENT_FRAME_BYTES, NAME_BYTES, REASON_BYTES, SERVER_FRAME_BYTES,
};
use phalanx_protocol::{
    ALPN, Audience, Build, Chat, ClientMessage, Denial, Dismissal, End, EndReason, Entry, Forfeit,
    ForfeitCause, Held, Hello, MatchId, Mode, Occupant, PROTOCOL_VERSION, Phase, Receipt, Refusal,
    Report, Request, Resume, Rules, SeatView, Secret, ServerMessage, Start, Token, Transfer, Turn,
    Welcome, WireError,
};
use phalanx_sim::limits::{ORDER_BYTES, PLAYERS};
use phalanx_sim::{PlayerId, StateHash, Tick, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::bytes;

const HASH: StateHash = StateHash(0x1122_3344_5566_7788);

fn end(reason: EndReason) -> ServerMessage {
    ServerMessage::End(End {
        tick: Tick(6),
        hash: HASH,
        reason,
    })
}

fn rejected(cause: String) -> Refusal {
    Refusal::Rejected {
        tick: Tick(6),
        cause,
    }
}

#[test]
fn client_messages_keep_their_bytes() {
    let token = Token {
        match_id: MatchId(4),
        secret: Secret([0xee; 16]),
    };
    let mut hello = Hello::new(Mode::Replica, token, Secret([0xdd; 16]));
    hello.rules = Some(Rules {
        game: "go".to_owned(),
        game_version: 2,
        rules_version: 3,
    });
    hello.name = "A".parse().unwrap();
    hello.resume = Some(Resume {
        player: Some(PlayerId(5)),
        tenure: 6,
        held: Some(Held {
            setup: 7,
            tick: Tick(8),
            hash: StateHash(9),
            epoch: 10,
        }),
    });
    let cases = [
        (
            ClientMessage::Hello(hello),
            "37000000 00 01 01 02676f 02 03 04 eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee 00 \
             dddddddddddddddddddddddddddddddd 0141 01 0105 06 01 07 08 09 0a 00 00",
        ),
        (
            ClientMessage::Order {
                sequence: 300,
                bytes: vec![0xff, 7],
            },
            "07000000 01 fb2c01 02ff07",
        ),
        (
            ClientMessage::Report(Report {
                round: 1,
                loaded: 2,
                received: Tick(6),
                first: Tick(5),
                hashes: vec![HASH],
                answered: 7,
            }),
            "10000000 02 01 02 06 05 01 fd8877665544332211 07",
        ),
        (ClientMessage::Leave, "01000000 03"),
        (ClientMessage::Subscribe, "01000000 0a"),
        (
            ClientMessage::Select(Default::default()),
            "09000000 0d 00 00 00 00 00 00 00 00",
        ),
        (ClientMessage::Spectate, "01000000 0f"),
        (
            ClientMessage::Request(Request::Chat(Audience::Team, "A".parse().unwrap())),
            "05000000 04 03 01 0141",
        ),
        (ClientMessage::Request(Request::Resign), "02000000 04 06"),
        (
            ClientMessage::Upload {
                round: 2,
                last: true,
                bytes: vec![7],
            },
            "05000000 05 02 01 0107",
        ),
    ];
    for (message, frame) in cases {
        assert_eq!(message.to_frame().unwrap(), bytes(frame), "{message:?}");
        assert_eq!(ClientMessage::decode(&bytes(frame)[4..]), Ok(message));
    }
}

#[test]
fn server_messages_keep_their_bytes() {
    let order = Entry::Order {
        player: PlayerId(1),
        sequence: 9,
        bytes: vec![7],
    };
    let turn = Turn {
        tick: Tick(6),
        previous_hash: HASH,
        entries: vec![order],
    };
    let receipts = vec![
        Receipt::refused(4, Refusal::QueueFull),
        Receipt {
            sequence: 5,
            outcome: Ok(Tick(6)),
        },
        Receipt::refused(6, rejected("no".to_owned())),
    ];
    let verdict = Verdict::new([PlayerId(1)], "ko").with_scores([0, 9]);
    let cases = [
        (
            ServerMessage::Dismissed(Dismissal::Protocol(1)),
            "03000000 00 00 01",
        ),
        (
            ServerMessage::Turn(turn.into()),
            "11000000 02 06 fd8877665544332211 01 00 01 09 0107",
        ),
        (
            ServerMessage::Receipts(receipts),
            "0f000000 03 03 040101 050006 060103 06 026e6f",
        ),
        (
            end(EndReason::Verdict(verdict)),
            "14000000 04 06 fd8877665544332211 03 0101 026b6f 020009",
        ),
        (
            end(EndReason::Stopped),
            "0c000000 04 06 fd8877665544332211 02",
        ),
        (
            ServerMessage::SeatToken(Token {
                match_id: MatchId(4),
                secret: Secret([0xee; 16]),
            }),
            "12000000 11 04 eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee",
        ),
        (
            ServerMessage::Forfeits(vec![Forfeit {
                player: PlayerId(3),
                cause: ForfeitCause::Kicked,
            }]),
            "04000000 12 01 03 02",
        ),
        (
            ServerMessage::Roster(Default::default()),
            "05000000 16 00 00 00 00",
        ),
    ];
    for (message, frame) in cases {
        assert_eq!(message.to_frame().unwrap(), bytes(frame), "{message:?}");
        assert_eq!(ServerMessage::decode(&bytes(frame)[4..]), Ok(message));
    }
}

#[test]
fn the_messages_around_the_turns_keep_their_bytes() {
    let mut welcome = Welcome::new(Some(PlayerId(1)), 2, 3);
    welcome.next_sequence = 4;
    welcome.delay = 5;
    welcome.free_teams = true;
    let transfer = Transfer {
        round: 1,
        tick: Tick(2),
        setup: 3,
        setup_bytes: 4,
        start: Start::Snapshot(5),
    };
    let forfeit = Turn {
        tick: Tick(6),
        previous_hash: StateHash(7),
        entries: vec![Entry::Forfeit {
            player: PlayerId(8),
        }],
    };
    let seat = SeatView::new(PlayerId(2), "A".parse().unwrap(), 3, Occupant::Bot);
    let chat = Chat {
        tick: Tick(6),
        player: None,
        name: "A".parse().unwrap(),
        audience: Audience::Spectators,
        line: "B".parse().unwrap(),
    };
    let desync = ServerMessage::Desync {
        round: 1,
        tick: Tick(2),
        expected: StateHash(3),
        upload_limit: 4,
    };
    let round = 1;
    let chunk = vec![7];
    for (message, payload) in [
        (ServerMessage::Dismissed(Dismissal::Failed), "00 0d"),
        (
            ServerMessage::Welcome(welcome),
            "01 0101 02 03 00 04 05 00 01",
        ),
        (ServerMessage::Transfer(transfer), "05 01 02 03 04 0205"),
        (
            ServerMessage::Chunk {
                round,
                bytes: chunk,
            },
            "06 01 0107",
        ),
        (
            ServerMessage::Recent(vec![forfeit.into()]),
            "07 01 06 07 01 0108",
        ),
        (
            ServerMessage::Seats(vec![seat]),
            "08 01 02 0141 03 02 00 01 00",
        ),
        (
            ServerMessage::Phase(Phase::Paused(Some(PlayerId(3)))),
            "09 02 0103",
        ),
        (ServerMessage::Chat(chat), "0a 06 00 0141 02 0142"),
        (ServerMessage::Denied(Denial::NotYourPause), "0b 04"),
        (desync, "0c 01 02 03 04"),
    ] {
        assert_eq!(
            message.to_datagram().unwrap(),
            bytes(payload),
            "{message:?}"
        );
        assert_eq!(ServerMessage::decode(&bytes(payload)), Ok(message));
    }
}

#[test]
fn names_and_chat_are_bounded_and_made_harmless_as_they_are_read() {
    let name = |text: &str| [&[4, 2, text.len() as u8], text.as_bytes()].concat();
    let harmless = ClientMessage::Request(Request::Name("?[2Ja?b?".parse().unwrap()));
    assert_eq!(
        ClientMessage::decode(&name("\u{1b}[2Ja\nb\u{202e}")),
        Ok(harmless)
    );
    for excess in [0, 1] {
        let length = (CHAT_BYTES + excess) as u16;
        let chat = [
            &[4, 3, 0, 251][..],
            &length.to_le_bytes(),
            &vec![b'a'; length.into()],
        ];
        for payload in [name(&"a".repeat(NAME_BYTES + excess)), chat.concat()] {
            assert_eq!(ClientMessage::decode(&payload).is_ok(), excess == 0);
        }
    }
}

#[test]
fn the_tls_protocol_name_carries_the_version() {
    assert_eq!(ALPN, format!("phalanx/{PROTOCOL_VERSION}").as_bytes());
}

#[test]
fn a_hello_may_end_before_its_build_but_not_within_it() {
    let token = Token {
        match_id: MatchId(4),
        secret: Secret([0xee; 16]),
    };
    let mut hello = Hello::new(Mode::Replica, token, Secret([0xdd; 16]));
    let payload_of = |hello: &Hello| {
        let frame = ClientMessage::Hello(hello.clone()).to_frame();
        frame.unwrap().split_off(4)
    };
    let mut short = payload_of(&hello);
    assert_eq!(short.split_off(short.len() - 2), [0, 0]);
    let decoded = ClientMessage::decode(&short);
    assert_eq!(decoded, Ok(ClientMessage::Hello(hello.clone())));

    hello.build = Some(Build {
        schema: 11,
        fingerprint: 12,
    });
    hello.ground = true;
    let long = payload_of(&hello);
    assert_eq!(long, [&short[..], &[1, 11, 12, 1]].concat());
    let decoded = ClientMessage::decode(&long);
    assert_eq!(decoded, Ok(ClientMessage::Hello(hello)));
    for length in 0..long.len() {
        let is_hello = ClientMessage::decode(&long[..length]).is_ok();
        assert_eq!(is_hello, length == short.len(), "{length}");
    }
}

#[test]
fn a_hello_of_another_version_is_known_by_its_version_whatever_follows() {
    let error = ClientMessage::decode(&bytes("00 02 ffffff")).unwrap_err();
    assert_eq!(error, WireError::Version(2));
    assert_eq!(
        Dismissal::from(error),
        Dismissal::Protocol(PROTOCOL_VERSION)
    );
}

#[test]
fn the_largest_order_fits_a_frame_and_a_larger_message_does_not() {
    let order = |length| ClientMessage::Order {
        sequence: u32::MAX,
        bytes: vec![1; length],
    };
    let frame = order(ORDER_BYTES).to_frame().unwrap();
    assert!(ClientMessage::decode(&frame[4..]) == Ok(order(ORDER_BYTES)));
    assert!(matches!(
        order(CLIENT_FRAME_BYTES).to_frame(),
        Err(WireError::TooLong { .. })
    ));
}

#[test]
fn forged_lengths_and_trailing_bytes_are_errors() {
    let endless = "fd ffffffffffffff7f";
    for payload in [
        format!("00 01 {endless}"),
        format!("01 00 {endless}"),
        "03 00".to_owned(),
    ] {
        let result = ClientMessage::decode(&bytes(&payload));
        assert!(
            matches!(result, Err(WireError::Malformed(_))),
            "{payload}: {result:?}"
        );
    }
    for payload in [format!("06 00 {endless}"), format!("02 01 00 {endless}")] {
        let result = ServerMessage::decode(&bytes(&payload));
        assert!(
            matches!(result, Err(WireError::Malformed(_))),
            "{payload}: {result:?}"
        );
    }
}

#[test]
fn verdicts_and_receipts_are_read_up_to_their_limits_and_no_further() {
    for excess in [0, 1] {
        let text = "a".repeat(REASON_BYTES + usize::from(excess));
        let players = 0..PLAYERS + excess;
        let verdicts = [
            Verdict::new([], &text),
            Verdict::new(players.clone().map(PlayerId), ""),
            Verdict::new([], "").with_scores(players.map(u64::from)),
        ];
        let receipts = [Refusal::Malformed(text.clone()), rejected(text)]
            .map(|reason| ServerMessage::Receipts(vec![Receipt::refused(0, reason)]));
        for message in verdicts
            .map(EndReason::Verdict)
            .map(end)
            .iter()
            .chain(&receipts)
        {
            let decoded = ServerMessage::decode(&message.to_frame().unwrap()[4..]);
            assert_eq!(decoded.is_ok(), excess == 0, "{message:?}");
        }
    }
}

#[test]
fn text_from_a_peer_cannot_steer_a_terminal() {
    let text = || "\u{1b}[2J\nall is well".to_owned();
    let rules = Rules {
        game: text(),
        game_version: 1,
        rules_version: 1,
    };
    let shown = [
        Dismissal::Violation(text()).to_string(),
        Dismissal::Busy(text()).to_string(),
        Denial::Team(text()).to_string(),
        Dismissal::Rules(rules).to_string(),
        Refusal::Malformed(text()).to_string(),
        rejected(text()).to_string(),
        EndReason::Verdict(Verdict::new([], &text())).to_string(),
    ];
    assert!(!shown.concat().contains(char::is_control), "{shown:?}");
}

proptest! {
    #[test]
    fn any_bytes_are_an_error_or_a_message_that_survives_a_round_trip(
        payload in vec(prop_oneof![0_u8..13, 250_u8..=255, any::<u8>()], 0..24),
    ) {
        if let Ok(message) = ClientMessage::decode(&payload) {
            prop_assert_eq!(ClientMessage::decode(&message.to_frame().unwrap()[4..]), Ok(message));
        }
        if let Ok(message) = ServerMessage::decode(&payload) {
            let frame = message.to_frame().unwrap();
            prop_assert!(frame.len() <= SERVER_FRAME_BYTES);
            prop_assert_eq!(ServerMessage::decode(&frame[4..]), Ok(message));
        }
    }
}
