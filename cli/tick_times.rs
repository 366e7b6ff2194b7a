//! How long ticks take, in memory that does not grow with a match.

use std::fmt;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde_json::{Value, json};

const SIGNIFICANT_DIGITS: u8 = 3;
const LONGEST_MICROS: u64 = 3_600_000_000;

/// A histogram of the times that ticks took.
pub(crate) struct TickTimes {
    micros: Histogram<u32>,
}

impl TickTimes {
    pub(crate) fn new() -> Self {
        let micros = Histogram::new_with_max(LONGEST_MICROS, SIGNIFICANT_DIGITS);
        Self {
            micros: micros.expect("the bounds are valid"),
        }
    }

    pub(crate) fn add(&mut self, time: Duration) {
        self.micros
            .saturating_record(time.as_micros().try_into().unwrap_or(u64::MAX));
    }

    pub(crate) fn fields(&self) -> Value {
        json!({ "tick_ms_p50": self.median_ms(), "tick_ms_max": self.longest_ms() })
    }

    fn median_ms(&self) -> f64 {
        self.micros.value_at_quantile(0.5) as f64 / 1000.0
    }

    fn longest_ms(&self) -> f64 {
        self.micros.max() as f64 / 1000.0
    }
}

impl fmt::Display for TickTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} ms a tick (median), ", self.median_ms())?;
        write!(f, "{:.2} ms at most", self.longest_ms())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_ignores_an_outlier_and_the_maximum_shows_it() {
        let mut times = TickTimes::new();
        for micros in [100, 2000, 250, 300, 200] {
            times.add(Duration::from_micros(micros));
        }
        assert_eq!(
            times.fields(),
            json!({ "tick_ms_p50": 0.25, "tick_ms_max": 2.0 })
        );
    }
}
