//! The files in which a command leaves what it simulated: hashes, dumps, events and a picture.

mod events;
mod seen;

use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{self, Path, PathBuf};

use clap::Args;
use phalanx_sim::{Tick, World};

use crate::cli::failure::Failure;
use crate::cli::picture::{Picture, PictureOptions};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct TrailOptions {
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
    #[command(flatten)]
    picture: PictureOptions,
}

impl TrailOptions {
    fn paths(&self) -> [Option<&Path>; 4] {
        [
            self.hashes.as_deref(),
            self.dump.as_deref(),
            self.events.as_deref(),
            self.picture.path(),
        ]
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.paths().iter().any(Option::is_some)
    }

    /// The first of its flags that is given and needs a whole world.
    pub(crate) fn first_of_a_world(&self) -> Option<&'static str> {
        self.dump_all
            .then_some("--dump-all")
            .or(self.picture.path().map(|_| "--picture"))
    }

    /// The same for those that need only a view.
    pub(crate) fn first_of_units(&self) -> Option<&'static str> {
        self.dump
            .as_ref()
            .map(|_| "--dump")
            .or(self.events.as_ref().map(|_| "--events"))
    }

    /// Creates the files, unless two of them and the command's `other` files are the same.
    pub(crate) fn create(&self, other: &[Option<&Path>]) -> Result<Trail, Failure> {
        refuse_repeats(self.paths().iter().chain(other).copied().flatten())?;
        Ok(Trail {
            hashes: self.hashes.as_deref().map(Lines::create).transpose()?,
            dump: self.dump.as_deref().map(Lines::create).transpose()?,
            dump_every: self.dump_every,
            dump_all: self.dump_all,
            dumped: None,
            events: self.events.as_deref().map(Lines::create).transpose()?,
            picture: self.picture.create()?,
        })
    }
}

pub(crate) fn refuse_repeats<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    let mut seen = Vec::new();
    // A pipe or a device loses nothing by being named twice.
    for path in paths.filter(|path| path.is_file() || !path.exists()) {
        let resolved = path.canonicalize().or_else(|_| path::absolute(path));
        let resolved = resolved.map_err(Failure::write(path))?;
        if seen.contains(&resolved) {
            return Err(Failure::SameFile(path.to_owned()));
        }
        seen.push(resolved);
    }
    Ok(())
}

#[derive(Default)]
pub(crate) struct Trail {
    hashes: Option<Lines>,
    dump: Option<Lines>,
    dump_every: Option<NonZero<u32>>,
    dump_all: bool,
    dumped: Option<Tick>,
    events: Option<Lines>,
    picture: Option<Picture>,
}

impl Trail {
    /// Notes the world's present tick. Call it once for each tick, the first too.
    ///
    /// A file that fails does so once and is then left alone, while the others go on.
    pub(crate) fn add(&mut self, world: &World) -> Result<(), Failure> {
        let tick = world.tick();
        let mut outcome = Ok(());
        if let Some(hashes) = &mut self.hashes {
            outcome = hashes.write(format_args!("{tick} {}", world.hash()));
        }
        if let Some(file) = &mut self.events {
            for (name, event) in world.events() {
                let line = events::line(tick, name, event);
                outcome = outcome.and(file.write(format_args!("{line}")));
            }
        }
        if let Some(picture) = &mut self.picture {
            picture.add(world);
        }
        if self.dumped.is_none() || self.dump_every.is_some_and(|every| tick.0 % every == 0) {
            outcome = outcome.and(self.dump(world));
        }
        outcome
    }

    /// Like [`add`](Self::add), for a live match whose files others follow.
    pub(crate) fn add_live(&mut self, world: &World) -> Result<(), Failure> {
        self.add(world).and(self.flush())
    }

    /// Notes that the tick which was added last stays the last.
    pub(crate) fn finish(&mut self, world: &World) -> Result<(), Failure> {
        let dumped = match self.dumped == Some(world.tick()) {
            true => Ok(()),
            false => self.dump(world),
        };
        let flushed = self.flush();
        let picture = self.picture.take();
        let drawn = picture.map_or(Ok(()), |picture| picture.finish(world));
        dumped.and(flushed).and(drawn)
    }

    fn dump(&mut self, world: &World) -> Result<(), Failure> {
        self.dumped = Some(world.tick());
        match &mut self.dump {
            Some(dump) => {
                let mut records = world.dump().chain(
                    self.dump_all
                        .then(|| world.dump_rest())
                        .into_iter()
                        .flatten(),
                );
                records.try_for_each(|record| dump.write(format_args!("{record}")))
            }
            None => Ok(()),
        }
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let files = [&mut self.hashes, &mut self.dump, &mut self.events];
        let flushed = files.map(|file| file.as_mut().map_or(Ok(()), Lines::flush));
        flushed.into_iter().collect()
    }
}

struct Lines {
    path: PathBuf,
    /// None once it has failed, so that it has no gap.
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

    fn write(&mut self, line: Arguments) -> Result<(), Failure> {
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
