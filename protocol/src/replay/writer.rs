//! Appends a match to a replay.

use std::io::{self, Write};

use serde::Serialize;

use super::{Header, record};
use crate::limits::SERVER_FRAME_BYTES;
use crate::{Chat, End, SeatView, Turn, codec};

/// Writes a replay. It keeps nothing back: each record is handed to the sink in one write.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
}

impl<W: Write> Writer<W> {
    /// Starts a replay in `sink`.
    ///
    /// # Errors
    ///
    /// Here and in the other methods: if writing fails, or a record is beyond its limit.
    pub fn create(mut sink: W, header: &Header) -> io::Result<Self> {
        sink.write_all(&record::preamble())?;
        let mut writer = Self { sink };
        writer.append(record::HEADER, header)?;
        Ok(writer)
    }

    /// Goes on with a replay that ends after a whole record. `sink` gets only what is new.
    pub fn resume(sink: W) -> Self {
        Self { sink }
    }

    /// Appends the next turn.
    pub fn turn(&mut self, turn: &Turn) -> io::Result<()> {
        self.append(record::TURN, turn)
    }

    /// Appends seats as they are from now on.
    pub fn seats(&mut self, seats: &[SeatView]) -> io::Result<()> {
        self.append(record::SEATS, &seats)
    }

    /// Appends a line of chat.
    pub fn chat(&mut self, chat: &Chat) -> io::Result<()> {
        self.append(record::CHAT, chat)
    }

    /// Appends the last record, and flushes the sink.
    pub fn end(&mut self, end: &End) -> io::Result<()> {
        self.append(record::END, end)?;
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
        let payload = codec::encode(value, SERVER_FRAME_BYTES).map_err(io::Error::other)?;
        self.sink.write_all(&record::seal(kind, &payload))
    }
}
