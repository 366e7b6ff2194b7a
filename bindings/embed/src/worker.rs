//! Runs a match on the thread that polls it, or on one of its own.

use std::mem;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use phalanx::sim::World;

use crate::error::{ErrorKind, Result};
use crate::runner::{self, Command, Runner, STACK_BYTES, Update};
use crate::{GameData, Options, Origin};

pub(crate) enum Worker {
    /// The runner, and the commands for its next frame.
    Inline(Box<dyn Runner>, Vec<Command>),
    Background(Background),
    /// The match has failed.
    Stopped,
}

enum Task {
    Command(Command),
    Frame(Instant),
}

pub(crate) struct Background {
    /// Dropping it ends the thread.
    tasks: Option<Sender<Task>>,
    updates: Receiver<(Instant, Update)>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// In the background, the failure to open comes with an update.
    pub fn open(data: &GameData, origin: Origin, options: Options) -> Result<Self> {
        if !options.background {
            let runner = runner::open(data, origin, &options)?;
            return Ok(Self::Inline(runner, Vec::new()));
        }
        let (tasks, inbox) = mpsc::channel();
        let (outbox, updates) = mpsc::channel();
        let data = data.clone();
        let work = move || match runner::open(&data, origin, &options) {
            Ok(mut runner) => serve(&mut *runner, &inbox, &outbox),
            Err(failure) => _ = outbox.send((Instant::now(), Update::failed(failure))),
        };
        let builder = thread::Builder::new().name("phalanx-match".to_owned());
        let thread = builder.stack_size(STACK_BYTES).spawn(work);
        Ok(Self::Background(Background {
            tasks: Some(tasks),
            updates,
            thread: Some(thread.map_err(|cause| ErrorKind::System.because(cause))?),
        }))
    }

    pub fn send(&mut self, command: Command) {
        match self {
            Self::Inline(_, commands) => commands.push(command),
            Self::Background(background) => background.send(Task::Command(command)),
            Self::Stopped => {}
        }
    }

    /// Asks for the frame at `now`. Gives the updates that are ready, each with the time of its frame.
    pub fn poll(&mut self, now: Instant) -> Vec<(Instant, Update)> {
        match self {
            Self::Inline(runner, commands) => {
                vec![(now, runner::run(&mut **runner, mem::take(commands), now))]
            }
            Self::Background(background) => {
                background.send(Task::Frame(now));
                background.updates.try_iter().collect()
            }
            Self::Stopped => Vec::new(),
        }
    }

    /// The world, if it is on this thread.
    pub fn world(&self) -> Option<&World> {
        match self {
            Self::Inline(runner, _) => runner.world(),
            _ => None,
        }
    }

    /// Carries out the commands that wait, since one may be a save, and closes the match.
    pub fn close(&mut self) {
        if let Self::Inline(mut runner, commands) = mem::replace(self, Self::Stopped) {
            runner::obey_last(&mut *runner, commands);
        }
    }
}

/// Runs the latest frame that was asked for, again and again. Those that it was too busy for are skipped.
fn serve(runner: &mut dyn Runner, inbox: &Receiver<Task>, outbox: &Sender<(Instant, Update)>) {
    let mut commands = Vec::new();
    while let Ok(first) = inbox.recv() {
        let mut frame = None;
        for task in [first].into_iter().chain(inbox.try_iter()) {
            match task {
                Task::Command(command) => commands.push(command),
                Task::Frame(now) => frame = Some(now),
            }
        }
        let Some(now) = frame else {
            continue;
        };
        let update = runner::run(runner, commands.drain(..), now);
        let has_failed = update.failure.is_some();
        _ = outbox.send((now, update));
        if has_failed {
            return;
        }
    }
    runner::obey_last(runner, commands);
}

impl Background {
    /// A thread that has ended has sent its failure.
    fn send(&self, task: Task) {
        if let Some(tasks) = &self.tasks {
            _ = tasks.send(task);
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.tasks = None;
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
