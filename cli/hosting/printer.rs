//! Prints desync lines on a thread of its own, so that nothing else waits for standard output.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::cli::Failure;
use crate::cli::lock;

/// The lines that may wait: one from every client of two full matches.
const QUEUE_LINES: usize = 1024;

/// At the end, a reader that takes no line for this long is given up.
pub(super) const STALL_TIME: Duration = Duration::from_secs(10);

type Line = Box<dyn FnOnce() -> Result<(), Failure> + Send>;

/// The lines that wait to be printed. The matches' threads add to it.
pub(super) struct Queue {
    lines: Mutex<Option<SyncSender<Line>>>,
    skipped: AtomicU64,
}

/// The handle of the thread that prints the [`Queue`].
pub(super) struct Printer {
    pub(super) queue: Arc<Queue>,
    /// Until this is dropped, lines only queue up.
    gate: Option<mpsc::Sender<()>>,
    printed: Arc<AtomicU64>,
    outcome: Receiver<Result<(), Failure>>,
}

impl Queue {
    /// Adds a line without waiting. A line that finds no room is counted.
    pub(super) fn push(&self, print: impl FnOnce() -> Result<(), Failure> + Send + 'static) {
        let lines = lock(&self.lines);
        let sent = lines.as_ref().map(|lines| lines.try_send(Box::new(print)));
        drop(lines);
        let is_full = matches!(sent, Some(Err(TrySendError::Full(_))));
        if is_full && self.skipped.fetch_add(1, Relaxed) == 0 {
            tracing::warn!("standard output is not being read; desync lines are skipped");
        }
    }

    pub(super) fn skipped(&self) -> u64 {
        self.skipped.load(Relaxed)
    }
}

impl Printer {
    pub(super) fn new() -> Result<Self, Failure> {
        let (lines, waiting) = mpsc::sync_channel::<Line>(QUEUE_LINES);
        let (gate, opened) = mpsc::channel();
        let (done, outcome) = mpsc::channel();
        let printed = Arc::new(AtomicU64::new(0));
        let count = printed.clone();
        let print_all = move || {
            let _ = opened.recv();
            let outcome = waiting.into_iter().try_for_each(|print| {
                count.fetch_add(1, Relaxed);
                print()
            });
            done.send(outcome.inspect_err(|failure| {
                tracing::error!("{failure}; the server goes on, and prints no more desyncs");
            }))
        };
        let thread = thread::Builder::new().name("phalanx-printer".to_owned());
        let spawned = thread.spawn(print_all);
        spawned.map_err(Failure::system("start a thread"))?;
        let queue = Arc::new(Queue {
            lines: Mutex::new(Some(lines)),
            skipped: AtomicU64::new(0),
        });
        Ok(Self {
            queue,
            gate: Some(gate),
            printed,
            outcome,
        })
    }

    /// Lets the thread print, once the command's first line is out.
    pub(super) fn begin(&mut self) {
        self.gate = None;
    }

    /// Waits for the lines that are queued, and gives the first failure. After a line that takes
    /// longer than `stall_time`, it calls `abandon` and fails.
    pub(super) fn finish(
        &mut self,
        stall_time: Duration,
        abandon: impl FnOnce(),
    ) -> Result<(), Failure> {
        self.begin();
        *lock(&self.queue.lines) = None;
        loop {
            let before = self.printed.load(Relaxed);
            match self.outcome.recv_timeout(stall_time) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) if self.printed.load(Relaxed) > before => {}
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        abandon();
        let cause = io::Error::new(ErrorKind::TimedOut, "nobody reads it");
        Err(Failure::System("write to standard output", cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_wait_for_the_beginning_and_are_all_out_in_order_at_the_end() {
        let mut printer = Printer::new().unwrap();
        let (seen, output) = mpsc::channel();
        for number in 0..QUEUE_LINES + 3 {
            let seen = seen.clone();
            printer.queue.push(move || {
                seen.send(number).unwrap();
                Ok(())
            });
        }
        assert!(output.try_recv().is_err());
        printer.finish(Duration::MAX, || unreachable!()).unwrap();
        assert!(output.try_iter().eq(0..QUEUE_LINES));
        assert_eq!(printer.queue.skipped(), 3);
    }

    #[test]
    fn a_reader_that_stalls_holds_up_neither_the_matches_nor_the_end() {
        let mut printer = Printer::new().unwrap();
        let (_never, stall) = mpsc::channel::<()>();
        printer.begin();
        printer.queue.push(move || {
            let _ = stall.recv();
            Ok(())
        });
        (0..2 * QUEUE_LINES).for_each(|_| printer.queue.push(|| Ok(())));
        let mut is_abandoned = false;
        let outcome = printer.finish(Duration::from_millis(10), || is_abandoned = true);
        assert!(outcome.is_err() && is_abandoned);
    }

    #[test]
    fn a_failed_line_is_the_last_and_is_the_outcome() {
        let mut printer = Printer::new().unwrap();
        printer.queue.push(|| Err(Failure::usage("full")));
        printer.queue.push(|| unreachable!());
        let outcome = printer.finish(Duration::MAX, || unreachable!());
        assert_eq!(outcome.unwrap_err().to_string(), "full");
    }
}
