//! The replay format: what is written is read, a cut costs one record, and all damage shows.

use phalanx_protocol::replay::{Header, Reader, Record, ReplayError, Writer};
use phalanx_protocol::{End, EndReason, Entry, PackedSetup, Rules, Turn};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Fx, PlayerId, StateHash, Tick};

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
    let (mut records, mut ends) = (Vec::new(), vec![writer.get_ref().len()]);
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
    assert_eq!(read(&with(record(131, 5, b"state"))).unwrap(), records);
    assert_eq!(damaged_at(&with(record(127, 5, b"state"))), ends[2]);
    assert_eq!(damaged_at(&with(record(131, u32::MAX, b"state"))), ends[2]);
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
