//! Turns what happens into the bytes of the journal, and knows how long that is.

use std::{io, mem};

use phalanx_protocol::replay::{Header, Writer};

const FITS: &str = "the limits keep every record within a frame";

pub(super) struct Journal {
    writer: Writer<Vec<u8>>,
    length: u64,
}

impl Journal {
    /// A new journal, and its first bytes.
    pub(super) fn begin(header: &Header) -> (Self, Vec<u8>) {
        let mut writer = Writer::create(Vec::new(), header).expect(FITS);
        let bytes = mem::take(writer.get_mut());
        (Self::resume(bytes.len() as u64), bytes)
    }

    pub(super) fn resume(length: u64) -> Self {
        Self {
            writer: Writer::resume(Vec::new()),
            length,
        }
    }

    /// The bytes to append for what `write` writes.
    pub(super) fn record(
        &mut self,
        write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
    ) -> Vec<u8> {
        write(&mut self.writer).expect(FITS);
        let bytes = mem::take(self.writer.get_mut());
        self.length += bytes.len() as u64;
        bytes
    }

    pub(super) fn length(&self) -> u64 {
        self.length
    }
}
