//! The replay format: what is written is read, a cut costs one record, and all damage shows.

use std::sync::Arc;

use phalanx_protocol::limits::{KEYFRAME_BYTES, SERVER_FRAME_BYTES};
use phalanx_protocol::{End, EndReason, Entry, PackedSetup, PackedState, Rules, Turn};
use phalanx_replay::{Header, Keyframe, Reader, Record, ReplayError, Spacing, Writer};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Fx, Game, PlayerId, Runtime, StateHash, Tick, World};

/// A small replay, its records, and the offsets at which the header and each record end.
struct Sample {
    file: Vec<u8>,
    records: Vec<Record>,
    ends: Vec<usize>,
}

fn header() -> Header {
    let setup = Setup::new(Map::open(8, 8, Fx::ONE).unwrap());
    Header {
        rules: Rules {
            game: "go".to_owned(),
            game_version: 1,
            rules_version: 1,
        },
        start: Tick(0),
        setup: PackedSetup::pack(&setup).unwrap(),
    }
}

fn sample() -> Sample {
    let mut writer = Writer::create(Vec::new(), &header()).unwrap();
    let mut records = Vec::new();
    let mut ends = vec![writer.get_ref().len()];
    for tick in 1..=4 {
        let order = Entry::Order {
            player: PlayerId(0),
            sequence: tick,
            bytes: vec![1, 2, 3],
        };
        let turn = Turn {
            tick: Tick(tick),
            previous_hash: StateHash(u64::MAX - u64::from(tick)),
            entries: vec![order; tick as usize % 3],
        };
        writer.turn(&turn).unwrap();
        records.push(Record::Turn(turn));
        ends.push(writer.get_ref().len());
    }
    let end = End {
        tick: Tick(4),
        hash: StateHash(4),
        reason: EndReason::TickLimit,
    };
    writer.end(&end).unwrap();
    records.push(Record::End(end));
    ends.push(writer.get_ref().len());
    Sample {
        file: writer.get_ref().clone(),
        records,
        ends,
    }
}

fn read(file: &[u8]) -> Result<Vec<Record>, ReplayError> {
    let mut reader = Reader::open(file)?;
    std::iter::from_fn(|| reader.next_record().transpose()).collect()
}

/// A record as the documentation lays it out, made without the writer.
fn record(kind: u8, length: u32, payload: &[u8]) -> Vec<u8> {
    let head = [&length.to_le_bytes()[..], &[kind]].concat();
    let checksum = |bytes: &[u8]| crc32fast::hash(bytes).to_le_bytes();
    [&head, &checksum(&head)[..], payload, &checksum(payload)].concat()
}

/// `onward` is where its tick's turn ends, and `previous` where the last keyframe starts.
fn keyframe_record(tick: u32, onward: usize, previous: usize) -> Vec<u8> {
    let wide = [7, onward as u64, previous as u64].map(u64::to_le_bytes);
    let payload = [&tick.to_le_bytes()[..], wide.as_flattened(), b"state"].concat();
    record(130, payload.len() as u32, &payload)
}

fn keyframe(tick: u32) -> Keyframe {
    Keyframe {
        tick: Tick(tick),
        hash: StateHash(7),
        state: PackedState(b"state".to_vec()),
    }
}

fn empty_turn(tick: u32) -> Turn {
    Turn {
        tick: Tick(tick),
        previous_hash: StateHash(7),
        entries: Vec::new(),
    }
}

fn damaged_at(file: &[u8]) -> usize {
    match read(file) {
        Err(ReplayError::Damaged { offset, .. }) => offset as usize,
        other => panic!("expected damage, got {other:?}"),
    }
}

#[test]
fn what_is_written_is_read() {
    let Sample { file, records, .. } = sample();
    assert_eq!(Reader::open(&file[..]).unwrap().header(), &header());
    assert_eq!(read(&file).unwrap(), records);
}

#[test]
fn a_cut_anywhere_costs_only_the_record_that_was_cut() {
    let Sample {
        file,
        records,
        ends,
    } = sample();
    for length in 0..file.len() {
        match ends.iter().filter(|&&end| end <= length).count() {
            0 => assert!(
                read(&file[..length]).is_err(),
                "{length} bytes hold no header"
            ),
            whole => assert_eq!(read(&file[..length]).unwrap(), records[..whole - 1]),
        }
    }
}

#[test]
fn every_flipped_bit_is_an_error_and_never_a_torn_end() {
    let Sample { file, .. } = sample();
    for bit in 0..file.len() * 8 {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&damaged).is_err(), "bit {bit} went unnoticed");
    }
}

#[test]
fn a_lost_repeated_or_trailing_record_is_damage() {
    let Sample { file, ends, .. } = sample();
    let splice = |up_to: usize, from: usize| [&file[..ends[up_to]], &file[ends[from]..]].concat();
    assert_eq!(damaged_at(&splice(1, 2)), ends[1], "a lost turn");
    assert_eq!(damaged_at(&splice(3, 4)), ends[3], "a lost last turn");
    assert_eq!(damaged_at(&splice(2, 1)), ends[2], "a repeated turn");
    assert_eq!(damaged_at(&splice(5, 4)), ends[5], "a repeated end");
}

#[test]
fn an_ancillary_record_is_passed_over_and_an_unknown_essential_one_is_not() {
    let Sample {
        file,
        records,
        ends,
    } = sample();
    let with = |record: Vec<u8>| [&file[..ends[2]], &record, &file[ends[2]..]].concat();
    assert_eq!(read(&with(record(200, 5, b"state"))).unwrap(), records);
    assert_eq!(damaged_at(&with(record(127, 5, b"state"))), ends[2]);
    assert_eq!(damaged_at(&with(record(200, u32::MAX, b"state"))), ends[2]);
}

