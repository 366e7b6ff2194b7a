//! Appends a match to a replay, and says when a keyframe is due.

use std::io::{self, Write};

use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Chat, End, Entry, SeatView, Turn, WireError, codec};
use phalanx_sim::schema::GameSchema;
use phalanx_sim::{Tick, World};
use serde::{Deserialize, Serialize};

use crate::keyframe::KeyframeInfo;
use crate::{Header, Keyframe, Upgrade, record, schema_bytes};

/// Between two keyframes lie this many times their bytes in other records, so they make a quarter
/// of a file at most, unless [`MOST_SECONDS_APART`] comes first.
const OTHER_BYTES_PER_BYTE: u64 = 3;
/// This keeps a small world's keyframes from costing time.
const LEAST_SECONDS_APART: u32 = 10;
/// This bounds how much a seek has to simulate.
const MOST_SECONDS_APART: u32 = 300;
/// About what a marching unit takes in a keyframe. It stands in until one has been written.
const BYTES_PER_UNIT: u64 = 32;
/// A larger world gets no keyframe for its last tick alone, since somebody waits for the end.
const MOST_UNITS_AT_THE_END: usize = 250_000;

/// How far apart a replay's keyframes are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Spacing {
    /// They are 10 s to 5 minutes of match time apart, by their size. One more is at the end.
    #[default]
    Auto,
    /// They are so many ticks apart. One more is at the end.
    Every(std::num::NonZero<u32>),
    /// There are none.
    Never,
}

impl Spacing {
    /// The spacing that a flag or a setting asks for: `None` is `Auto`, and 0 is `Never`.
    pub fn of_ticks(ticks: Option<u32>) -> Self {
        ticks.map_or(Self::Auto, |ticks| {
            ticks.try_into().map_or(Self::Never, Self::Every)
        })
    }
}

/// How far a replay has been written or read: all that a [`Writer`] needs to go on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilePosition {
    /// The end of the last whole record.
    pub(super) offset: u64,
    /// The tick of the last turn, or the replay's first.
    pub(super) tick: Tick,
    /// Where that turn ends, or the header.
    pub(super) turn_end: u64,
    /// The last keyframe.
    pub(super) keyframe: Option<KeyframeInfo>,
    /// The tick and the offset from which the next keyframe's distance counts.
    pub(super) spaced_from: (Tick, u64),
}

impl FilePosition {
    pub(super) fn after_header(start: Tick, offset: u64) -> Self {
        Self {
            offset,
            tick: start,
            turn_end: offset,
            keyframe: None,
            spaced_from: (start, offset),
        }
    }

    /// The end of the last whole record.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The tick of the last turn, or the replay's first.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Where the last keyframe starts, or 0.
    pub(super) fn keyframe_offset(&self) -> u64 {
        self.keyframe.map_or(0, |info| info.offset)
    }

    /// Where the upgrade starts that began the present era, or 0.
    pub(super) fn era(&self) -> u64 {
        self.keyframe.map_or(0, |info| info.era)
    }

    /// Notes a turn whose record ends at the present offset.
    pub(super) fn pass_turn(&mut self, tick: Tick) {
        self.tick = tick;
        self.turn_end = self.offset;
    }

    /// Notes a keyframe whose record ends at the present offset.
    pub(super) fn pass_keyframe(&mut self, info: KeyframeInfo) {
        self.keyframe = Some(info);
        self.spaced_from = (info.tick, self.offset);
    }
}

/// Writes a replay. It keeps nothing back: each record is handed to the sink in one write.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    position: FilePosition,
}

impl<W: Write> Writer<W> {
    /// Starts a replay in `sink`. Unless it starts at tick 0, write that tick's keyframe next.
    /// Then write the [schema](Self::schema).
    ///
    /// # Errors
    ///
    /// Here and in the other methods: if writing fails, or a record is beyond its limit.
    pub fn create(mut sink: W, header: &Header) -> io::Result<Self> {
        let preamble = record::preamble();
        sink.write_all(&preamble)?;
        let position = FilePosition::after_header(Tick(0), preamble.len() as u64);
        let mut writer = Self::resume(sink, position);
        writer.append(record::HEADER, header)?;
        writer.position = FilePosition::after_header(header.start, writer.position.offset);
        Ok(writer)
    }

    /// Goes on with a replay that ends at `position`. `sink` gets only what is new.
    pub fn resume(sink: W, position: FilePosition) -> Self {
        Self { sink, position }
    }

    /// How far the replay has been written.
    pub fn file_position(&self) -> FilePosition {
        self.position
    }

    /// Appends the layout of the header's rules, by which later ones can load the replay's states.
    pub fn schema(&mut self, schema: &GameSchema) -> io::Result<()> {
        self.write(record::SCHEMA, &[&schema_bytes::pack(schema)])
    }

    /// Appends the next turn.
    pub fn turn(&mut self, turn: &Turn) -> io::Result<()> {
        self.append(record::TURN, turn)?;
        self.position.pass_turn(turn.tick);
        Ok(())
    }

    /// Appends seats as they are from now on.
    pub fn seats(&mut self, seats: &[SeatView]) -> io::Result<()> {
        self.append(record::SEATS, &seats)
    }

