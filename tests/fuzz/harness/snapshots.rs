//! An input is a byte that chooses a setup, then a snapshot's state. Its header and hash are supplied.

use std::sync::LazyLock;

use phalanx_sim::setup::Setup;
use phalanx_sim::{RestoreError, Runtime, World};

use super::{Depth, Harness, assert_printable, forgery, mutation, play, scenes};

/// Snapshots, followed by a few ticks.
pub const SNAPSHOTS: Harness = Harness {
    name: "snapshots",
    run,
    seeds,
    mutate: mutation::of_numbers,
};

/// Each with the ticks at which a seed is taken. The bots think soon after those.
fn setups() -> [(Setup, &'static [u32]); 4] {
    [
        (scenes::setup(scenes::MEADOW), &[0, 5, 14, 30]),
        (scenes::setup(scenes::SKIRMISH), &[4, 10, 25]),
        (scenes::skirmish(), &[3, 7, 16, 40]),
        (scenes::duel(), &[88]),
    ]
}

/// Tick 0 of each setup, and the header of its snapshots.
static STARTS: LazyLock<[(World, Vec<u8>); 4]> = LazyLock::new(|| {
    setups().map(|(setup, _)| {
        let world = scenes::world(setup);
        let (header, _) = forgery::parts(&world);
        (world, header)
    })
});

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (number, (setup, ticks)) in (0..).zip(setups()) {
        let mut world = match number {
            1 => scenes::furnished(setup),
            _ => scenes::world(setup),
        };
        for &tick in ticks {
            while world.tick().0 < tick {
                play::next_turn(&world).apply(&mut world);
            }
            seeds.push([vec![number], forgery::parts(&world).1].concat());
        }
    }
    seeds
}

fn run(input: &[u8]) -> Depth {
    let Some((&choice, state)) = input.split_first() else {
        return Depth::Unread;
    };
    let (start, header) = &STARTS[usize::from(choice) % STARTS.len()];
    let (hash, bytes) = forgery::snapshot(start, header, state);
    // A server compares what a client uploads, however impossible it is.
    let differences = start.diff_snapshot(&bytes, 8);
    let mut world = match forgery::restore(start, &Runtime::default(), &bytes) {
        Ok(world) => world,
        Err(error) => {
            assert_printable(&error);
            return match error {
                RestoreError::Damaged(_) => Depth::Unread,
                RestoreError::Impossible(_) => Depth::Read,
                _ => panic!("the header and the hash are right, but: {error}"),
            };
        }
    };
    assert_eq!(world.hash(), hash);
    assert_eq!(differences.unwrap().is_empty(), hash == start.hash());
    let again = world.snapshot().encode();
    assert_eq!(world.diff_snapshot(&again, 1), Ok(Vec::new()));
    play::a_few_ticks(&mut world);
    Depth::Used
}
