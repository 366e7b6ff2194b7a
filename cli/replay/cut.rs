//! `phalanx replay cut`: makes a replay of a few ticks of another, which needs no other file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use phalanx_protocol::{End, EndReason};
use phalanx_replay::{Header, Keyframe, Playback, Reader, Record, ReplayError, Writer};
use phalanx_sim::Tick;
use serde_json::json;

use super::draft::Draft;
use super::file::{ReplayFile, Source};
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::options::SpeedOptions;
use crate::cli::progress::Progress;
use crate::cli::trail::refuse_repeats;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The replay
    file: PathBuf,
    /// The tick of interest
    #[arg(long, value_name = "N")]
    tick: u32,
    /// How many ticks to keep before it
    #[arg(long, value_name = "N", default_value_t = 90)]
    before: u32,
    /// How many ticks to keep after it
    #[arg(long, value_name = "N", default_value_t = 90)]
    after: u32,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    speed: SpeedOptions,
}

/// What the piece needs of the simulation.
struct Piece {
    start: Tick,
    first: Option<Keyframe>,
    /// The last tick to keep, unless the replay ends earlier.
    last: Tick,
    closing: Option<Keyframe>,
    /// Why the piece will not verify on this machine.
    fault: Option<Failure>,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let output = arguments.output.as_path();
    let runtime = arguments.speed.runtime()?;
    refuse_repeats([arguments.file.as_path(), output].into_iter())?;
    let file = ReplayFile::open(&arguments.file)?;
    let progress = Progress::new(&context.console, "cutting", None);
    let first = file.reader()?.header().start.0.min(arguments.tick);
    let start = Tick(arguments.tick.saturating_sub(arguments.before).max(first));
    let playback = match file.playback_at(&context.game, &runtime, start) {
        // The fault comes earlier, so the piece begins at the keyframe before it.
        Err(failure) if failure.first_bad_tick().is_some() => {
            file.playback_near(&context.game, &runtime, start)?
        }
        Err(Failure::UnusableReplay {
            cause: ReplayError::NoTick { nearest, .. },
            ..
        }) => return Err(file.lacks(Tick(arguments.tick), nearest)),
        reached => reached?,
    };
    let start = playback.world().tick();
    let piece = Piece::simulate(&file, playback, Tick(arguments.tick), arguments.after)?;

    let draft = Draft::beside(output).map_err(Failure::write(output))?;
    let (last, bytes) = piece.write(&file, draft.file(), output)?;
    draft.commit().map_err(Failure::write(output))?;
    drop(progress);

    let bad_tick = piece.fault.as_ref().and_then(Failure::first_bad_tick);
    let fields = Fields::of(json!({
        "ticks": last.tick.0,
        "hash": last.hash.to_string(),
        "start": start.0,
        "bytes": bytes,
        "replay": output.to_string_lossy(),
    }))
    .and_first_bad_tick(bad_tick);
    let path = output.display();
    let tick = last.tick;
    let mut text = format!("Wrote ticks {start} to {tick} to {path}, {bytes} bytes");
    if let Some(bad_tick) = bad_tick {
        text += &format!("\nLike the whole replay, it fails here at tick {bad_tick}.");
    }
    context.console.finish(fields, text, Ok(()))
}

