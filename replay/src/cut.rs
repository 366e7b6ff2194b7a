//! Makes a replay of a few ticks of another, which needs no other file.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::mem;
use std::path::Path;

use phalanx_protocol::{End, EndReason};
use phalanx_sim::{Game, Runtime, StateHash, Tick};

use crate::{
    AtomicFile, Era, FileError, FileSource, Header, Keyframe, Playback, Record, ReplayError,
    ReplayFile, Writer,
};

/// The ticks that [`cut`] keeps, as far as the replay has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutRange {
    /// The tick of interest, which the replay must have.
    pub tick: Tick,
    /// How many ticks to keep before it.
    pub before: u32,
    /// How many ticks to keep after it.
    pub after: u32,
}

/// What [`cut`] has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cut {
    /// The new replay's first tick.
    pub start: Tick,
    /// Its last tick.
    pub last: Tick,
    /// The hash of its last tick.
    pub hash: StateHash,
    /// The length of its file.
    pub bytes: u64,
    /// The tick at which it fails to verify on this machine, as the whole replay does.
    pub first_bad_tick: Option<Tick>,
}

/// Writes a range of the replay `input` to `output`, which is replaced in one step.
///
/// The range grows where it must, to keep the evidence of a mismatch. Chat is left out, since a
/// bug report goes to strangers.
///
/// ```
/// use phalanx_replay::{CutRange, cut};
/// use phalanx_sim::{Runtime, Tick};
///
/// # let (game, input) = (phalanx_game::standard(), "../tests/corpus/replays/standard/rout.replay");
/// # let output = tempfile::NamedTempFile::new()?.into_temp_path();
/// let range = CutRange { tick: Tick(10), before: 3, after: 2 };
/// let written = cut(input, &output, range, &game, &Runtime::default())?;
/// assert_eq!((written.start, written.last), (Tick(7), Tick(12)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If `input` is unreadable, damaged, of rules that are not at hand or without the tick, or writing fails.
pub fn cut(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    range: CutRange,
    game: &Game,
    runtime: &Runtime,
) -> Result<Cut, FileError> {
    let file = ReplayFile::open(input.as_ref())?;
    Excerpt::simulate(&file, range, game, runtime)?.write(&file, output.as_ref())
}

/// What the new replay needs from the simulation. The rest is copied from the old one.
struct Excerpt {
    start: Tick,
    /// The era of the first tick, and its [id](Playback::era_id) in the old replay.
    era: Era,
    era_id: u64,
    /// The last tick to keep, unless the replay ends earlier.
    last: Tick,
    opening: Option<Keyframe>,
    closing: Option<Keyframe>,
    first_bad_tick: Option<Tick>,
}

impl Excerpt {
    fn simulate(
        file: &ReplayFile,
        range: CutRange,
        game: &Game,
        runtime: &Runtime,
    ) -> Result<Self, FileError> {
        let earliest = file.header().start.min(range.tick);
        let wanted = Tick(range.tick.0.saturating_sub(range.before)).max(earliest);
        let mut playback = match file.playback_at(game, runtime, wanted) {
            // The fault comes earlier, so the excerpt begins at the keyframe before it.
            Err(error) if error.first_bad_tick().is_some() => {
                file.playback_near(game, runtime, wanted)?
            }
            Err(FileError::Unusable {
                cause: ReplayError::NoTick { nearest, .. },
                ..
            }) => return Err(file.no_tick(range.tick, nearest)),
            reached => reached?,
        };
        let start = playback.tick();
        let era_id = playback.era_id();
        let mut era = playback.era_as_played();
        // What had no schema gets none, so that the build which wrote it reads the excerpt too.
        era.schema.take_if(|_| playback.era().schema.is_none());
        let keyframe = |playback: &Playback<FileSource>| {
            Keyframe::of_simulation(playback.simulation()).map_err(|cause| file.error(cause))
        };
        let opening = (start > Tick(0)).then(|| keyframe(&playback)).transpose()?;

        // This goes step by step, since a seek would jump over a fault to the next keyframe.
        let last = range.tick.after(range.after);
        let mut stepped = Ok(true);
        while matches!(stepped, Ok(true)) && playback.tick() < last {
            stepped = file.step(&mut playback);
        }
        let reached = playback.tick();
        let first_bad_tick = stepped.as_ref().err().and_then(FileError::first_bad_tick);
        let closing = match stepped {
            Ok(_) if reached < range.tick => return Err(file.no_tick(range.tick, reached)),
            Ok(_) => (reached > start).then(|| keyframe(&playback)).transpose()?,
            Err(error) if first_bad_tick.is_none() => return Err(error),
            // Only the recording knows the state that it had, and only at its keyframes.
            Err(FileError::Wrong { .. }) => {
                let failed = |cause| file.error(cause);
                let mut reader = file.reader()?;
                let next = reader.find_next_keyframe(reached).map_err(failed)?;
                let recorded = next.map(|info| reader.keyframe_at(info));
                recorded.transpose().map_err(failed)?
            }
            Err(_) => None,
        };
        Ok(Self {
            start,
            era,
            era_id,
            last: closing.as_ref().map_or(last, |it| it.tick.max(last)),
            opening,
            closing,
            first_bad_tick,
        })
    }

