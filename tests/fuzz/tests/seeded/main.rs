//! Untrusted input is refused or works, and never panics: a quick, seeded run of the harnesses
//! that `fuzz/` runs at length, and a test for each fault that was found.

mod findings;

use phalanx_fuzz_harness::{
    Depth, FRAMES, Harness, MAPS, MIGRATIONS, MODULES, REPLAYS, SCENARIOS, SCRIPTS, SNAPSHOTS, dice,
};

/// Tries so many changed seeds. At least one in `one_in` must be put to use, or the harness tests
/// little more than the first check; and some must be refused, or it changes nothing.
fn survives(harness: &Harness, cases: u64, one_in: usize) {
    let name = harness.name;
    let seeds = (harness.seeds)();
    for (number, seed) in seeds.iter().enumerate() {
        assert_eq!((harness.run)(seed), Depth::Used, "seed {number} of {name}");
    }
    let try_case = |(case, seed): (u64, &Vec<u8>)| {
        let dice = &mut dice(case);
        let mut input = seed.clone();
        (0..=dice.below(2)).for_each(|_| (harness.mutate)(&mut input, dice));
        std::panic::catch_unwind(|| (harness.run)(&input))
            .unwrap_or_else(|_| panic!("case {case} of {name}: {}", hex::encode(&input)))
    };
    let depths: Vec<Depth> = (0..cases).zip(seeds.iter().cycle()).map(try_case).collect();
    let used = depths.iter().filter(|&&it| it == Depth::Used).count();
    println!("{used} of {cases} {name} were put to use");
    assert!(used * one_in >= depths.len() && used < depths.len());
}

#[test]
fn any_frame_is_refused_or_reads_back_equal() {
    survives(&FRAMES, 20_000, 5);
}

#[test]
fn any_replay_with_right_checksums_is_refused_or_plays() {
    survives(&REPLAYS, 600, 5);
}

#[test]
fn any_snapshot_with_a_right_hash_is_refused_or_plays() {
    survives(&SNAPSHOTS, 1200, 5);
}

#[test]
fn any_save_with_any_schema_is_refused_or_migrates_and_plays() {
    survives(&MIGRATIONS, 1200, 10);
}

#[test]
fn any_answer_of_a_module_is_refused_or_used() {
    survives(&MODULES, 600, 10);
}

#[test]
fn any_scenario_is_refused_or_plays() {
    survives(&SCENARIOS, 400, 10);
}

#[test]
fn any_map_is_refused_or_plays() {
    survives(&MAPS, 300, 10);
}

#[test]
fn any_script_is_refused_fails_as_a_script_or_plays_alike_twice() {
    survives(&SCRIPTS, 600, 10);
}
