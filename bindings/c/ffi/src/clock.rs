//! The time of a match's frames: the system's, or that which the caller gives.

use std::time::{Duration, Instant};

use crate::failure::{PhalanxCode, Result};

/// A match keeps to the clock of its first poll, since the two have no common origin.
#[derive(Default)]
pub(crate) enum Clock {
    #[default]
    Unchosen,
    System,
    /// The caller's time at the last poll, and the instant that stood for it.
    Given {
        nanoseconds: u64,
        instant: Instant,
    },
}

impl Clock {
    pub fn now(&mut self) -> Result<Instant> {
        if let Self::Given { .. } = self {
            let cause = "this match was first polled at a given time, and must always be";
            return Err(PhalanxCode::ErrorNotNow.because(cause));
        }
        *self = Self::System;
        Ok(Instant::now())
    }

    pub fn at(&mut self, nanoseconds: u64) -> Result<Instant> {
        let instant = match *self {
            Self::Unchosen => Instant::now(),
            Self::System => {
                let cause = "this match was first polled by the system's clock, and must always be";
                return Err(PhalanxCode::ErrorNotNow.because(cause));
            }
            Self::Given {
                nanoseconds: last,
                instant,
            } => {
                let elapsed = nanoseconds.checked_sub(last).map(Duration::from_nanos);
                let cause = format_args!("the time {nanoseconds} can't follow {last}");
                let later = elapsed.and_then(|elapsed| instant.checked_add(elapsed));
                later.ok_or_else(|| PhalanxCode::ErrorArgument.because(cause))?
            }
        };
        *self = Self::Given {
            nanoseconds,
            instant,
        };
        Ok(instant)
    }
}
