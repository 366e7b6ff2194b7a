//! Progress bars on standard error. They show only on a terminal, and leave nothing behind.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::cli::Console;

const REDRAW_EVERY: Duration = Duration::from_millis(100);

/// Calls `write` with the bars out of its way.
///
/// The bars panic if they cannot be cleared, as on a terminal that has been closed.
pub(crate) fn without_bars<T>(bars: &MultiProgress, write: impl FnOnce() -> T) -> T {
    match io::stderr().is_terminal() {
        true => bars.suspend(write),
        false => write(),
    }
}

/// One bar or spinner, which is cleared when it is dropped.
pub(crate) struct Progress {
    bars: MultiProgress,
    bar: ProgressBar,
    next_status: Instant,
}

impl Progress {
    /// A bar that is full at `length`, or a spinner where no length is known.
    pub(crate) fn new(console: &Console, activity: &'static str, length: Option<u64>) -> Self {
        let template = match length {
            Some(_) => "{prefix:.bold} [{wide_bar:.cyan}] {percent:>3}%, {eta} left\n{wide_msg}",
            None => "{prefix:.bold} {spinner:.cyan} {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        let bars = console.bars.clone();
        let bar = bars.add(length.map_or_else(ProgressBar::no_length, ProgressBar::new));
        bar.set_style(style.progress_chars("=> "));
        bar.set_prefix(activity);
        if !bars.is_hidden() {
            bar.enable_steady_tick(REDRAW_EVERY);
        }
        Self {
            bars,
            bar,
            next_status: Instant::now(),
        }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.bars.is_hidden()
    }

    /// Moves the bar. The status is asked for only as often as it can be shown.
    pub(crate) fn show(&mut self, position: u64, status: impl FnOnce() -> String) {
        let now = Instant::now();
        if now >= self.next_status && !self.is_hidden() {
            self.next_status = now + REDRAW_EVERY;
            self.bar.set_position(position);
            self.bar.set_message(status());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.bars.remove(&self.bar);
    }
}
