//! Turns what happens into the bytes of the journal, and knows how long that is.

use std::{io, mem};

use phalanx_protocol::replay::{Header, Place, Writer};

const FITS: &str = "the limits keep every record within a frame";

pub(super) struct Journal {
    writer: Writer<Vec<u8>>,
}

impl Journal {
    /// A new journal, and its first bytes.
    pub(super) fn begin(header: &Header) -> (Self, Vec<u8>) {
        let mut writer = Writer::create(Vec::new(), header).expect(FITS);
        let bytes = mem::take(writer.get_mut());
        (Self { writer }, bytes)
    }

    pub(super) fn resume(place: Place) -> Self {
        Self {
            writer: Writer::resume(Vec::new(), place),
        }
    }

    /// The bytes to append for what `write` writes.
    pub(super) fn record(
        &mut self,
        write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
    ) -> Vec<u8> {
        write(&mut self.writer).expect(FITS);
        mem::take(self.writer.get_mut())
    }

    pub(super) fn length(&self) -> u64 {
        self.writer.place().offset()
    }
}
