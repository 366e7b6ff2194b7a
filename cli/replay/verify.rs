//! `phalanx replay verify`: simulates replays again and compares every tick.

mod junit;

use std::collections::BTreeSet;
use std::fs::File;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use clap::Args;
use phalanx_replay::{ObserverError, Simulation, VerifyObserver, VerifyReport, verify_all};
use phalanx_sim::Runtime;
use serde_json::json;
use walkdir::WalkDir;

use crate::cli::lock;
use crate::cli::options::SpeedOptions;
use crate::cli::outputs::{OutputFileOptions, OutputFiles};
use crate::cli::{Console, Context, Failure, Fields, Progress};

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
    outputs: OutputFileOptions,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.runtime()?;
    let paths = gather(&arguments.files)?;
    let is_single = arguments.files.len() == 1 && paths == arguments.files;
    if arguments.outputs.is_wanted() && !is_single {
        let cause = "--hashes, --dump, --events and --picture take one replay";
        return Err(Failure::usage(cause));
    }
    let junit = arguments.junit.as_deref();
    let others = Vec::from_iter(paths.iter().map(|path| Some(path.as_path())).chain([junit]));
    let outputs = arguments.outputs.create(&others)?;
    let create = |path| File::create(path).map_err(Failure::write(path));
    let junit_file = junit.map(create).transpose()?;

    let mut printer = Printer::new(&context.console, &paths);
    printer.prints_reports = !is_single;
    let mut jobs = arguments.jobs.map(|jobs| jobs.get().into());
    if arguments.outputs.is_wanted() {
        // The files need the ticks in order.
        jobs = Some(1);
        printer.outputs = Some(Mutex::new(outputs));
    }
    let mut reports = verify_all(&paths, &context.game, &runtime, jobs, &printer);
    let failure = printer.failure.take();
    drop(printer);
    failure.map_or(Ok(()), Err)?;
    if let Some((path, file)) = junit.zip(junit_file) {
        junit::write(file, context.game.name(), &reports).map_err(Failure::write(path))?;
    }
    if !is_single {
        return sum_up_many(&context.console, &reports);
    }
    let report = reports.remove(0);
    // A replay that could not be checked at all gets no summary.
    let summary = (!report.is_unusable()).then(|| (fields(&report), report.to_string()));
    let outcome = report.error.map_or(Ok(()), |error| Err(error.into()));
    match summary {
        Some((fields, text)) => context.console.finish(fields, text, outcome),
        None => outcome,
    }
}

/// Verifies one replay under a progress bar, and says whether it has its end.
pub(crate) fn check(context: &Context, path: &Path, runtime: &Runtime) -> Result<bool, Failure> {
    let paths = [path.to_owned()];
    let printer = Printer::new(&context.console, &paths);
    let report = verify_all(&paths, &context.game, runtime, None, &printer).remove(0);
    Ok(report.error.map_or(Ok(report.end.is_some()), Err)?)
}

/// Lists each replay once. A folder without any is an error, so that no check passes on nothing.
fn gather(named: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut paths = Vec::new();
    for path in named {
        if !path.is_dir() {
            paths.push(path.clone());
            continue;
        }
        let before = paths.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(Failure::usage)?;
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
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

/// Moves the progress bar, fills the output files, and prints each of many reports as it comes.
struct Printer<'a> {
    console: &'a Console,
    progress: Mutex<Progress>,
    outputs: Option<Mutex<OutputFiles>>,
    prints_reports: bool,
    /// Why a report could not be printed.
    failure: OnceLock<Failure>,
}

impl<'a> Printer<'a> {
    fn new(console: &'a Console, paths: &[PathBuf]) -> Self {
        let files = paths.iter().filter_map(|path| path.metadata().ok());
        let bytes = Some(files.map(|file| file.len()).sum()).filter(|&bytes| bytes > 0);
        Self {
            console,
            progress: Mutex::new(Progress::new(console, "verifying", bytes)),
            outputs: None,
            prints_reports: false,
            failure: OnceLock::new(),
        }
    }
}

impl VerifyObserver for Printer<'_> {
    fn on_tick(
        &self,
        path: &Path,
        simulation: &dyn Simulation,
        played_bytes: u64,
    ) -> Result<(), ObserverError> {
        if let Some(outputs) = &self.outputs {
            lock(outputs).add(simulation)?;
        }
        if let Ok(mut progress) = self.progress.try_lock() {
            let path = path.display();
            progress.show(played_bytes, || format!("{path}: {}", simulation.summary()));
        }
        Ok(())
    }

    fn on_last_tick(&self, simulation: &dyn Simulation) -> Result<(), ObserverError> {
        if let Some(outputs) = &self.outputs {
            lock(outputs).finish(simulation)?;
        }
        Ok(())
    }

    fn on_report(&self, report: &VerifyReport) {
        if !self.prints_reports || self.failure.get().is_some() {
            return;
        }
        let path = report.path.to_string_lossy();
        let fields = Fields::of(json!({ "file": path }))
            .and(fields(report))
            .and_some("error", report.error.as_ref().map(ToString::to_string));
        let text = match &report.error {
            None if report.end.is_some() => format!("ok      {path}"),
            None => format!("ok      {path}, whose end is missing"),
            Some(error) if error.is_mismatch() => format!("FAILED  {error}\n{report}"),
            Some(error) => format!("FAILED  {error}"),
        };
        if let Err(failure) = self.console.report("replay", fields, text) {
            self.failure.get_or_init(|| failure);
        }
    }
}

fn fields(report: &VerifyReport) -> Fields {
    let first_bad_tick = report.error.as_ref().and_then(|it| it.first_bad_tick());
    let fields = Fields::of_state(report.reached)
        .and_end(report.end.as_ref())
        .and(json!({ "complete": report.end.is_some() }))
        .and_some("first_bad_tick", first_bad_tick);
    match &report.next_keyframe {
        Some((tick, found)) => fields
            .and(json!({ "keyframe": tick }))
            .and_differences(found),
        None => fields,
    }
}

fn sum_up_many(console: &Console, reports: &[VerifyReport]) -> Result<(), Failure> {
    let count = |is: fn(&&VerifyReport) -> bool| reports.iter().filter(is).count();
    let failed = count(|report| report.error.is_some());
    let unusable = count(|report| report.is_unusable());
    let incomplete = count(|report| report.error.is_none() && report.end.is_none());
    let ticks: u64 = reports.iter().map(|report| report.steps).sum();
    let files = reports.len();
    let fields = json!({
        "ticks": ticks,
        "hash": null,
        "files": files,
        "failed": failed,
        "incomplete": incomplete,
    });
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
    console.finish(fields, text, outcome)
}
