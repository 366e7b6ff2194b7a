//! `phalanx replay verify`: simulates replays again and compares every tick.

mod finding;
mod junit;
mod queue;

use std::fs::File;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use phalanx_sim::Runtime;
use serde_json::json;
use walkdir::WalkDir;

use self::finding::Finding;
use self::queue::Queue;
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::options::SpeedOptions;
use crate::cli::trail::TrailOptions;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Replays, or folders to search for files that end in .replay
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Stretches between keyframes to play at once, each in a world of its own [default: one a
    /// thread, or fewer for large worlds]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.runtime()?;
    let paths = gather(&arguments.files)?;
    let is_single = arguments.files.len() == 1 && paths == arguments.files;
    if arguments.trail.is_wanted() && !is_single {
        let cause = "--hashes, --dump, --events and --picture take one replay";
        return Err(Failure::Usage(cause.to_owned()));
    }
    let junit = arguments.junit.as_deref();
    let named = paths.iter().map(|path| Some(path.as_path()));
    let mut trail = arguments
        .trail
        .create(&Vec::from_iter(named.chain([junit])))?;
    let create = |path| File::create(path).map_err(Failure::write(path));
    let report = junit.map(create).transpose()?;

    let queue = Queue::new(context, &runtime, &paths, !is_single);
    let findings = match arguments.trail.is_wanted() {
        true => queue.play_in_order(&mut trail)?,
        false => queue.play_at_once(arguments.jobs.map(|jobs| jobs.get().into()))?,
    };
    if let Some((path, file)) = junit.zip(report) {
        junit::write(file, context.game.name(), &findings).map_err(Failure::write(path))?;
    }
    match is_single {
        true => findings.into_iter().try_for_each(|it| it.finish(context)),
        false => sum_up(context, &findings),
    }
}

/// Verifies one replay without a word, and says whether it has its end.
pub(crate) fn check(context: &Context, path: &Path, runtime: &Runtime) -> Result<bool, Failure> {
    let paths = [path.to_owned()];
    let finding = Queue::new(context, runtime, &paths, false)
        .play_at_once(None)?
        .remove(0);
    let is_complete = finding.is_complete();
    finding.failure.map_or(Ok(is_complete), Err)
}

/// Each file once. A folder without replays is an error, so that a check cannot pass on nothing.
fn gather(named: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut paths = Vec::new();
    for path in named {
        if !path.is_dir() {
            paths.push(path.clone());
            continue;
        }
        let before = paths.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| Failure::Usage(error.to_string()))?;
            let ending = entry.path().extension().unwrap_or_default();
            if entry.file_type().is_file() && ending.eq_ignore_ascii_case("replay") {
                paths.push(entry.into_path());
            }
        }
        if paths.len() == before {
            let cause = format!("{} holds no file that ends in .replay", path.display());
            return Err(Failure::Usage(cause));
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

fn sum_up(context: &Context, findings: &[Finding]) -> Result<(), Failure> {
    let count = |is: fn(&Finding) -> bool| findings.iter().filter(|&it| is(it)).count();
    let failed = count(|it| it.failure.is_some());
    let unusable = count(Finding::is_unusable);
    let incomplete = count(|it| it.failure.is_none() && !it.is_complete());
    let ticks: u64 = findings.iter().map(|it| it.ticks).sum();
    let files = findings.len();
    let fields = Fields::of(json!({
        "ticks": ticks,
        "hash": null,
        "files": files,
        "failed": failed,
        "incomplete": incomplete,
    }));
    let text = format!(
        "{} of {files} replays verified, {incomplete} of them without their end; {ticks} ticks in all",
        files - failed
    );
    let cause = format!("{failed} of {files} replays did not verify");
    let outcome = match failed {
        0 => Ok(()),
        _ if failed == unusable => Err(Failure::Usage(cause)),
        _ => Err(Failure::Finding(cause)),
    };
    context.console.finish(fields, text, outcome)
}
