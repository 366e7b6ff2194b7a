//! The output files, in which a command leaves what it simulated: hashes, dumps, events and a picture.

mod events;
mod views;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{self, Path, PathBuf};

use clap::{Args, value_parser};
use phalanx_replay::Simulation;
use phalanx_sim::limits::MAP_SIDE;
use phalanx_sim::{PlayerId, Tick};

use crate::cli::Failure;
use crate::cli::picture::Picture;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFileOptions {
    /// Write a line `TICK HASH` for every tick
    #[arg(long, value_name = "FILE")]
    hashes: Option<PathBuf>,
    /// Write a JSON line for each unit, at the first tick and at the last
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Also dump every Nth tick
    #[arg(long, value_name = "N", requires = "dump")]
    dump_every: Option<NonZero<u32>>,
    /// Also dump the entities that are no units, and the game's resources
    #[arg(long, requires = "dump")]
    dump_all: bool,
    /// Write a JSON line for each event of each tick
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Draw the last tick as a PNG, with the trails of units
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// The picture's longer side
    #[arg(
        long,
        value_name = "PIXELS",
        default_value_t = 1600,
        value_parser = value_parser!(u32).range(64..=8192),
        requires = "picture"
    )]
    picture_size: u32,
    /// The part of the map to draw, in world units [default: where units have been]
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = parse_frame, requires = "picture")]
    picture_frame: Option<[f32; 4]>,
    /// Draw only what this player's team sees and remembers
    #[arg(long, value_name = "PLAYER", requires = "picture")]
    picture_player: Option<u16>,
}

impl OutputFileOptions {
    fn paths(&self) -> [Option<&Path>; 4] {
        [&self.hashes, &self.dump, &self.events, &self.picture].map(Option::as_deref)
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.paths().iter().any(Option::is_some)
    }

    /// The first of its flags that is given and needs a whole world.
    pub(crate) fn first_of_a_world(&self) -> Option<&'static str> {
        self.dump_all
            .then_some("--dump-all")
            .or(self.picture.as_ref().map(|_| "--picture"))
    }

    /// The first of its flags that is given and needs units, if only those of a view.
    pub(crate) fn first_of_units(&self) -> Option<&'static str> {
        let dump = self.dump.as_ref().map(|_| "--dump");
        dump.or(self.events.as_ref().map(|_| "--events"))
    }

    /// Creates the files, unless two of them and the command's `other` files are the same.
    pub(crate) fn create(&self, other: &[Option<&Path>]) -> Result<OutputFiles, Failure> {
        refuse_repeats(self.paths().iter().chain(other).copied().flatten())?;
        let player = self.picture_player.map(PlayerId);
        let picture = |path| Picture::create(path, self.picture_size, self.picture_frame, player);
        Ok(OutputFiles {
            hashes: self.hashes.as_deref().map(Lines::create).transpose()?,
            dump: self.dump.as_deref().map(Lines::create).transpose()?,
            dump_every: self.dump_every,
            dump_all: self.dump_all,
            dumped: None,
            events: self.events.as_deref().map(Lines::create).transpose()?,
            picture: self.picture.as_deref().map(picture).transpose()?,
        })
    }
}

fn parse_frame(text: &str) -> Result<[f32; 4], String> {
    let numbers: Result<Vec<f32>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    let within = |least: f32, value: f32| (least..=MAP_SIDE as f32).contains(&value);
    match numbers.as_deref() {
        Ok(&[x, y, width, height])
            if within(0.0, x) && within(0.0, y) && within(1.0, width) && within(1.0, height) =>
        {
            Ok([x, y, width, height])
        }
        _ => Err(format!(
            "write four numbers up to {MAP_SIDE}, with sides of at least 1"
        )),
    }
}

/// Fails if two paths lead to one file, which would be overwritten.
pub(crate) fn refuse_repeats<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    let mut seen = Vec::new();
    // A pipe or a device loses nothing by being named twice.
    for path in paths.filter(|path| path.is_file() || !path.exists()) {
        let resolved = path
            .canonicalize()
            .or_else(|_| path::absolute(path))
            .map_err(Failure::write(path))?;
        if seen.contains(&resolved) {
            let path = path.display();
            let cause =
                format!("{path} is named twice, and would be overwritten; choose another file");
            return Err(Failure::Usage(cause));
        }
        seen.push(resolved);
    }
    Ok(())
}

/// The open files that the flags ask for.
pub(crate) struct OutputFiles {
    hashes: Option<Lines>,
    dump: Option<Lines>,
    dump_every: Option<NonZero<u32>>,
    dump_all: bool,
    /// The last tick that was dumped.
    dumped: Option<Tick>,
    events: Option<Lines>,
    picture: Option<Picture>,
}

impl OutputFiles {
    /// Notes the match's present tick. Call it once for each tick, the first too.
    ///
    /// A file that fails does so once and is then left alone, while the others go on.
    pub(crate) fn add(&mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        let tick = simulation.tick();
        let mut outcome = Ok(());
        if let Some(hashes) = &mut self.hashes {
            outcome = hashes.write(format_args!("{tick} {}", simulation.hash()));
        }
        if let Some(file) = &mut self.events {
            for (name, event) in simulation.named_events()? {
                outcome = outcome.and(file.write(events::line(tick, &name, event)));
            }
        }
        if let Some(picture) = &mut self.picture {
            outcome = outcome.and(picture.add(simulation));
        }
        if self.dumped.is_none() || self.dump_every.is_some_and(|every| tick.0 % every == 0) {
            outcome = outcome.and(self.dump(simulation));
        }
        outcome
    }

    /// Like [`add`](Self::add), for a live match whose files others follow.
    pub(crate) fn add_live(&mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        self.add(simulation).and(self.flush())
    }

    /// Notes that the tick which was added last stays the last.
    pub(crate) fn finish(&mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        let dumped = match self.dumped == Some(simulation.tick()) {
            true => Ok(()),
            false => self.dump(simulation),
        };
        let flushed = self.flush();
        let picture = self.picture.take();
        let drawn = picture.map_or(Ok(()), |picture| picture.finish(simulation));
        dumped.and(flushed).and(drawn)
    }

    fn dump(&mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        self.dumped = Some(simulation.tick());
        let Some(dump) = &mut self.dump else {
            return Ok(());
        };
        let mut records = simulation.records(self.dump_all)?;
        records.try_for_each(|record| dump.write(record))
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let files = [&mut self.hashes, &mut self.dump, &mut self.events];
        let flushed = files.map(|file| file.as_mut().map_or(Ok(()), Lines::flush));
        flushed.into_iter().collect()
    }
}

/// A text file that is written line by line.
struct Lines {
    path: PathBuf,
    /// The file is dropped when a write fails, so that it has no gap.
    file: Option<BufWriter<File>>,
}

impl Lines {
    fn create(path: &Path) -> Result<Self, Failure> {
        let file = File::create(path).map_err(Failure::write(path))?;
        Ok(Self {
            path: path.to_owned(),
            file: Some(BufWriter::new(file)),
        })
    }

    fn write(&mut self, line: impl Display) -> Result<(), Failure> {
        self.attempt(|file| writeln!(file, "{line}"))
    }

    fn flush(&mut self) -> Result<(), Failure> {
        self.attempt(Write::flush)
    }

    fn attempt(
        &mut self,
        work: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let outcome = self.file.as_mut().map_or(Ok(()), work);
        outcome
            .inspect_err(|_| self.file = None)
            .map_err(Failure::write(&self.path))
    }
}
