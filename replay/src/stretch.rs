//! Cuts a replay at its keyframes, into pieces that can be verified each on its own.

use std::io::Read;

use phalanx_sim::Tick;

use crate::{Mark, Reader, Record};

/// The turns from one keyframe to the next.
///
/// No part of the API: it is public for the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Stretch {
    pub(super) from: Option<Mark>,
    pub(super) to: Option<Mark>,
    first_tick: Tick,
    last_tick: Tick,
    bytes: u64,
}

impl Stretch {
    /// Whether it runs to the end of the file.
    pub fn is_last(&self) -> bool {
        self.to.is_none()
    }

    /// The tick that it starts from.
    pub fn first_tick(&self) -> Tick {
        self.first_tick
    }

    /// The tick of the keyframe that it leads to, or the last of the replay.
    pub fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// How much of the file it stands for, with its last keyframe.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

/// A replay's stretches in order. Damage ends the last, and shows when that is played.
///
/// No part of the API: it is public for the command line.
#[derive(Debug)]
#[doc(hidden)]
pub struct Stretches<R>(Option<Reader<R>>);

impl<R: Read> Stretches<R> {
    /// `reader` has read only the header.
    pub fn of(reader: Reader<R>) -> Self {
        Self(Some(reader))
    }
}

impl<R: Read> Iterator for Stretches<R> {
    type Item = Stretch;

    fn next(&mut self) -> Option<Stretch> {
        let reader = self.0.as_mut()?;
        let mut from = reader.mark();
        let began = reader.position();
        let to = loop {
            match reader.next_record() {
                // No stretch leads to the first state of a replay that starts late.
                Ok(Some(Record::Keyframe(keyframe)))
                    if keyframe.tick.0 > 0 && keyframe.tick == reader.header().start =>
                {
                    from = reader.mark();
                }
                Ok(Some(Record::Keyframe(_))) => break reader.mark(),
                Ok(Some(_)) => {}
                Ok(None) | Err(_) => break None,
            }
        };
        let bytes = reader.position() - began;
        let first_tick = from.map_or(reader.header().start, |mark| mark.tick);
        let last_tick = to.map_or(reader.tick(), |mark| mark.tick);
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