#[test]
fn a_newer_format_and_a_foreign_file_are_refused_by_name() {
    let mut file = sample().file;
    file[8] = 2;
    assert!(matches!(read(&file), Err(ReplayError::Format(2))));
    assert!(matches!(
        read(b"type octile\nheight 4\n"),
        Err(ReplayError::NotAReplay)
    ));
}

#[test]
fn a_length_up_to_its_kinds_limit_is_a_torn_end_and_beyond_it_damage() {
    let Sample { file, ends, .. } = sample();
    for (kind, limit) in [(129, SERVER_FRAME_BYTES), (130, KEYFRAME_BYTES)] {
        let with = |length: usize| [&file[..ends[2]], &record(kind, length as u32, b"")].concat();
        assert_eq!(read(&with(limit)).unwrap().len(), 2);
        assert_eq!(damaged_at(&with(limit + 1)), ends[2]);
    }
}

#[test]
fn a_keyframe_must_name_its_turn_and_follow_the_last_keyframe() {
    let Sample { file, ends, .. } = sample();
    let first = &file[..ends[3]];
    let second = &[first, &keyframe_record(2, ends[2], 0)].concat()[..];
    for (before, tick, onward, previous, is_sound) in [
        (first, 3, ends[3], 0, true),
        (first, 2, ends[2], 0, true),
        (first, 3, ends[2], 0, false),
        (first, 2, ends[3], 0, false),
        (first, 4, ends[2], 0, false),
        (first, 3, ends[3], ends[1], false),
        (second, 3, ends[3], ends[3], true),
        (second, 3, ends[3], 0, false),
        (second, 2, ends[2], ends[3], false),
        (second, 1, ends[1], ends[3], false),
    ] {
        let file = [before, &keyframe_record(tick, onward, previous)].concat();
        if is_sound {
            let last = read(&file).unwrap().pop();
            assert_eq!(last, Some(Record::Keyframe(keyframe(tick))));
        } else {
            assert_eq!(damaged_at(&file), before.len(), "tick {tick}");
        }
    }
}

#[test]
fn a_replay_that_starts_late_must_begin_with_its_state() {
    let header = Header {
        start: Tick(5),
        ..header()
    };
    let begin = || Writer::create(Vec::new(), &header).unwrap();
    let mut with = begin();
    let mut without = begin();
    let length = with.get_ref().len();
    damaged_at(with.get_ref());
    without.turn(&empty_turn(6)).unwrap();
    assert_eq!(damaged_at(without.get_ref()), length);
    with.keyframe(&keyframe(5)).unwrap();
    with.turn(&empty_turn(6)).unwrap();
    assert_eq!(read(with.get_ref()).unwrap().len(), 2);
}

#[test]
fn the_writer_refuses_a_keyframe_that_a_reader_would() {
    let mut writer = Writer::create(Vec::new(), &header()).unwrap();
    writer.turn(&empty_turn(1)).unwrap();
    let overtaken = writer.file_position();
    writer.turn(&empty_turn(2)).unwrap();
    assert!(writer.keyframe(&keyframe(1)).is_err(), "of another tick");
    writer.keyframe(&keyframe(2)).unwrap();
    assert!(writer.keyframe(&keyframe(2)).is_err(), "a second time");
    assert!(writer.keyframe_taken_at(&keyframe(1), overtaken).is_err());
    assert_eq!(read(writer.get_ref()).unwrap().len(), 3);
}

#[test]
fn a_keyframe_is_due_by_the_bytes_since_the_last_and_never_twice_for_a_tick() {
    let game = Game::builder("go", 1).build().unwrap();
    let setup = Arc::new(Setup::new(Map::open(8, 8, Fx::ONE).unwrap()));
    let mut world = World::new(&game, setup, &Runtime::default()).unwrap();
    let mut writer = Writer::create(Vec::new(), &header()).unwrap();
    let state = PackedState(vec![0; 5000]);
    let large = Keyframe {
        state,
        ..keyframe(0)
    };
    writer.keyframe(&large).unwrap();
    assert!(!writer.wants_last_keyframe(Spacing::Auto, &world));
    let length = writer.get_ref().len();
    for tick in 1..1000 {
        writer.turn(&empty_turn(tick)).unwrap();
        world.step(&[]);
        let is_due = writer.get_ref().len() - length >= 3 * 5000;
        assert_eq!(writer.wants_keyframe(Spacing::Auto, &world), is_due);
    }
    assert!(writer.wants_keyframe(Spacing::Auto, &world));
    assert!(writer.wants_last_keyframe(Spacing::Auto, &world));
    assert!(!writer.wants_last_keyframe(Spacing::Never, &world));
}

#[test]
fn after_a_seek_an_earlier_keyframe_that_was_written_late_is_passed_over() {
    let mut writer = Writer::create(Vec::new(), &header()).unwrap();
    writer.turn(&empty_turn(1)).unwrap();
    let taken = writer.file_position();
    writer.turn(&empty_turn(2)).unwrap();
    writer.keyframe_taken_at(&keyframe(1), taken).unwrap();
    writer.keyframe(&keyframe(2)).unwrap();
    let mut reader = Reader::open(std::io::Cursor::new(writer.get_ref())).unwrap();
    reader.seek_near(Tick(2)).unwrap();
    let next = reader.next_record().unwrap();
    assert_eq!(next, Some(Record::Keyframe(keyframe(2))));
}
