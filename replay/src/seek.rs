//! Finds a replay's keyframes without reading the turns between them.
//!
//! A whole file's last bytes say where its last keyframe lies, and each keyframe where the one
//! before it does. So a writer keeps no index, and a file without an end is read from the front.
//!
//! Only reading from the front proves that those last bytes are an end's, and not a record's that
//! is made to look like one.

use std::io::{Read, Seek};

use phalanx_sim::Tick;

use crate::keyframe::MARK_BYTES;
use crate::record::{CHECKSUM_BYTES, KEYFRAME};
use crate::{Mark, Place, Reader, ReplayError};
use phalanx_protocol::PackedState;

impl<R: Read + Seek> Reader<R> {
    /// The last keyframe at or before `tick`. The reader stays where it is.
    ///
    /// No part of the API: it is public for the command line.
    ///
    /// # Errors
    ///
    /// If reading fails, or meets damage before it is past `tick`.
    #[doc(hidden)]
    pub fn find_keyframe(&mut self, tick: Tick) -> Result<Option<Mark>, ReplayError> {
        self.aside(|reader| match reader.find_from_the_end(tick) {
            Some(found) => Ok(found),
            None => reader.find_from_the_front(tick),
        })
    }

    /// The same, by reading from the front, which no forged record can mislead.
    pub(super) fn find_keyframe_by_reading(
        &mut self,
        tick: Tick,
    ) -> Result<Option<Mark>, ReplayError> {
        self.aside(|reader| reader.find_from_the_front(tick))
    }

    /// For a reader that has reached the last record and found no end.
    pub(super) fn check_tail(&mut self) -> Result<(), ReplayError> {
        let claimed = self.aside(|reader| Ok(reader.find_from_the_end(Tick(u32::MAX))))?;
        match claimed.flatten().filter(|&mark| Some(mark) != self.mark()) {
            Some(Mark { offset, .. }) => Err(ReplayError::Damaged {
                offset,
                cause: "the file's last bytes lead to a keyframe that is inside another record"
                    .into(),
            }),
            None => Ok(()),
        }
    }

    /// The first keyframe at or after `tick`, which is not before the reader's. It stays where it is.
    ///
    /// No part of the API: it is public for the command line.
    ///
    /// # Errors
    ///
    /// If reading fails, or meets damage on the way.
    #[doc(hidden)]
    pub fn find_next_keyframe(&mut self, tick: Tick) -> Result<Option<Mark>, ReplayError> {
        self.aside(|reader| {
            reader.records.jump(reader.place.offset)?;
            loop {
                let found = reader.mark().filter(|mark| mark.tick >= tick);
                if found.is_some() || reader.next_record()?.is_none() {
                    return Ok(found);
                }
            }
        })
    }

    /// The state of the keyframe at `mark`. The reader stays where it is.
    ///
    /// No part of the API: it is public for the command line.
    ///
    /// # Errors
    ///
    /// If reading fails, or the record is damaged.
    #[doc(hidden)]
    pub fn state_at(&mut self, mark: Mark) -> Result<PackedState, ReplayError> {
        self.aside(|reader| {
            reader.records.jump(mark.offset)?;
            match reader.records.next()? {
                Some((KEYFRAME, mut payload))
                    if Mark::read(&payload, mark.offset, payload.len()) == Some(mark) =>
                {
                    payload.drain(..MARK_BYTES);
                    Ok(PackedState(payload))
                }
                _ => Err(reader.records.damaged("it should be a whole keyframe")),
            }
        })
    }

    /// Reads on from the turn after the keyframe at `mark`, or without one from the header.
    ///
    /// No part of the API: it is public for the command line.
    ///
    /// # Errors
    ///
    /// If the source cannot seek.
    #[doc(hidden)]
    pub fn go_to(&mut self, mark: Option<Mark>) -> Result<(), ReplayError> {
        self.place = mark.map_or(self.beginning, |mark| Place {
            mark: Some(mark),
            ..Place::after_header(mark.tick, mark.onward)
        });
        Ok(self.records.jump(self.place.offset)?)
    }

    fn aside<T>(
        &mut self,
        look: impl FnOnce(&mut Self) -> Result<T, ReplayError>,
    ) -> Result<T, ReplayError> {
        let place = self.place;
        let position = self.position();
        let found = look(self);
        self.place = place;
        self.records.jump(position)?;
        found
    }

    /// `None` if the file has no end, or anything on the way back is not as it should be.
    fn find_from_the_end(&mut self, tick: Tick) -> Option<Option<Mark>> {
        let tail = self.records.tail(size_of::<u64>() + CHECKSUM_BYTES).ok()?;
        let mut mark = self.mark_at(u64::from_le_bytes(*tail.first_chunk()?))?;
        while mark.tick > tick {
            if mark.previous == 0 {
                return Some(None);
            }
            mark = self
                .mark_at(mark.previous)
                .filter(|earlier| earlier.tick < mark.tick)?;
        }
        Some(Some(mark))
    }

    /// Its checksum is compared only when its state is read.
    fn mark_at(&mut self, offset: u64) -> Option<Mark> {
        self.records.jump(offset).ok()?;
        let (KEYFRAME, length) = self.records.next_head().ok()?? else {
            return None;
        };
        Mark::read(&self.records.take(MARK_BYTES).ok()?, offset, length)
    }

    fn find_from_the_front(&mut self, tick: Tick) -> Result<Option<Mark>, ReplayError> {
        self.go_to(None)?;
        let mut found = None;
        // A keyframe may come late, so only one of a later tick ends the search.
        loop {
            match self.next_record() {
                Ok(Some(_)) if self.mark().is_none_or(|mark| mark.tick <= tick) => {
                    found = self.mark();
                }
                Err(error) if self.tick() <= tick => return Err(error),
                _ => return Ok(found),
            }
        }
    }
}
