//! Runs the harnesses in `tests/fuzz` under libFuzzer.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use harness::Harness;
pub use phalanx_fuzz_harness as harness;

const REPORT_EVERY: Duration = Duration::from_secs(30);

/// Makes a binary the fuzz target for the harness of this name.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        use $crate::harness::$name as HARNESS;

        libfuzzer_sys::fuzz_target!(init: $crate::write_seeds(&HARNESS), |input: &[u8]| {
            $crate::run(&HARNESS, input)
        });
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(&HARNESS, buffer, size, most, seed)
        });
    };
}

/// Writes the seeds to the folder that `cargo fuzz run` is about to read.
pub fn write_seeds(harness: &Harness) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let folder = corpus.join(harness.name);
    std::fs::create_dir_all(&folder).expect("the corpus's folder can be made");
    for (number, seed) in (harness.seeds)().iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed).expect("a seed can be written");
    }
}

/// Tries one input, and now and then says how far the inputs have got.
pub fn run(harness: &Harness, input: &[u8]) {
    static DEPTHS: Mutex<([u64; 3], Option<Instant>)> = Mutex::new(([0; 3], None));
    let depth = (harness.run)(input);
    let (counts, reported) = &mut *DEPTHS.lock().expect("a panic ends the run");
    counts[depth as usize] += 1;
    if reported.get_or_insert_with(Instant::now).elapsed() >= REPORT_EVERY {
        let [unread, read, used] = *counts;
        eprintln!("depth: {unread} unread, {read} only read, {used} used");
        *reported = Some(Instant::now());
    }
}

/// Changes the first `size` bytes, and returns how many there are now. A third of the changes are
/// libFuzzer's own, which know the values that the code compares with.
pub fn mutate(harness: &Harness, buffer: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let dice = &mut harness::dice(seed.into());
    if dice.below(3) == 0 {
        return libfuzzer_sys::fuzzer_mutate(buffer, size, most);
    }
    let mut input = buffer[..size].to_vec();
    (harness.mutate)(&mut input, dice);
    input.truncate(most);
    buffer[..input.len()].copy_from_slice(&input);
    input.len()
}
