//! The bytes that released modules read and write. If a test here fails, keep the type's old
//! encoding for the interface: never change the expected bytes.

use phalanx_protocol::{Entry, Receipt, Refusal, codec};
use phalanx_sim::setup::Domain;
use phalanx_sim::{Fx, KindId, Shape, StateHash, Tick, Vec2, Verdict};

use super::*;
use crate::{Figure, RulesError, SetupSummary};

#[track_caller]
fn assert_bytes(value: impl Serialize, expected: &[u8]) {
    assert_eq!(codec::encode(&value, MESSAGE_BYTES).unwrap(), expected);
}

/// A fixed-point number travels as a double.
fn numbers(numbers: &[f64]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_le_bytes()).collect()
}

#[test]
fn every_request_keeps_its_bytes() {
    let setup = || PackedSetup(vec![9]);
    let entities = || vec![Entity::from_id(5).unwrap()];
    let player = PlayerId(3);
    let order = Entry::Order {
        player,
        sequence: 4,
        bytes: vec![8],
    };
    let turn = Turn {
        tick: Tick(7),
        previous_hash: StateHash(6),
        entries: vec![order, Entry::Forfeit { player }],
    };
    let era = Era {
        rules: Rules {
            game: "g".to_owned(),
            game_version: 2,
            rules_version: 1,
        },
        setup: setup(),
        schema: None,
    };
    let diff = Request::Diff {
        setup: Some(setup()),
        most: 20,
    };
    let spectate = Request::Spectate {
        fog: Some(player),
        ids: entities(),
    };
    let with_own_fields = true;
    assert_bytes(Request::Manifest, &[0]);
    assert_bytes(Request::Open(setup()), &[1, 1, 9]);
    assert_bytes(Request::DescribeSetup { with_own_fields }, &[2, 1]);
    assert_bytes(Request::DescribeOrder, &[3]);
    assert_bytes(Request::OrderName, &[4]);
    assert_bytes(Request::Start, &[5]);
    assert_bytes(Request::Restore, &[6]);
    assert_bytes(Request::Migrate(era.into()), &[7, 1, b'g', 2, 1, 1, 9, 0]);
    let turn_bytes = [7, 6, 2, 0, 3, 4, 1, 8, 1, 3].as_slice();
    assert_bytes(
        Request::TakeTurn(turn.clone()),
        &[&[8], turn_bytes].concat(),
    );
    assert_bytes(Request::Receipts(turn), &[&[9], turn_bytes].concat());
    assert_bytes(Request::State, &[10]);
    assert_bytes(Request::Records { with_rest: true }, &[11, 1]);
    assert_bytes(Request::RecordsOf(entities()), &[12, 1, 5]);
    assert_bytes(Request::Events, &[13]);
    assert_bytes(diff, &[14, 1, 1, 9, 20]);
    assert_bytes(Request::Scene, &[15]);
    assert_bytes(Request::Teams, &[16]);
    assert_bytes(Request::Figures, &[17]);
    assert_bytes(spectate, &[18, 1, 3, 1, 5]);
    assert_bytes(Request::NoteEvents, &[19]);
    assert_bytes(Request::Show("{}".to_owned()), &[20, 2, b'{', b'}']);
}

#[test]
fn summaries_and_receipts_keep_their_bytes() {
    let verdict = Verdict::new([PlayerId(4)], "z").with_scores([5]);
    let status = Status {
        summary: StateSummary {
            tick: Tick(1),
            hash: StateHash(2),
            units: 3,
        },
        end: Some(EndReason::Verdict(verdict)),
    };
    assert_bytes(status, &[1, 2, 3, 1, 3, 1, 4, 1, b'z', 1, 5]);
    let setup = SetupSummary {
        players: 1,
        seed: 2,
        tick_rate: 3,
        map_width: 4,
        map_height: 5,
        spawned: 6,
        state_bytes: 7,
    };
    assert_bytes(setup, &[1, 2, 3, 4, 5, 6, 7]);

    let applied = Receipt {
        sequence: 1,
        outcome: Ok(Tick(2)),
    };
    let rejected = Refusal::Rejected {
        tick: Tick(2),
        cause: "x".to_owned(),
    };
    assert_bytes(applied, &[1, 0, 2]);
    assert_bytes(Receipt::refused(1, rejected), &[1, 1, 3, 2, 1, b'x']);
}

#[test]
fn errors_keep_their_bytes() {
    use RulesError::{Migration, Module, Panic, Setup, State, Unpack};
    let errors = [Unpack, Setup, State, Migration, Panic, Module];
    for (number, error) in (0..).zip(errors) {
        assert_bytes(error("x".to_owned()), &[number, 1, b'x']);
    }
}

#[test]
fn a_figure_keeps_its_bytes_with_every_shape_and_domain() {
    let offset = Vec2::int(9, 10);
    let radius = Fx::int(11);
    let size = Vec2::int(12, 13);
    for (number, domain) in (0..).zip([Domain::Ground, Domain::Air, Domain::Static]) {
        let figure = Figure {
            entity: Entity::from_id(1).unwrap(),
            player: PlayerId(2),
            kind: KindId(3),
            position: Vec2::int(4, 5),
            velocity: Vec2::int(6, 7),
            radius: Fx::int(8),
            shapes: vec![
                Shape::Circle { offset, radius },
                Shape::Rect { offset, size },
            ],
            domain: Some(domain),
            speed: Fx::int(14),
            is_shot: number == 0,
            is_sensor: number == 1,
            is_active: number == 2,
            is_marching: true,
        };
        let expected = [
            vec![1, 2, 3],
            numbers(&[4.0, 5.0, 6.0, 7.0, 8.0]),
            vec![2, 0],
            numbers(&[9.0, 10.0, 11.0]),
            vec![1],
            numbers(&[9.0, 10.0, 12.0, 13.0]),
            vec![1, number],
            numbers(&[14.0]),
            Vec::from_iter((0..3).map(|flag| u8::from(flag == number))),
            vec![1],
        ];
        assert_bytes(figure, &expected.concat());
    }
}
