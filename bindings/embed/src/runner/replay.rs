//! Plays a replay at any speed, under its own rules.

use std::path::Path;
use std::time::{Duration, Instant};

use phalanx::protocol::{End, EndReason, Phase, Request};
use phalanx::replay::{FileError, FileSource, Playback, Record, ReplayFile};
use phalanx::sim::{PlayerId, Tick, World};

use super::{Command, Runner, Status, Update, check_events};
use crate::error::{ErrorKind, Result};
use crate::picture::Camera;
use crate::{Error, GameData, Json, Options, events};

/// A longer frame counts as this long, so that a frozen window skips nothing.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
/// A frame that has simulated for this long goes no further, and the replay plays slower than asked.
const WORK: Duration = Duration::from_millis(8);

pub(super) struct ReplayRunner {
    file: ReplayFile,
    playback: Playback<FileSource>,
    options: Options,
    /// The camera, and the era that it is for.
    camera: Option<(u64, Camera)>,
    status: Status,
    last_tick: Tick,
    speed: f64,
    is_paused: bool,
    /// The moment that is shown, in ticks.
    moment: f64,
    polled: Option<Instant>,
}

fn failure(cause: FileError) -> Error {
    ErrorKind::Content.because(cause)
}

pub(super) fn open(data: &GameData, path: &Path, options: &Options) -> Result<ReplayRunner> {
    let file = ReplayFile::open(path).map_err(failure)?;
    let mut reader = file.reader().map_err(failure)?;
    let mut status = Status::default();
    // Damage is reported when the playback comes to it.
    let mut is_damaged = false;
    let mut has_upgrade = false;
    while !is_damaged {
        match reader.next_record() {
            Ok(Some(Record::Seats(seats))) if status.seats.is_empty() => status.seats = seats,
            Ok(Some(Record::Upgrade(_))) => has_upgrade = true,
            Ok(Some(_)) => {}
            Ok(None) => break,
            Err(_) => is_damaged = true,
        }
    }
    status.tick_limit = Some(reader.tick());
    let start = file.header().start;
    let playback = file.playback_at(&data.game, &options.runtime()?, start);
    let playback = playback.map_err(failure)?;
    // Any era may lack an event that another has.
    if let Some(world) = playback.world().filter(|_| !has_upgrade) {
        check_events(world.game(), &options.events)?;
    }
    Ok(ReplayRunner {
        playback,
        file,
        options: options.clone(),
        camera: None,
        status,
        last_tick: reader.tick().after(is_damaged.into()),
        speed: 1.0,
        is_paused: false,
        moment: start.0.into(),
        polled: None,
    })
}

impl ReplayRunner {
    fn phase(&self) -> Phase {
        if self.moment >= f64::from(self.last_tick.0) {
            Phase::Over
        } else if self.is_paused {
            Phase::Paused(None)
        } else {
            Phase::Running
        }
    }

    /// Simulates up to the moment, or takes that back to where the work has run out.
    fn catch_up(&mut self, told: &mut Vec<Json>) -> Result<()> {
        let began = Instant::now();
        while f64::from(self.playback.tick().0) < self.moment {
            let has_stepped = self.file.step(&mut self.playback).map_err(failure)?;
            if has_stepped {
                self.collect_events(told)?;
            }
            if !has_stepped || (self.speed > 1.0 && began.elapsed() > WORK) {
                self.moment = self.moment.min(self.playback.tick().0.into());
            }
        }
        Ok(())
    }

    fn collect_events(&self, told: &mut Vec<Json>) -> Result<()> {
        let wanted = &self.options.events;
        if wanted.is_empty() {
            return Ok(());
        }
        let all = self.playback.simulation().named_events();
        for (name, value) in all.map_err(|cause| ErrorKind::Rules.because(cause))? {
            if wanted.iter().any(|it| *it == name) {
                told.push(events::of_game(self.playback.tick(), &name, &value));
            }
        }
        Ok(())
    }

    /// The replay of a match that still runs, or was cut short, has no end of its own.
    fn end(&self) -> End {
        self.playback.end().cloned().unwrap_or(End {
            tick: self.playback.tick(),
            hash: self.playback.simulation().hash(),
            reason: EndReason::Cut,
        })
    }

    fn camera(&mut self) -> Result<&mut Camera> {
        let era = self.playback.era_id();
        let camera = match self.camera.take().filter(|it| it.0 == era) {
            Some((_, camera)) => camera,
            None => {
                let viewer = self.options.player.filter(|_| !self.options.reveal);
                let simulation = self.playback.simulation();
                Camera::new(simulation, viewer.map(PlayerId), self.options.background)?
            }
        };
        Ok(&mut self.camera.insert((era, camera)).1)
    }
}

impl Runner for ReplayRunner {
    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Request(request) => self.is_paused = request == Request::Pause,
            Command::Speed(speed) => self.speed = speed,
            Command::Seek(tick) => {
                let tick = tick
                    .min(self.status.tick_limit.unwrap_or(tick))
                    .max(self.file.header().start);
                self.file.seek(&mut self.playback, tick).map_err(failure)?;
                self.moment = tick.0.into();
                self.camera = None;
                self.polled = None;
            }
            Command::Order(..) | Command::Save(_) => {
                unreachable!("the owner never asks this of a replay")
            }
        }
        Ok(())
    }

    fn run_frame(&mut self, now: Instant, update: &mut Update) -> Result<()> {
        let elapsed = now.saturating_duration_since(self.polled.replace(now).unwrap_or(now));
        let rate = self.camera()?.tick_rate() * self.speed;
        if self.phase() == Phase::Running {
            let moment = self.moment + rate * elapsed.min(LONGEST_FRAME).as_secs_f64();
            self.moment = moment.min(self.last_tick.0.into());
            self.catch_up(&mut update.events)?;
        }
        let phase = self.phase();
        if self.status.phase.replace(phase) != Some(phase) {
            update
                .events
                .extend(events::of_session(&phalanx::Event::Phase(phase)));
            self.status.end = (phase == Phase::Over).then(|| self.end());
            update
                .events
                .extend(self.status.end.as_ref().map(events::ended));
        }
        self.camera()?;
        if let Some((_, camera)) = &mut self.camera {
            update.picture = camera.take(self.playback.simulation())?;
        }
        update.moment = self.moment;
        update.rate = if phase == Phase::Running { rate } else { 0.0 };
        update.status = Some(self.status.clone());
        Ok(())
    }

    fn world(&self) -> Option<&World> {
        self.playback.world()
    }
}
