//! An input is tried as all that comes over the wire: a stream in either direction, one frame's
//! payload or a datagram, and an invite. So is the checkpoint, which is made of the same parts.

use std::sync::Arc;

use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, DATAGRAM_BYTES, SERVER_FRAME_BYTES};
use phalanx_protocol::{
    Audience, Chat, ClientMessage, Denial, Dismissal, Encoding, End, EndReason, FrameReader, Held,
    Hello, Invite, Json, Look, Occupant, PackedState, Phase, Receipt, Refusal, Report, Request,
    Resume, Rules, Scene, SeatView, ServerMessage, Start, Transfer, View, Welcome, WireError,
};
use phalanx_replay::Checkpoint;
use phalanx_sim::state::Value;
use phalanx_sim::view::Viewer;
use phalanx_sim::{PlayerId, Verdict, World};

use super::scenes::{self, GAME};
use super::{Depth, Harness, assert_printable, mutation, play};

/// Frames, datagrams and invites.
pub const FRAMES: Harness = Harness {
    name: "frames",
    run,
    seeds,
    mutate: |bytes, dice| match bytes.starts_with(b"phalanx://") || bytes.starts_with(b"{") {
        true => mutation::of_text(bytes, dice),
        false => mutation::of_numbers(bytes, dice),
    },
};

fn run(input: &[u8]) -> Depth {
    let whole = [
        from_client(input),
        from_server(input),
        in_json(input),
        invite(input),
        checkpoint(input),
    ];
    let streams = [
        stream(input, CLIENT_FRAME_BYTES, from_client),
        stream(input, SERVER_FRAME_BYTES, from_server),
    ];
    whole.into_iter().chain(streams).max().unwrap()
}

fn stream(input: &[u8], limit: usize, read: fn(&[u8]) -> Depth) -> Depth {
    let cut_into = |piece: usize| {
        let mut reader = FrameReader::default();
        let mut payloads = Vec::new();
        for piece in input.chunks(piece) {
            reader.push(piece);
            while let Ok(Some(payload)) = reader.next_frame(limit) {
                payloads.push(payload.to_vec());
            }
        }
        payloads
    };
    let payloads = cut_into(usize::MAX);
    assert_eq!(cut_into(1 + input.len() % 13), payloads);
    let depths = payloads.iter().map(|payload| read(payload));
    depths.max().unwrap_or(Depth::Unread)
}

fn refused(error: WireError) -> Depth {
    assert_printable(&error);
    assert_printable(&Dismissal::from(error));
    Depth::Unread
}

/// What is read as JSON must be as sound as it is in bincode.
fn in_json(payload: &[u8]) -> Depth {
    let client = Encoding::Json
        .decode_client(payload)
        .and_then(|it| it.to_frame());
    let server = Encoding::Json
        .decode_server(payload)
        .and_then(|it| it.to_frame());
    let client = client.map_or_else(refused, |frame| from_client(&frame[4..]));
    client.max(server.map_or_else(refused, |frame| from_server(&frame[4..])))
}

fn from_client(payload: &[u8]) -> Depth {
    let message = match ClientMessage::decode(payload) {
        Ok(message) => message,
        Err(error) => return refused(error),
    };
    let frame = message.to_frame().unwrap();
    assert_eq!(ClientMessage::decode(&frame[4..]).unwrap(), message);
    match message {
        ClientMessage::Hello(hello) => {
            assert_printable(&format!("{} {:?}", hello.name, hello.rules))
        }
        ClientMessage::Request(Request::Chat(_, line)) => assert_printable(&line),
        ClientMessage::Order { bytes, .. } => {
            let checked = GAME.check_order(&bytes);
            let described = GAME.describe_order(&bytes);
            assert_eq!(checked.is_ok(), described.is_ok());
            checked
                .inspect_err(|error| assert_printable(&Refusal::malformed(error)))
                .ok();
        }
        ClientMessage::Command { name, fields, .. } => {
            match GAME.order_from_json([], &name, fields.as_str()) {
                Ok(bytes) => drop(GAME.check_order(&bytes)),
                Err(error) => assert_printable(&Refusal::malformed(&error)),
            }
        }
        _ => {}
    }
    Depth::Used
}

