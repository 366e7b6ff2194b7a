//! Appends a match to a replay.

use std::io::{self, Write};

use phalanx_sim::{Tick, World};
use serde::Serialize;

use crate::{Header, Keyframe, Mark, Spacing, record};
use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Chat, End, Entry, SeatView, Turn, WireError, codec};

/// How far a replay has been written or read.
///
/// No part of the API: it is public for the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Place {
    /// The end of the last whole record.
    pub(super) offset: u64,
    /// The last turn's, or the start.
    pub(super) tick: Tick,
    /// Where that turn ends, or the header.
    pub(super) onward: u64,
    /// The last keyframe.
    pub(super) mark: Option<Mark>,
    /// The tick and the offset from which the next keyframe's distance counts.
    pub(super) spaced_from: (Tick, u64),
}

impl Place {
    pub(super) fn after_header(start: Tick, offset: u64) -> Self {
        Self {
            offset,
            tick: start,
            onward: offset,
            mark: None,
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
    pub(super) fn last_keyframe(&self) -> u64 {
        self.mark.map_or(0, |mark| mark.offset)
    }

    /// Call it once the offset has moved on, as the next.
    pub(super) fn pass_turn(&mut self, tick: Tick) {
        (self.tick, self.onward) = (tick, self.offset);
    }

    pub(super) fn pass_keyframe(&mut self, mark: Mark) {
        (self.mark, self.spaced_from) = (Some(mark), (mark.tick, self.offset));
    }
}

/// Writes a replay. It keeps nothing back: each record is handed to the sink in one write.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    place: Place,
}

impl<W: Write> Writer<W> {
    /// Starts a replay in `sink`. Unless it starts at tick 0, write that tick's keyframe next.
    ///
    /// # Errors
    ///
    /// Here and in the other methods: if writing fails, or a record is beyond its limit.
    pub fn create(mut sink: W, header: &Header) -> io::Result<Self> {
        let preamble = record::preamble();
        sink.write_all(&preamble)?;
        let mut writer = Self::resume(sink, Place::after_header(Tick(0), preamble.len() as u64));
        writer.append(record::HEADER, header)?;
        writer.place = Place::after_header(header.start, writer.place.offset);
        Ok(writer)
    }

    /// Goes on with a replay that ends at `place`. `sink` gets only what is new.
    ///
    /// No part of the API: it is public for the server.
    #[doc(hidden)]
    pub fn resume(sink: W, place: Place) -> Self {
        Self { sink, place }
    }

    /// How far it has been written.
    ///
    /// No part of the API: it is public for the server.
    #[doc(hidden)]
    pub fn place(&self) -> Place {
        self.place
    }

    /// Appends the next turn.
    pub fn turn(&mut self, turn: &Turn) -> io::Result<()> {
        self.append(record::TURN, turn)?;
        self.place.pass_turn(turn.tick);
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
        let (tick, offset) = self.place.spaced_from;
        let ticks = world.tick().0.saturating_sub(tick.0);
        spacing.is_due(world, ticks, self.place.offset - offset, self.place.mark)
    }

    /// Whether it is due one if the replay ends here. That one explains any mismatch after the last.
    pub fn wants_last_keyframe(&self, spacing: Spacing, world: &World) -> bool {
        spacing.closes(world) && self.place.mark.is_none_or(|mark| mark.tick < world.tick())
    }

    /// Appends the keyframe of the last turn's tick.
    pub fn keyframe(&mut self, keyframe: &Keyframe) -> io::Result<()> {
        self.keyframe_taken_at(keyframe, self.place)
    }

    /// Appends a keyframe whose state was taken at an earlier [`place`](Self::place), which must be
    /// of its tick and after the last keyframe.
    ///
    /// No part of the API: it is public for the server.
    #[doc(hidden)]
    pub fn keyframe_taken_at(&mut self, keyframe: &Keyframe, taken: Place) -> io::Result<()> {
        let is_new = taken.mark.is_none_or(|last| last.tick < keyframe.tick);
        if taken.tick != keyframe.tick || taken.mark != self.place.mark || !is_new {
            let cause = format!("the keyframe of tick {} is out of turn", keyframe.tick);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let mark = Mark {
            tick: keyframe.tick,
            hash: keyframe.hash,
            offset: self.place.offset,
            bytes: keyframe.state.0.len() as u64,
            onward: taken.onward,
            previous: self.place.last_keyframe(),
        };
        self.write(record::KEYFRAME, &[&mark.to_bytes(), &keyframe.state.0])?;
        self.place.pass_keyframe(mark);
        Ok(())
    }

    /// Appends the last record, and flushes the sink.
    pub fn end(&mut self, end: &End) -> io::Result<()> {
        let last_keyframe = self.place.last_keyframe().to_le_bytes();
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
        let record = record::seal(kind, parts);
        self.sink.write_all(&record)?;
        self.place.offset += record.len() as u64;
        Ok(())
    }
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    codec::encode(value, SERVER_FRAME_BYTES).map_err(io::Error::other)
}
