//! `verify-corpus KERNEL FOLDER`: verifies every replay under a folder, with the portable kernel
//! and with the named one. Left to itself, the build must also pick another than the portable one.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use phalanx_corpus::{replays_in, verify};
use phalanx_sim::{Kernel, Runtime, Tuning};

/// This many threads share the work, also on a machine with few cores.
const THREADS: usize = 3;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [kernel, folder] = &arguments[..] else {
        eprintln!("usage: verify-corpus KERNEL FOLDER");
        return ExitCode::from(2);
    };
    match run(&kernel.to_string_lossy(), folder.as_ref()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(kernel: &str, folder: &Path) -> Result<(), Box<dyn Error>> {
    let mut tuning = Tuning::default();
    tuning.set("parallel_from", "0")?;
    let vector = Runtime::new(THREADS, kernel.parse()?, tuning)?;
    let portable = Runtime::new(1, Kernel::Portable, Tuning::default())?;
    if Runtime::new(1, Kernel::Auto, Tuning::default())?.kernel() == Kernel::Portable {
        return Err(format!("this build picks the portable kernel over {kernel}").into());
    }

    let files = replays_in(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    if files.is_empty() {
        return Err(format!("there is no replay in {}", folder.display()).into());
    }
    let mut failed = 0;
    let mut widths_differ = false;
    for path in &files {
        let file = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        // This runs in the pool, which saves handing each step over to it.
        let outcome = vector.install(|| verify(&file, &vector));
        match outcome.and_then(|wide| Ok((wide, verify(&file, &portable)?))) {
            Ok((wide, narrow)) => {
                println!("ok {}: {wide}", path.display());
                widths_differ |= wide.candidates != narrow.candidates;
            }
            Err(fault) => {
                println!("FAILED {}: {fault}", path.display());
                failed += 1;
            }
        }
    }
    if failed > 0 {
        return Err(format!("{failed} of {} replays failed", files.len()).into());
    }
    // The hashes can't tell a kernel from a silent fallback, but its blocks' width shows in its work.
    if !widths_differ {
        return Err(format!("the {kernel} kernel did just the portable one's work").into());
    }
    Ok(())
}