fn from_server(payload: &[u8]) -> Depth {
    let message = match ServerMessage::decode(payload) {
        Ok(message) => message,
        Err(error) => return refused(error),
    };
    let frame = message.to_frame().unwrap();
    assert_eq!(ServerMessage::decode(&frame[4..]).unwrap(), message);
    let datagram = Some(&frame[4..]).filter(|payload| payload.len() <= DATAGRAM_BYTES);
    assert_eq!(message.to_datagram().ok().as_deref(), datagram);
    match message {
        ServerMessage::Dismissed(dismissal) => assert_printable(&dismissal),
        ServerMessage::Denied(denial) => assert_printable(&denial),
        ServerMessage::End(end) => assert_printable(&end.reason),
        ServerMessage::Chat(chat) => assert_printable(&format!("{} {}", chat.name, chat.line)),
        ServerMessage::Seats(seats) => seats.iter().for_each(|seat| assert_printable(&seat.name)),
        ServerMessage::View(view) => drop(view.moves().map_err(refused)),
        ServerMessage::Scene(scene) => drop(scene.map().map_err(refused)),
        ServerMessage::Turn(turn) => assert!(turn.size() >= frame.len() - 4),
        ServerMessage::Transfer(transfer) => assert!(transfer.bytes() >= transfer.setup_bytes),
        ServerMessage::Receipts(receipts) => {
            let refusals = receipts.iter().filter_map(|it| it.outcome.as_ref().err());
            refusals.for_each(assert_printable);
        }
        _ => {}
    }
    Depth::Used
}

fn invite(input: &[u8]) -> Depth {
    let Ok(invite) = String::from_utf8_lossy(input).parse::<Invite>() else {
        return Depth::Unread;
    };
    assert_printable(&invite);
    assert_eq!(invite.to_string().parse(), Ok(invite));
    Depth::Used
}

