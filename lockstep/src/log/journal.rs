//! Turns what happens into the bytes of the journal, and knows how far that has come.

use std::{io, mem};

use phalanx_replay::{FilePosition, Header, Keyframe, Spacing, Writer};
use phalanx_sim::World;

const FITS: &str = "the limits keep every record within a frame";

/// A replay writer whose bytes are taken out after each record.
pub(crate) struct Journal(Writer<Vec<u8>>);

impl Journal {
    /// A new journal, and its first bytes.
    pub(crate) fn begin(header: &Header) -> (Self, Vec<u8>) {
        let mut writer = Writer::create(Vec::new(), header).expect(FITS);
        let bytes = mem::take(writer.get_mut());
        (Self(writer), bytes)
    }

    pub(crate) fn resume(place: FilePosition) -> Self {
        Self(Writer::resume(Vec::new(), place))
    }

    /// The bytes to append for what `write` writes.
    pub(crate) fn record(
        &mut self,
        write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
    ) -> Vec<u8> {
        write(&mut self.0).expect(FITS);
        mem::take(self.0.get_mut())
    }

    /// The bytes to append for a keyframe. Nothing bounds a game's state, so it may be too large.
    pub(crate) fn keyframe(&mut self, keyframe: &Keyframe, taken: FilePosition) -> Option<Vec<u8>> {
        match self.0.keyframe_taken_at(keyframe, taken) {
            Ok(()) => Some(mem::take(self.0.get_mut())),
            Err(error) => {
                assert_ne!(error.kind(), io::ErrorKind::InvalidInput, "{error}");
                None
            }
        }
    }

    pub(crate) fn wants_keyframe(&self, spacing: Spacing, world: &World) -> bool {
        self.0.wants_keyframe(spacing, world)
    }

    pub(crate) fn wants_last_keyframe(&self, spacing: Spacing, world: &World) -> bool {
        self.0.wants_last_keyframe(spacing, world)
    }

    pub(crate) fn file_position(&self) -> FilePosition {
        self.0.file_position()
    }
}
