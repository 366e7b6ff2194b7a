//! How many of a seat's orders applied, and how many did not.

use std::fmt;
use std::iter::Sum;

use phalanx_protocol::Receipt;

#[derive(Clone, Copy, Default)]
pub(crate) struct OrderCounts {
    pub(crate) applied: u64,
    pub(crate) refused: u64,
}

impl OrderCounts {
    pub(crate) fn add(&mut self, receipt: &Receipt) {
        match receipt.outcome {
            Ok(_) => self.applied += 1,
            Err(_) => self.refused += 1,
        }
    }
}

impl Sum for OrderCounts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |sum, next| Self {
            applied: sum.applied + next.applied,
            refused: sum.refused + next.refused,
        })
    }
}

impl fmt::Display for OrderCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "orders applied {}, refused {}",
            self.applied, self.refused
        )
    }
}
