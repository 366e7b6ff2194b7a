//! An input is a replay, whose checksums are mended, or else a [`recipe`] for one.

mod recipe;

use std::io::Cursor;

use phalanx_replay::{Playback, Reader, ReplayError, Stretches};
use phalanx_sim::{Random, Runtime, StateHash, Tick};

use super::scenes::GAME;
use super::{Depth, Harness, assert_printable, dice, forgery, mutation, play};

/// Replays: read, played, cut into stretches and sought in.
pub const REPLAYS: Harness = Harness {
    name: "replays",
    run,
    seeds,
    mutate,
};

const MAGIC: &[u8] = b"PHALANXR";

/// The last tick that was played with its hash, or what stopped that.
type Played = Result<(Tick, StateHash), ReplayError>;

fn seeds() -> Vec<Vec<u8>> {
    let recipes = recipe::seeds();
    let files = recipes.iter().map(|it| recipe::follow(it).unwrap().file);
    files.chain(recipes.clone()).collect()
}

fn mutate(bytes: &mut Vec<u8>, dice: &mut Random) {
    if !bytes.starts_with(MAGIC) {
        return mutation::of_numbers(bytes, dice);
    }
    // In place, since records state their lengths and point to each other. Near a record's ends
    // lie its numbers, and the rest is mostly packed.
    let mut ends = vec![bytes.len()];
    if let Ok(mut reader) = Reader::open(&bytes[..]) {
        ends.push(reader.bytes_read() as usize);
        while let Ok(Some(_)) = reader.next_record() {
            ends.push(reader.bytes_read() as usize);
        }
    }
    let place = (super::pick(&ends, dice) + dice.below(56) as usize).saturating_sub(14);
    match (bytes.get_mut(place), dice.below(8)) {
        (Some(byte), 1..4) => *byte = dice.bits() as u8,
        (Some(byte), 4..) => *byte = byte.wrapping_add(dice.below(5) as u8).wrapping_sub(2),
        _ => bytes.truncate(place),
    }
}

fn run(input: &[u8]) -> Depth {
    let (file, last) = if input.starts_with(MAGIC) {
        let mut file = input.to_vec();
        forgery::reseal(&mut file);
        (file, None)
    } else if let Some(made) = recipe::follow(input) {
        (made.file, made.last)
    } else {
        return Depth::Unread;
    };
    let Ok(mut reader) = Reader::open(&file[..]).inspect_err(assert_printable) else {
        return Depth::Unread;
    };
    let header = reader.header().clone();
    if header
        .setup
        .unpack()
        .is_ok_and(|setup| !play::is_small(&setup))
    {
        return Depth::Read;
    }
    while let Ok(Some(_)) = reader.next_record().inspect_err(assert_printable) {}
    let dice = &mut dice(crc32fast::hash(input).into());
    let mut stepped = false;
    let played = match dice.below(3) {
        0 => Playback::open(Cursor::new(&file[..]), &GAME, &Runtime::default())
            .and_then(|playback| to_the_end(playback, &mut stepped)),
        1 => by_stretches(&file, &mut stepped),
        _ => {
            let length = reader.tick().0 - header.start.0;
            let ticks = [(); 2].map(|()| header.start.after(dice.below(length + 1)));
            by_seeking(&file, ticks, &mut stepped)
        }
    };
    match (played, last) {
        (played, Some(last)) => assert_eq!(played.unwrap(), last, "an honest replay verifies"),
        (Err(error), None) => assert_printable(&error),
        (Ok(_), None) => {}
    }
    if stepped { Depth::Used } else { Depth::Read }
}

fn to_the_end(mut playback: Playback<Cursor<&[u8]>>, stepped: &mut bool) -> Played {
    loop {
        match playback.advance() {
            Ok(true) => *stepped = true,
            Ok(false) => return Ok((playback.tick(), playback.simulation().hash())),
            Err(error) => {
                if error.first_bad_tick().is_some() {
                    playback.compare_at_next_keyframe(8)?;
                }
                return Err(error);
            }
        }
    }
}

fn by_stretches(file: &[u8], stepped: &mut bool) -> Played {
    let outcomes = Stretches::of(Reader::open(file)?).map(|stretch| {
        Playback::open_stretch(Cursor::new(file), &GAME, &Runtime::default(), stretch)
            .and_then(|playback| to_the_end(playback, stepped))
    });
    outcomes
        .reduce(Result::and)
        .expect("there is a last stretch")
}

fn by_seeking(file: &[u8], [first, second]: [Tick; 2], stepped: &mut bool) -> Played {
    let mut playback = Playback::open_near(Cursor::new(file), &GAME, &Runtime::default(), first)?;
    for tick in [first, second] {
        playback.seek(tick)?;
        assert_eq!(playback.tick(), tick);
    }
    *stepped = true;
    to_the_end(playback, stepped)
}
