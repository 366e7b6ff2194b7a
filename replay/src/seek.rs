//! Finds a replay's keyframes without reading the turns between them.
//!
//! A whole file's last bytes say where its last keyframe lies, and each keyframe where the one
//! before it does. So a writer keeps no index, and a file without an end is read from the front.
//!
//! Only reading from the front proves that those last bytes are an end's, and not a record's that
//! is made to look like one.

use std::io::{Read, Seek};

use phalanx_protocol::PackedState;
use phalanx_sim::Tick;

use crate::keyframe::{INFO_BYTES, KeyframeInfo};
use crate::record::{CHECKSUM_BYTES, KEYFRAME};
use crate::{FilePosition, Keyframe, Reader, ReplayError};

impl<R: Read + Seek> Reader<R> {
    /// Reads on from the last keyframe at or before `tick`, or without one from the header.
    ///
    /// # Errors
    ///
    /// If reading fails, or meets damage before it is past `tick`.
    pub fn seek_near(&mut self, tick: Tick) -> Result<(), ReplayError> {
        let info = self.find_keyframe(tick)?;
        self.go_to(info)
    }

    /// Finds the last keyframe at or before `tick`. The reader stays where it is.
    pub(super) fn find_keyframe(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| match reader.find_from_the_end(tick) {
            Some(found) => Ok(found),
            None => reader.find_from_the_front(tick),
        })
    }

    /// Finds that keyframe by reading from the front, which no forged record can mislead.
    pub(super) fn find_keyframe_by_reading(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| reader.find_from_the_front(tick))
    }

    /// Checks that the last bytes of a file without an end do not pass for one. All has been read.
    pub(super) fn check_tail(&mut self) -> Result<(), ReplayError> {
        let claimed = self.peek(|reader| Ok(reader.find_from_the_end(Tick(u32::MAX))))?;
        match claimed
            .flatten()
            .filter(|&info| Some(info) != self.last_keyframe())
        {
            Some(KeyframeInfo { offset, .. }) => Err(ReplayError::Damaged {
                offset,
                cause: "the file's last bytes lead to a keyframe that is inside another record"
                    .into(),
            }),
            None => Ok(()),
        }
    }

    /// Loads the first keyframe at or after `tick`. The reader stays where it is.
    pub(super) fn next_keyframe(&mut self, tick: Tick) -> Result<Option<Keyframe>, ReplayError> {
        let Some(info) = self.find_next_keyframe(tick)? else {
            return Ok(None);
        };
        Ok(Some(Keyframe {
            tick: info.tick,
            hash: info.hash,
            state: self.state_at(info)?,
        }))
    }

    /// Finds the first keyframe at or after `tick`, reading ahead. The reader stays where it is.
    pub(super) fn find_next_keyframe(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| {
            reader.records.jump(reader.position.offset)?;
            loop {
                let found = reader.last_keyframe().filter(|info| info.tick >= tick);
                if found.is_some() || reader.next_record()?.is_none() {
                    return Ok(found);
                }
            }
        })
    }

    /// The state of the keyframe at `info`. The reader stays where it is.
    pub(super) fn state_at(&mut self, info: KeyframeInfo) -> Result<PackedState, ReplayError> {
        self.peek(|reader| {
            reader.records.jump(info.offset)?;
            match reader.records.next()? {
                Some((KEYFRAME, mut payload))
                    if KeyframeInfo::read(&payload, info.offset, payload.len()) == Some(info) =>
                {
                    payload.drain(..INFO_BYTES);
                    Ok(PackedState(payload))
                }
                _ => Err(reader.records.damaged("it should be a whole keyframe")),
            }
        })
    }

    /// Reads on from the turn after the keyframe at `info`, or without one from the header.
    pub(super) fn go_to(&mut self, info: Option<KeyframeInfo>) -> Result<(), ReplayError> {
        self.position = info.map_or(self.beginning, |info| FilePosition {
            keyframe: Some(info),
            ..FilePosition::after_header(info.tick, info.turn_end)
        });
        Ok(self.records.jump(self.position.offset)?)
    }

    /// Runs `look`, and puts the reader back where it was.
    fn peek<T>(
        &mut self,
        look: impl FnOnce(&mut Self) -> Result<T, ReplayError>,
    ) -> Result<T, ReplayError> {
        let position = self.position;
        let bytes_read = self.bytes_read();
        let found = look(self);
        self.position = position;
        self.records.jump(bytes_read)?;
        found
    }

    /// Follows the keyframes' links backward. Gives `None` if the file has no end, or a link is bad.
    fn find_from_the_end(&mut self, tick: Tick) -> Option<Option<KeyframeInfo>> {
        let tail = self.records.tail(size_of::<u64>() + CHECKSUM_BYTES).ok()?;
        let mut info = self.info_at(u64::from_le_bytes(*tail.first_chunk()?))?;
        while info.tick > tick {
            if info.previous == 0 {
                return Some(None);
            }
            info = self
                .info_at(info.previous)
                .filter(|earlier| earlier.tick < info.tick)?;
        }
        Some(Some(info))
    }

    /// Reads the start of the keyframe at `offset`. Its checksum is compared only with its state.
    fn info_at(&mut self, offset: u64) -> Option<KeyframeInfo> {
        self.records.jump(offset).ok()?;
        let (KEYFRAME, length) = self.records.next_head().ok()?? else {
            return None;
        };
        KeyframeInfo::read(&self.records.take(INFO_BYTES).ok()?, offset, length)
    }

    fn find_from_the_front(&mut self, tick: Tick) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.go_to(None)?;
        let mut found = None;
        // A keyframe may come late, so only one of a later tick ends the search.
        loop {
            match self.next_record() {
                Ok(Some(_)) if self.last_keyframe().is_none_or(|info| info.tick <= tick) => {
                    found = self.last_keyframe();
                }
                Err(error) if self.tick() <= tick => return Err(error),
                _ => return Ok(found),
            }
        }
    }
}