    /// Appends a line of chat.
    pub fn chat(&mut self, chat: &Chat) -> io::Result<()> {
        self.append(record::CHAT, chat)
    }

    /// Appends the orders that have been given, and are in no turn yet.
    pub fn waiting(&mut self, orders: &[Entry]) -> io::Result<()> {
        self.append(record::WAITING, &orders)
    }

    /// Whether `world`, which has taken the last turn, is due a keyframe.
    pub fn wants_keyframe(&self, spacing: Spacing, world: &World) -> bool {
        let (tick, offset) = self.position.spaced_from;
        let ticks = world.tick().0.saturating_sub(tick.0);
        match spacing {
            Spacing::Never => false,
            Spacing::Every(every) => ticks >= every.get(),
            Spacing::Auto => {
                let rate = u32::from(world.setup().tick_rate);
                let guess = BYTES_PER_UNIT * world.unit_count() as u64;
                let size = self.position.keyframe.map_or(guess, |last| last.bytes);
                let bytes = self.position.offset - offset;
                ticks >= MOST_SECONDS_APART * rate
                    || ticks >= LEAST_SECONDS_APART * rate && bytes >= OTHER_BYTES_PER_BYTE * size
            }
        }
    }

    /// Whether `world` is due a keyframe if the replay ends here, to explain any late mismatch.
    pub fn wants_last_keyframe(&self, spacing: Spacing, world: &World) -> bool {
        let last = self.position.keyframe;
        let is_new = last.is_none_or(|info| info.tick < world.tick());
        match spacing {
            Spacing::Never => false,
            Spacing::Every(_) => is_new,
            Spacing::Auto => is_new && world.unit_count() <= MOST_UNITS_AT_THE_END,
        }
    }

    /// Appends the keyframe of the last turn's tick.
    pub fn keyframe(&mut self, keyframe: &Keyframe) -> io::Result<()> {
        self.keyframe_taken_at(keyframe, self.position)
    }

    /// Appends a keyframe whose state was taken at an earlier [`FilePosition`], which must be of
    /// its tick and after the last keyframe.
    pub fn keyframe_taken_at(
        &mut self,
        keyframe: &Keyframe,
        taken: FilePosition,
    ) -> io::Result<()> {
        let is_new = taken.keyframe.is_none_or(|last| last.tick < keyframe.tick);
        if taken.tick != keyframe.tick || taken.keyframe != self.position.keyframe || !is_new {
            let cause = format!("the keyframe of tick {} is out of turn", keyframe.tick);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let info = KeyframeInfo {
            tick: keyframe.tick,
            hash: keyframe.hash,
            offset: self.position.offset,
            bytes: keyframe.state.0.len() as u64,
            turn_end: taken.turn_end,
            previous: self.position.keyframe_offset(),
            era: self.position.era(),
        };
        self.write(record::KEYFRAME, &[&info.to_bytes(), &keyframe.state.0])?;
        self.position.pass_keyframe(info);
        Ok(())
    }

    /// Begins a new era at the last turn's tick, which must not be 0.
    pub fn upgrade(&mut self, upgrade: &Upgrade) -> io::Result<()> {
        let keyframe = &upgrade.keyframe;
        if keyframe.tick != self.position.tick || keyframe.tick == Tick(0) {
            let cause = format!("the upgrade at tick {} is out of turn", keyframe.tick);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let fields = encode(&(&upgrade.era, upgrade.previous_hash))?;
        let length = (fields.len() as u32).to_le_bytes();
        let info = KeyframeInfo {
            tick: keyframe.tick,
            hash: keyframe.hash,
            offset: self.position.offset,
            bytes: (length.len() + fields.len() + keyframe.state.0.len()) as u64,
            turn_end: self.position.turn_end,
            previous: self.position.keyframe_offset(),
            era: self.position.offset,
        };
        let parts: [&[u8]; 4] = [&info.to_bytes(), &length, &fields, &keyframe.state.0];
        self.write(record::UPGRADE, &parts)?;
        self.position.pass_keyframe(info);
        Ok(())
    }

    /// Appends the last record, and flushes the sink.
    pub fn end(&mut self, end: &End) -> io::Result<()> {
        let last_keyframe = self.position.keyframe_offset().to_le_bytes();
        self.write(record::END, &[&encode(end)?, &last_keyframe])?;
        self.sink.flush()
    }

    /// The sink.
    pub fn get_ref(&self) -> &W {
        &self.sink
    }

    /// The sink, to take what has been written.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.sink
    }

    fn append(&mut self, kind: u8, value: &impl Serialize) -> io::Result<()> {
        self.write(kind, &[&encode(value)?])
    }

    fn write(&mut self, kind: u8, parts: &[&[u8]]) -> io::Result<()> {
        let length = parts.iter().map(|part| part.len()).sum();
        WireError::check_length(length, record::limit_of(kind)).map_err(io::Error::other)?;
        let record = record::frame(kind, parts);
        self.sink.write_all(&record)?;
        self.position.offset += record.len() as u64;
        Ok(())
    }
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    codec::encode(value, SERVER_FRAME_BYTES).map_err(io::Error::other)
}
