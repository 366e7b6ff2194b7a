//! Turns runs on a noisy machine into one figure: the best of several medians.

use std::time::Instant;

/// The time of `work` for each of so many units, in nanoseconds.
pub fn ns_each(units: usize, work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1e9 / units as f64
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The same for the median one of so many ticks.
pub fn median_ns(units: usize, ticks: usize, mut work: impl FnMut(usize)) -> f64 {
    median(
        (0..ticks)
            .map(|tick| ns_each(units, || work(tick)))
            .collect(),
    )
}

/// The shortest time so far.
#[derive(Clone, Copy)]
pub struct Best(pub f64);

impl Default for Best {
    fn default() -> Self {
        Self(f64::INFINITY)
    }
}

impl Best {
    pub fn offer(&mut self, ns: f64) {
        self.0 = self.0.min(ns);
    }
}
