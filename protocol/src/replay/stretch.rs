//! Cuts a replay at its keyframes, into pieces that can be verified each on its own.

use std::io::Read;

use super::{Mark, Reader, Record};

/// The turns from one keyframe to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub(super) from: Option<Mark>,
    pub(super) to: Option<Mark>,
    bytes: u64,
}

impl Stretch {
    /// Whether it runs to the end of the file.
    pub fn is_last(&self) -> bool {
        self.to.is_none()
    }

    /// How much of the file it stands for.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

/// A replay's stretches in order. Damage ends the last, and shows when that is played.
#[derive(Debug)]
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
        let (mut from, began) = (reader.mark(), reader.position());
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
        self.0.take_if(|_| to.is_none());
        Some(Stretch { from, to, bytes })
    }
}