    fn write(&self, file: &ReplayFile, path: &Path) -> Result<Cut, FileError> {
        let failed = FileError::writing(path);
        let header = Header {
            rules: self.era.rules.clone(),
            start: self.start,
            setup: self.era.setup.clone(),
        };
        let output = AtomicFile::beside(path).map_err(failed)?;
        let mut writer = Writer::create(BufWriter::new(output.file()), &header).map_err(failed)?;
        if let Some(keyframe) = &self.opening {
            writer.keyframe(keyframe).map_err(failed)?;
        }
        if let Some(schema) = &self.era.schema {
            writer.schema(schema).map_err(failed)?;
        }
        let end = self.copy_turns(file, &mut writer, path)?;
        match &end {
            Some(end) => writer.end(end).map_err(failed)?,
            None => writer.get_mut().flush().map_err(failed)?,
        }
        let written = writer.file_position();
        drop(writer);
        output.commit().map_err(failed)?;

        // A replay without an end gives an excerpt without one, whose last hash only a keyframe holds.
        let mut keyframes = self.closing.iter().chain(&self.opening);
        let last_keyframe = keyframes.find(|keyframe| keyframe.tick == written.tick());
        let hash = end.map(|end| end.hash).or(last_keyframe.map(|it| it.hash));
        Ok(Cut {
            start: self.start,
            last: written.tick(),
            hash: hash.unwrap_or_default(),
            bytes: written.offset(),
            first_bad_tick: self.first_bad_tick,
        })
    }

    /// Writes the seats, the turns, the upgrades and the closing keyframe. Gives the end, unless the file has none.
    fn copy_turns(
        &self,
        file: &ReplayFile,
        writer: &mut Writer<impl Write>,
        path: &Path,
    ) -> Result<Option<End>, FileError> {
        let failed = FileError::writing(path);
        let mut reader = file.reader()?;
        let mut seats = BTreeMap::new();
        let mut closing = self.closing.as_ref();
        loop {
            let record = match reader.next_record().map_err(|cause| file.error(cause))? {
                // Seats are gathered, and written before the next turn that is kept.
                Some(Record::Seats(views)) => {
                    seats.extend(views.into_iter().map(|seat| (seat.player, seat)));
                    continue;
                }
                Some(Record::Turn(turn)) if turn.tick <= self.start => continue,
                // An upgrade's keyframe takes the place of the closing one at its tick.
                Some(Record::Upgrade(upgrade)) if reader.position.era() > self.era_id => {
                    closing.take_if(|it| it.tick == upgrade.keyframe.tick);
                    writer.upgrade(&upgrade).map_err(failed)?;
                    continue;
                }
                record @ (Some(Record::Turn(_) | Record::End(_)) | None) => record,
                Some(_) => continue,
            };
            if let Some(keyframe) = closing.take_if(|it| it.tick == writer.file_position().tick()) {
                writer.keyframe(keyframe).map_err(failed)?;
            }
            if !seats.is_empty() {
                let views = Vec::from_iter(mem::take(&mut seats).into_values());
                writer.seats(&views).map_err(failed)?;
            }
            match record {
                Some(Record::Turn(turn)) if turn.tick > self.last => {
                    return Ok(Some(End {
                        tick: self.last,
                        hash: turn.previous_hash,
                        reason: EndReason::Cut,
                    }));
                }
                Some(Record::Turn(turn)) => writer.turn(&turn).map_err(failed)?,
                Some(Record::End(end)) => return Ok(Some(end)),
                _ => return Ok(None),
            }
        }
    }
}
