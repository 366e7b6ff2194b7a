//! Gives the caller an answer of a length that it can't know beforehand: all of it, or only that length.

use std::ffi::c_char;

use crate::failure::{PhalanxCode, Result};
use crate::pointers::{Buffer, Count, Out, OutArray, Place};

/// The last three arguments of such a function.
pub(crate) struct Answer<T> {
    buffer: Buffer<T>,
    count: Place<usize>,
}

impl<T: Copy> Answer<T> {
    pub fn check(buffer: OutArray<T>, capacity: Count, count: Out<usize>) -> Result<Self> {
        Ok(Self {
            buffer: buffer.check("buffer", capacity)?,
            count: count.check("count")?,
        })
    }

    pub fn give(self, items: impl ExactSizeIterator<Item = T>) -> Result {
        self.give_counted(items.len(), items)
    }

    fn give_counted(self, needed: usize, items: impl Iterator<Item = T>) -> Result {
        let capacity = self.buffer.capacity();
        self.count.set(needed);
        if needed > capacity {
            let cause = format_args!("the buffer has room for {capacity}, but needs {needed}");
            return Err(PhalanxCode::ErrorTooSmall.because(cause));
        }
        self.buffer.fill(items);
        Ok(())
    }
}

impl Answer<c_char> {
    pub fn give_text(self, text: &str) -> Result {
        let characters = text.bytes().chain([0]).map(|byte| byte as c_char);
        self.give_counted(text.len() + 1, characters)
    }
}
