//! Work that a background thread repeats for as long as its owner lives.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::ServerError;

/// A thread that repeats some work. Dropping it waits for the round that is under way.
pub(crate) struct PeriodicTask {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl PeriodicTask {
    /// Starts a round at once, and then every `period`, or when the last one is done.
    pub(crate) fn start(
        name: &str,
        period: Duration,
        mut round: impl FnMut() + Send + 'static,
    ) -> Result<Self, ServerError> {
        let (stop, stopped) = mpsc::channel();
        let repeat = move || {
            loop {
                let began = Instant::now();
                round();
                let wait = period.saturating_sub(began.elapsed());
                if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        };
        let thread = thread::Builder::new().name(name.to_owned()).spawn(repeat);
        Ok(Self {
            stop,
            thread: Some(thread.map_err(ServerError::Thread)?),
        })
    }

    pub(crate) fn is_running(&self) -> bool {
        self.thread
            .as_ref()
            .is_some_and(|thread| !thread.is_finished())
    }
}

impl Drop for PeriodicTask {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