fn checkpoint(payload: &[u8]) -> Depth {
    let checksum = crc32fast::hash(payload).to_le_bytes();
    match Checkpoint::from_bytes(&[b"PHALCKP1", &checksum[..], payload].concat()) {
        Ok(checkpoint) => {
            let unpacked = checkpoint.state.unpack(1 << 16);
            assert!(unpacked.map_or(0, |state| state.len()) <= 1 << 16);
            assert_eq!(
                Checkpoint::from_bytes(&checkpoint.to_bytes().unwrap()),
                Ok(checkpoint)
            );
            Depth::Used
        }
        Err(error) => refused(error),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let world = scenes::world(scenes::setup(scenes::MEADOW));
    let secrets = format!("{}/00000000000000c4/{}", "ab".repeat(32), "7f".repeat(16));
    let invites = ["localhost:7420", "[::1]:1"].map(|host| format!("phalanx://{host}/{secrets}"));
    let client = client_messages(&world, &invites[0].parse().unwrap());
    let server = [server_messages(&world), views()].concat();
    let json = client
        .iter()
        .map(|it| Encoding::Json.encode_client(it))
        .chain(server.iter().map(|it| Encoding::Json.encode_server(it)));
    let json: Vec<_> = json.map(Result::unwrap).collect();
    let client: Vec<_> = client.iter().map(|it| it.to_frame().unwrap()).collect();
    let server: Vec<_> = server.iter().map(|it| it.to_frame().unwrap()).collect();
    let checkpoint = Checkpoint {
        tick: world.tick(),
        state: PackedState::pack(&world.snapshot()),
        receipts: vec![vec![Receipt::refused(1, Refusal::Lost)]],
    };
    let payloads = client.iter().chain(&server).map(|it| it[4..].to_vec());
    let others = [
        client.concat(),
        server.concat(),
        checkpoint.to_bytes().unwrap().split_off(12),
    ];
    payloads
        .chain(others)
        .chain(json)
        .chain(invites.map(Vec::from))
        .collect()
}

fn views() -> Vec<ServerMessage> {
    let mut world = scenes::world(scenes::skirmish());
    let mut viewer = Viewer::new(&world, Some(PlayerId(1)));
    let mut messages = vec![ServerMessage::Scene(Arc::new(Scene::of(&world)))];
    for most in [99, 99, 0] {
        messages.push(ServerMessage::View(Box::new(View::of(
            viewer.changes(&world, most),
        ))));
        play::next_turn(&world).apply(&mut world);
    }
    messages
}

fn client_messages(world: &World, invite: &Invite) -> Vec<ClientMessage> {
    let tick = world.tick();
    let hash = world.hash();
    let mut hello = Hello::replica(&GAME, invite.token, invite.token.secret);
    hello.resume = Some(Resume {
        player: Some(PlayerId(1)),
        tenure: 2,
        held: Some(Held {
            setup: 3,
            tick,
            hash,
            epoch: 4,
        }),
    });
    let units = world.bodies().map(|body| body.entity()).step_by(2);
    let order = GAME.order(units, &phalanx_game::orders::Produce::new("tank", 2));
    vec![
        ClientMessage::Hello(hello),
        ClientMessage::Order {
            sequence: 300,
            bytes: order,
        },
        ClientMessage::Report(Report {
            hashes: vec![hash; 2],
            ..Report::default()
        }),
        ClientMessage::Request(Request::Chat(Audience::Team, "né hao".parse().unwrap())),
        ClientMessage::Upload {
            round: 1,
            last: true,
            bytes: vec![7; 9],
        },
        ClientMessage::Command {
            sequence: 4,
            name: "Build".to_owned(),
            units: vec![1, 2],
            fields: Json::from(&Value::record([
                ("kind", Value::Text("turret".to_owned())),
                ("at", Value::of(&vec![3_u8, 4])),
            ])),
        },
        ClientMessage::Look(Look::default()),
        ClientMessage::Leave,
    ]
}

pub fn server_messages(world: &World) -> Vec<ServerMessage> {
    let tick = world.tick();
    let hash = world.hash();
    let player = PlayerId(1);
    let turn = Arc::new(play::next_turn(world));
    let cause = "no funds".to_owned();
    let reason = EndReason::Verdict(Verdict::new([player], "zones").with_scores([3, 400]));
    let name = "Ada".parse().unwrap();
    let line = "gg".parse().unwrap();
    let chat = Chat {
        tick,
        player: Some(player),
        name,
        audience: Audience::All,
        line,
    };
    let seat = SeatView::new(player, chat.name.clone(), 1, Occupant::Client);
    let mut welcome = Welcome::new(Some(player), 1, 2);
    welcome.step = Some(5);
    welcome.free_teams = true;
    welcome.tick_limit = Some(tick);
    welcome.next_sequence = 3;
    welcome.delay = 4;
    vec![
        ServerMessage::Welcome(welcome),
        ServerMessage::Transfer(Transfer {
            round: 1,
            tick,
            setup: 2,
            setup_bytes: 3,
            start: Start::Snapshot(4),
        }),
        ServerMessage::Chunk {
            round: 1,
            bytes: vec![7; 7],
        },
        ServerMessage::Seats(vec![seat]),
        ServerMessage::Turn(turn.clone()),
        ServerMessage::Recent(vec![turn; 2]),
        ServerMessage::Receipts(vec![Receipt::refused(1, Refusal::Rejected { tick, cause })]),
        ServerMessage::Phase(Phase::Paused(Some(player))),
        ServerMessage::Chat(chat),
        ServerMessage::Denied(Denial::team("it is full")),
        ServerMessage::Desync {
            round: 1,
            tick,
            expected: hash,
            upload_limit: 9,
        },
        ServerMessage::End(End { tick, hash, reason }),
        ServerMessage::Dismissed(Dismissal::Rules(Rules::of(&GAME))),
    ]
}
