//! Bounds a queue of messages by their size and their number at once, for the transports of the
//! server and the client. It needs tokio, and so the feature `budget`.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// One message's part of a [`ByteBudget`]. It is queued with the message, and dropping it gives
/// the bytes back.
pub type BytePermit = OwnedSemaphorePermit;

/// The bytes that the messages in one queue may take together.
#[derive(Debug)]
pub struct ByteBudget {
    free: Arc<Semaphore>,
    capacity: usize,
    min_charge: usize,
}

impl ByteBudget {
    /// A budget of `capacity` bytes, less than 4 GiB. Each message counts for at least `min_charge`,
    /// which bounds their number. One that exceeds the capacity takes it all, and so waits alone.
    pub fn new(capacity: usize, min_charge: usize) -> Self {
        Self {
            free: Arc::new(Semaphore::new(capacity)),
            capacity,
            min_charge,
        }
    }

    /// Waits until a message of this size fits.
    pub async fn reserve(&self, bytes: usize) -> BytePermit {
        let permit = self.free.clone().acquire_many_owned(self.charge(bytes));
        permit.await.expect("the semaphore is never closed")
    }

    /// Reserves for a message of this size, if it fits now.
    pub fn try_reserve(&self, bytes: usize) -> Option<BytePermit> {
        let charge = self.charge(bytes);
        self.free.clone().try_acquire_many_owned(charge).ok()
    }

    /// The bytes that are not reserved.
    pub fn available(&self) -> usize {
        self.free.available_permits()
    }

    fn charge(&self, bytes: usize) -> u32 {
        bytes.max(self.min_charge).min(self.capacity) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_the_number_and_the_size_of_messages_are_bounded() {
        let budget = ByteBudget::new(1000, 250);
        let small = Vec::from_iter(std::iter::from_fn(|| budget.try_reserve(1)));
        assert_eq!(small.len(), 4);
        drop(small);
        let _large = budget.try_reserve(600).unwrap();
        assert!(budget.try_reserve(401).is_none());
        assert!(budget.try_reserve(400).is_some());
    }

    #[test]
    fn a_message_beyond_the_capacity_fits_only_an_empty_queue() {
        let budget = ByteBudget::new(1000, 1);
        let small = budget.try_reserve(1).unwrap();
        assert!(budget.try_reserve(5000).is_none());
        drop(small);
        let _huge = budget.try_reserve(5000).unwrap();
        assert_eq!(budget.available(), 0);
    }
}
