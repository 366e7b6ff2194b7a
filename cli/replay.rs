//! `phalanx replay`: the commands that read a replay.

mod info;
pub(crate) mod verify;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use clap::Subcommand;
use phalanx_protocol::replay::ReplayError;

use crate::Context;
use crate::failure::Failure;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Simulate a replay again, and compare every tick with the recorded hash
    Verify(verify::Arguments),
    /// Describe a replay and check its checksums, without simulating
    Info(info::Arguments),
}

pub(crate) fn execute(context: &Context, command: &Command) -> Result<(), Failure> {
    match command {
        Command::Verify(arguments) => verify::execute(context, arguments),
        Command::Info(arguments) => info::execute(context, arguments),
    }
}

type Source = BufReader<File>;

/// Opens the file at `path` and lets `start` read its header.
fn open<T>(
    path: &Path,
    start: impl FnOnce(Source) -> Result<T, ReplayError>,
) -> Result<T, Failure> {
    let source = File::open(path)
        .map(BufReader::new)
        .map_err(ReplayError::from);
    source
        .and_then(start)
        .map_err(|cause| Failure::UnusableReplay {
            path: path.to_owned(),
            cause,
        })
}

/// An error that came after the header.
fn wrong(path: &Path) -> impl Fn(ReplayError) -> Failure {
    move |cause| Failure::WrongReplay {
        path: path.to_owned(),
        cause,
    }
}

/// The file's length, for a progress bar. A pipe has none.
fn length(path: &Path) -> Option<u64> {
    path.metadata()
        .ok()
        .filter(|file| file.is_file())
        .map(|file| file.len())
}
