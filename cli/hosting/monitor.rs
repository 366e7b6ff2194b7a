//! Follows the match that a command was started for.

use std::time::{Duration, Instant};

use phalanx_protocol::Phase;
use phalanx_server::{Event, Match, MatchInfo};
use phalanx_sim::{Tick, World};

use super::summary::agreement;
use crate::cli::console::describe;
use crate::cli::outputs::OutputFiles;
use crate::cli::tick_times::TickTimes;
use crate::cli::{Console, Failure, Progress};

/// Writes the output files of the command's own match, times its ticks and shows its progress.
pub(crate) struct MatchMonitor {
    console: Console,
    outputs: OutputFiles,
    /// The last tick in the output files.
    last_written: Option<Tick>,
    /// The first write to those files that failed.
    pub(super) failure: Option<Failure>,
    progress: Option<Progress>,
    /// Whether the progress shown is that of ticks, and no longer that of the lobby.
    playing: bool,
    /// Whether the status is logged once a second where no progress bar shows it.
    pub(crate) logs_status: bool,
    pub(super) times: TickTimes,
    last_time: Duration,
}

impl MatchMonitor {
    pub(crate) fn new(console: &Console, outputs: OutputFiles) -> Self {
        Self {
            console: console.clone(),
            outputs,
            last_written: None,
            failure: None,
            progress: None,
            playing: false,
            logs_status: false,
            times: TickTimes::new(),
            last_time: Duration::ZERO,
        }
    }

    pub(super) fn open(&mut self, info: &MatchInfo) {
        let phase = info.status.as_ref().map(|status| status.phase);
        let waiting = || Progress::new(&self.console, "waiting for players", None);
        self.progress = (phase == Some(Phase::Lobby)).then(waiting);
        self.playing = false;
    }

    pub(super) fn close(&mut self) {
        self.progress = None;
    }

    pub(super) fn record_time(&mut self, took: Duration) {
        self.times.add(took);
        self.last_time = took;
    }

    /// The first tick is only written at the start, since the choice of teams in the lobby changes it.
    pub(super) fn on_event(&mut self, hosted: &Match, event: &Event) {
        let world = hosted.world();
        let written = match event {
            Event::Started => self.write_tick(world),
            Event::Tick(_) => {
                self.show(hosted);
                self.write_tick(world)
            }
            Event::Ended(_) => {
                self.progress = None;
                self.write_tick(world).and(self.outputs.finish(world))
            }
            Event::Suspended if self.last_written.is_some() => self.outputs.finish(world),
            _ => Ok(()),
        };
        if let Err(failure) = written {
            tracing::error!("{failure}; the match goes on without that file");
            self.failure.get_or_insert(failure);
        }
    }

    fn write_tick(&mut self, world: &World) -> Result<(), Failure> {
        if self.last_written >= Some(world.tick()) {
            return Ok(());
        }
        self.last_written = Some(world.tick());
        self.outputs.add_live(world)
    }

    fn show(&mut self, hosted: &Match) {
        let played = |tick: Tick| u64::from(tick.0.saturating_sub(hosted.first_tick().0));
        if !std::mem::replace(&mut self.playing, true) {
            let length = hosted.settings().tick_limit.map(played);
            self.progress = Some(Progress::new(&self.console, "playing", length));
        }
        let world = hosted.world();
        let milliseconds = self.last_time.as_secs_f64() * 1000.0;
        let status = || {
            let agreement = agreement(&hosted.status(Instant::now()));
            format!("{}, {milliseconds:.1} ms, {agreement}", describe(world))
        };
        let tick_rate = u32::from(world.setup().tick_rate);
        let is_due = world.tick().0.is_multiple_of(tick_rate);
        match &mut self.progress {
            Some(progress) if !progress.is_hidden() => progress.show(played(world.tick()), status),
            _ if self.logs_status && is_due => tracing::info!("{}", status()),
            _ => {}
        }
    }
}
