//! Work that a background thread repeats for as long as the host lives.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::ServerError;

/// Dropping it waits for the round that is under way.
pub(crate) struct Chore {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Chore {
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
                let rest = period.saturating_sub(began.elapsed());
                if stopped.recv_timeout(rest) != Err(RecvTimeoutError::Timeout) {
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

    pub(super) fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|it| !it.is_finished())
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
