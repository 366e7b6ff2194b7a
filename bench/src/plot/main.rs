//! Measures `phalanx bench march` at many unit counts, and plots the cost of a unit.

mod chart;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::{Parser, value_parser};
use serde_json::Value;

use crate::chart::Line;

const COUNTS: [u32; 10] = [
    200, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000,
];
const THREADS: [(u32, &str); 2] = [(1, "one thread"), (2, "two threads")];

/// Measures `phalanx bench march` from 200 units up, on one and two threads, and plots it.
#[derive(Parser)]
struct Arguments {
    /// Where the SVG goes [default: docs/cost.svg in the repository]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave out larger counts
    #[arg(long, value_name = "N", default_value_t = 10_000_000, value_parser = value_parser!(u32).range(1000..))]
    up_to: u32,
    /// The ticks that are timed at each count
    #[arg(long, value_name = "N", default_value_t = 60)]
    ticks: u32,
    /// Time this binary, and don't build the repository's
    #[arg(long, value_name = "FILE")]
    phalanx: Option<PathBuf>,
}

fn main() -> ExitCode {
    match plot(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn repository() -> &'static Path {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    bench.parent().expect("bench/ is in the repository")
}

fn plot(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let mut lines = THREADS.map(|(_, name)| Line {
        name,
        points: Vec::new(),
    });
    println!("| Units | Threads | Median tick, ms | ns a unit | Peak memory, MB |");
    println!("|--:|--:|--:|--:|--:|");
    for units in COUNTS.into_iter().filter(|&units| units <= arguments.up_to) {
        for ((threads, _), line) in THREADS.into_iter().zip(&mut lines) {
            let summary = measure(arguments, units, threads)?;
            let number = |name| {
                summary[name]
                    .as_f64()
                    .ok_or(format!("the summary has no {name}"))
            };
            let ms = number("tick_ms_p50")?;
            let mb = number("peak_mb")?;
            let ns = ms * 1e6 / f64::from(units);
            println!("| {units} | {threads} | {ms:.3} | {ns:.1} | {mb:.0} |");
            line.points.push((units.into(), ns));
        }
    }
    let usual = || repository().join("docs/cost.svg");
    let path = arguments.output.clone().unwrap_or_else(usual);
    std::fs::write(&path, chart::svg(&lines))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    eprintln!("wrote {}", path.display());
    Ok(())
}

/// Each count gets a process of its own, so that the peak of memory is its own.
fn measure(arguments: &Arguments, units: u32, threads: u32) -> Result<Value, Box<dyn Error>> {
    let mut command = match &arguments.phalanx {
        Some(binary) => Command::new(binary),
        None => {
            let mut cargo = Command::new(env!("CARGO"));
            cargo
                .current_dir(repository())
                .args(["run", "--release", "--quiet", "--"]);
            cargo
        }
    };
    let ticks = arguments.ticks;
    let line = format!("bench march --json --units {units} --threads {threads} --ticks {ticks}");
    let output = command
        .args(line.split(' '))
        .stderr(Stdio::inherit())
        .output();
    let output = output
        .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    if !output.status.success() {
        return Err(format!("`phalanx {line}` failed: {}", output.status).into());
    }
    let text = String::from_utf8(output.stdout)?;
    Ok(serde_json::from_str(
        text.lines().last().unwrap_or_default(),
    )?)
}
