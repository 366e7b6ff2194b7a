//! Bounds one client's part of a queue, in messages and in bytes at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Room for one message. It travels with the message, and dropping it gives the room back.
pub(crate) type Room = OwnedSemaphorePermit;

pub(crate) struct Budget {
    bytes: Arc<Semaphore>,
    /// What even the smallest message is charged, which bounds their number.
    least: usize,
}

impl Budget {
    pub(crate) fn new(messages: usize, bytes: usize) -> Self {
        Self {
            bytes: Arc::new(Semaphore::new(bytes)),
            least: bytes / messages,
        }
    }

    /// Waits for room. The message must be no larger than the whole budget.
    pub(crate) async fn reserve(&self, bytes: usize) -> Room {
        let room = self
            .bytes
            .clone()
            .acquire_many_owned(self.charge(bytes))
            .await;
        room.expect("the semaphore is never closed")
    }

    pub(crate) fn try_reserve(&self, bytes: usize) -> Option<Room> {
        self.bytes
            .clone()
            .try_acquire_many_owned(self.charge(bytes))
            .ok()
    }

    fn charge(&self, bytes: usize) -> u32 {
        bytes.max(self.least).try_into().unwrap_or(u32::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_the_number_and_the_size_of_messages_are_bounded() {
        let budget = Budget::new(4, 1000);
        let small: Vec<Room> = std::iter::from_fn(|| budget.try_reserve(1)).collect();
        assert_eq!(small.len(), 4);
        drop(small);
        let _large = budget.try_reserve(600).unwrap();
        assert!(budget.try_reserve(401).is_none());
        assert!(budget.try_reserve(400).is_some());
    }
}
