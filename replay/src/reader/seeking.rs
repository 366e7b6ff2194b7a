//! Finds keyframes and their eras without reading the turns between them.
//!
//! A whole file's last bytes say where its last keyframe lies, and each keyframe where the one
//! before it does. So a writer keeps no index, and a file without an end is read from the front.
//! Only reading from the front proves that those last bytes are an end's, and not a record's that
//! is made to look like one.

use std::io::{Read, Seek};
use std::sync::Arc;

use phalanx_sim::Tick;

use super::Reader;
use crate::keyframe::{INFO_BYTES, KeyframeInfo};
use crate::record::{self, CHECKSUM_BYTES};
use crate::{Era, FilePosition, Keyframe, ReplayError, Upgrade};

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
    pub(crate) fn find_keyframe(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| match reader.find_from_the_end(tick) {
            Some(found) => Ok(found),
            None => reader.find_from_the_front(tick),
        })
    }

    /// Checks that the last bytes of a file without an end do not pass for one. All has been read.
    pub(crate) fn check_tail(&mut self) -> Result<(), ReplayError> {
        let claimed = self.peek(|reader| Ok(reader.find_from_the_end(Tick(u32::MAX))))?;
        let cause = "the file's last bytes lead to a keyframe that is inside another record";
        match claimed.flatten() {
            Some(info) if Some(info) != self.position.keyframe => Err(info.damaged(cause)),
            _ => Ok(()),
        }
    }

    /// Finds the first keyframe at or after `tick`, reading ahead. The reader stays where it is.
    pub(crate) fn find_next_keyframe(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| {
            reader.records.jump(reader.position.offset)?;
            loop {
                let found = reader.position.keyframe.filter(|info| info.tick >= tick);
                if found.is_some() || reader.next_record()?.is_none() {
                    return Ok(found);
                }
            }
        })
    }

    /// Reads the keyframe at `info`, which may be an upgrade's. The reader stays where it is.
    pub(crate) fn keyframe_at(&mut self, info: KeyframeInfo) -> Result<Keyframe, ReplayError> {
        match info.is_upgrade() {
            true => Ok(self.upgrade_at(info.offset)?.keyframe),
            false => Ok(info.with_payload(self.payload_at(info)?)),
        }
    }

    /// Reads the upgrade whose record starts at `offset`. The reader stays where it is.
    pub(crate) fn upgrade_at(&mut self, offset: u64) -> Result<Upgrade, ReplayError> {
        let info = self.peek(|reader| {
            let info = reader.info_at(offset).filter(|info| info.is_upgrade());
            info.ok_or_else(|| reader.records.damaged("it should be an upgrade"))
        })?;
        info.upgrade_with_payload(self.payload_at(info)?)
    }

    /// Reads on from the turn after the keyframe at `info`, or without one from the header.
    pub(crate) fn go_to(&mut self, info: Option<KeyframeInfo>) -> Result<(), ReplayError> {
        self.era = match info.map_or(0, |info| info.era) {
            0 => self.first_era()?,
            offset if offset == self.position.era() => self.era.clone(),
            offset => Arc::new(self.upgrade_at(offset)?.era),
        };
        self.position = info.map_or(self.beginning, |info| FilePosition {
            keyframe: Some(info),
            ..FilePosition::after_header(info.tick, info.turn_end)
        });
        Ok(self.records.jump(self.position.offset)?)
    }

    /// The header's era with its schema, which follows the header or the first state.
    fn first_era(&mut self) -> Result<Arc<Era>, ReplayError> {
        let mut era = Era::of_header(&self.header);
        era.schema = self.peek(|reader| {
            let records = &mut reader.records;
            records.jump(reader.beginning.offset)?;
            if reader.header.start > Tick(0)
                && let Ok(Some((_, length))) = records.next_head()
            {
                records.jump(records.offset() + (length + CHECKSUM_BYTES) as u64)?;
            }
            let start = records.offset();
            // Damage is reported where reading gets to it, since a seek may pass it by.
            let Ok(Some((record::SCHEMA, _))) = records.next_head() else {
                return Ok(None);
            };
            records.jump(start)?;
            let payload = records.next().ok().flatten();
            Ok(payload.and_then(|(_, payload)| reader.schema(payload).ok()))
        })?;
        Ok(Arc::new(era))
    }

    fn payload_at(&mut self, info: KeyframeInfo) -> Result<Vec<u8>, ReplayError> {
        self.peek(|reader| {
            reader.records.jump(info.offset)?;
            let read = |it: &[u8]| KeyframeInfo::read(it, info.offset, it.len(), info.era);
            match reader.records.next()? {
                Some((record::KEYFRAME | record::UPGRADE, payload))
                    if read(&payload) == Some(info) =>
                {
                    Ok(payload)
                }
                _ => Err(reader.records.damaged("it should be a whole keyframe")),
            }
        })
    }

    /// Runs `look`, and puts the reader back where it was.
    fn peek<T>(
        &mut self,
        look: impl FnOnce(&mut Self) -> Result<T, ReplayError>,
    ) -> Result<T, ReplayError> {
        let position = self.position;
        let era = self.era.clone();
        let bytes_read = self.bytes_read();
        let found = look(self);
        self.era = era;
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
            info = self.info_before(info)?;
        }
        // Only an upgrade knows its era. Damage on the way back is left to show elsewhere.
        let mut earlier = Some(info);
        while let Some(keyframe) = earlier.filter(|it| !it.is_upgrade()) {
            earlier = self.info_before(keyframe);
        }
        info.era = earlier.map_or(0, |upgrade| upgrade.offset);
        Some(Some(info))
    }

    fn info_before(&mut self, info: KeyframeInfo) -> Option<KeyframeInfo> {
        let earlier = self.info_at(Some(info.previous).filter(|&offset| offset > 0)?)?;
        (earlier.offset < info.offset && info.may_follow(earlier)).then_some(earlier)
    }

    /// Reads the start of the keyframe at `offset`. Its checksum is compared only with its state.
    fn info_at(&mut self, offset: u64) -> Option<KeyframeInfo> {
        self.records.jump(offset).ok()?;
        let (era, length) = match self.records.next_head().ok()?? {
            (record::KEYFRAME, length) => (0, length),
            (record::UPGRADE, length) => (offset, length),
            _ => return None,
        };
        KeyframeInfo::read(&self.records.take(INFO_BYTES).ok()?, offset, length, era)
    }

    /// Finds a keyframe in a way that no forged record can mislead. The reader is left anywhere.
    pub(crate) fn find_from_the_front(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.go_to(None)?;
        let mut found = None;
        // A keyframe may come late, so only one of a later tick ends the search.
        loop {
            match self.next_record() {
                Ok(Some(_)) if self.position.keyframe.is_none_or(|info| info.tick <= tick) => {
                    found = self.position.keyframe;
                }
                Err(error) if self.tick() <= tick => return Err(error),
                _ => return Ok(found),
            }
        }
    }
}