impl Piece {
    fn simulate(
        file: &ReplayFile,
        mut playback: Playback<Source>,
        tick: Tick,
        after: u32,
    ) -> Result<Self, Failure> {
        let start = playback.world().tick();
        let first = (start > Tick(0)).then(|| Keyframe::of(&playback.world().snapshot()));
        let mut last = tick.after(after);
        let mut fault = None;
        // Step by step, since a seek would jump over a fault to the next keyframe.
        while playback.world().tick() < last {
            match file.step(&mut playback) {
                Ok(true) => {}
                Ok(false) => break,
                Err(failure) if failure.first_bad_tick().is_none() => return Err(failure),
                Err(failure) => {
                    fault = Some(failure);
                    break;
                }
            }
        }
        let world = playback.world();
        let closing = match &fault {
            None if world.tick() < tick => return Err(file.lacks(tick, world.tick())),
            None => (world.tick() > start).then(|| Keyframe::of(&world.snapshot())),
            // Only the recording knows the state that it had, and only at its keyframes.
            Some(Failure::WrongReplay { .. }) => recorded_keyframe(file, world.tick())?,
            Some(_) => None,
        };
        last = last.max(closing.as_ref().map_or(last, |it| it.tick));
        Ok(Self {
            start,
            first,
            last,
            closing,
            fault,
        })
    }

    /// Gives the piece's end and length. Chat is left out, since a bug report goes to strangers.
    fn write(&self, file: &ReplayFile, sink: &File, path: &Path) -> Result<(End, u64), Failure> {
        let mut reader = file.reader()?;
        let cannot_write = Failure::write(path);
        let header = Header {
            start: self.start,
            ..reader.header().clone()
        };
        let mut writer = Writer::create(BufWriter::new(sink), &header).map_err(&cannot_write)?;
        self.first
            .iter()
            .try_for_each(|it| writer.keyframe(it))
            .map_err(&cannot_write)?;
        let mut seats = BTreeMap::new();
        let mut end = None;
        let mut closing = self.closing.as_ref();
        while end.is_none() {
            if let Some(keyframe) = closing.take_if(|it| it.tick == writer.place().tick()) {
                writer.keyframe(keyframe).map_err(&cannot_write)?;
            }
            let record = reader.next_record().map_err(file.wrong())?;
            // Those from before the piece are gathered, and written before its first turn.
            let is_within = match &record {
                Some(Record::Turn(turn)) => turn.tick > self.start,
                Some(Record::End(_)) | None => true,
                Some(_) => false,
            };
            if is_within && !seats.is_empty() {
                let views = Vec::from_iter(std::mem::take(&mut seats).into_values());
                writer.seats(&views).map_err(&cannot_write)?;
            }
            match record {
                Some(Record::Seats(views)) => {
                    seats.extend(views.into_iter().map(|seat| (seat.player, seat)));
                }
                Some(Record::Turn(turn)) if turn.tick > self.last => {
                    end = Some(End {
                        tick: self.last,
                        hash: turn.previous_hash,
                        reason: EndReason::Cut,
                    });
                }
                Some(Record::Turn(turn)) if turn.tick > self.start => {
                    writer.turn(&turn).map_err(&cannot_write)?;
                }
                Some(Record::End(whole)) => end = Some(whole),
                Some(_) => {}
                None => break,
            }
        }
        let written = match &end {
            Some(end) => writer.end(end),
            None => writer.get_mut().flush(),
        };
        written.map_err(&cannot_write)?;
        let end = end.unwrap_or_else(|| self.open_end(writer.place().tick()));
        Ok((end, writer.place().offset()))
    }

    /// A replay without an end gives a piece without one, whose last hash only a keyframe holds.
    fn open_end(&self, tick: Tick) -> End {
        let mut keyframes = self.closing.iter().chain(&self.first);
        let keyframe = keyframes.find(|it| it.tick == tick);
        End {
            tick,
            hash: keyframe.map(|it| it.hash).unwrap_or_default(),
            reason: EndReason::Cut,
        }
    }
}

/// The first at or after `tick`.
fn recorded_keyframe(file: &ReplayFile, tick: Tick) -> Result<Option<Keyframe>, Failure> {
    let find = |mut reader: Reader<Source>| {
        let Some(mark) = reader.find_next_keyframe(tick)? else {
            return Ok(None);
        };
        Ok(Some(Keyframe {
            tick: mark.tick,
            hash: mark.hash,
            state: reader.state_at(mark)?,
        }))
    };
    find(file.reader()?).map_err(file.wrong())
}
