//! Cuts a replay at its keyframes, into pieces that can be verified each on its own.

use std::io::Read;

use phalanx_sim::Tick;

use crate::keyframe::KeyframeInfo;
use crate::{Reader, Record};

/// The turns from one keyframe to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub(super) from: Option<KeyframeInfo>,
    pub(super) to: Option<KeyframeInfo>,
    pub(super) first_tick: Tick,
    last_tick: Tick,
    /// How much of the file it takes, with its last keyframe.
    pub(super) bytes: u64,
}

impl Stretch {
    /// Whether the stretch runs to the end of the file.
    pub fn is_last(&self) -> bool {
        self.to.is_none()
    }

    /// The share of its bytes that so many of its steps stand for, to measure progress by.
    pub(super) fn bytes_of(&self, steps: u64) -> u64 {
        let all = u64::from(self.last_tick.0.saturating_sub(self.first_tick.0)).max(1);
        (u128::from(self.bytes) * u128::from(steps.min(all)) / u128::from(all)) as u64
    }
}

/// A replay's stretches in order. Damage ends the last, and shows when that is played.
#[derive(Debug)]
pub struct Stretches<R>(Option<Reader<R>>);

impl<R: Read> Stretches<R> {
    /// The stretches of the replay in `reader`, which has read only the header.
    pub fn of(reader: Reader<R>) -> Self {
        Self(Some(reader))
    }
}

impl<R: Read> Iterator for Stretches<R> {
    type Item = Stretch;

    fn next(&mut self) -> Option<Stretch> {
        let reader = self.0.as_mut()?;
        let mut from = reader.position.keyframe;
        let began = reader.bytes_read();
        let to = loop {
            match reader.next_record() {
                // No stretch leads to the first state of a replay that starts late.
                Ok(Some(Record::Keyframe(keyframe)))
                    if keyframe.tick.0 > 0 && keyframe.tick == reader.header().start =>
                {
                    from = reader.position.keyframe;
                }
                Ok(Some(Record::Keyframe(_) | Record::Upgrade(_))) => {
                    break reader.position.keyframe;
                }
                Ok(Some(_)) => {}
                Ok(None) | Err(_) => break None,
            }
        };
        let bytes = reader.bytes_read() - began;
        let first_tick = from.map_or(reader.header().start, |info| info.tick);
        let last_tick = to.map_or(reader.tick(), |info| info.tick);
        self.0.take_if(|_| to.is_none());
        Some(Stretch {
            from,
            to,
            first_tick,
            last_tick,
            bytes,
        })
    }
}
