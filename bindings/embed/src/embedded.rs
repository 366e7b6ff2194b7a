//! A match as its owner drives it: opening, a poll for each frame, and what it can be told.

mod reading;

use std::mem;
use std::path::Path;
use std::time::Instant;

use phalanx::LocalMatch;
use phalanx::protocol::Request;
use phalanx::sim::{Entity, Tick};
use serde_json::json;

pub use reading::Area;

use crate::error::{ErrorKind, Result};
use crate::picture::Picture;
use crate::playhead::Playhead;
use crate::runner::{Command, Update};
use crate::worker::Worker;
use crate::{GameData, Json, Options, Origin, Status, events};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Local,
    Remote,
    Replay,
}

/// A local match, one on a server, or a replay. It advances only while it is polled.
///
/// What it is told is carried out by the next poll. Dropping it waits for a save that is being
/// written, and up to two seconds for a server to learn that the player has left.
pub struct EmbeddedMatch {
    mode: Mode,
    worker: Worker,
    playhead: Playhead,
    picture: Option<Picture>,
    status: Status,
    events: Vec<Json>,
    next_order: u32,
}

impl EmbeddedMatch {
    /// Opens a match. It has its world from the first poll on, unless it is on a server or in the
    /// [background](Options::background): then a `loaded` event says when.
    ///
    /// # Errors
    /// If the options or the files are wrong. In the background, a poll gives that error instead.
    pub fn open(data: &GameData, origin: Origin, options: Options) -> Result<Self> {
        let mode = match origin {
            Origin::Scenario(_) | Origin::Save(_) => Mode::Local,
            Origin::Server(_) => Mode::Remote,
            Origin::Replay(_) => Mode::Replay,
        };
        Ok(Self {
            mode,
            playhead: Playhead::new(options.background),
            worker: Worker::open(data, origin, options)?,
            picture: None,
            status: Status::default(),
            events: Vec::new(),
            next_order: 0,
        })
    }

    /// Moves to the frame at `now`. It never waits for the network, and in the background not for a tick.
    ///
    /// # Errors
    /// Once, if the match can't go on. Its last poses stay, and later polls do nothing.
    pub fn poll(&mut self, now: Instant) -> Result<()> {
        for (time, mut update) in self.worker.poll(now) {
            let untimed = update.events.extract_if(.., |it| events::is_untimed(it));
            self.events.extend(untimed);
            self.playhead.add(time, update);
        }
        let updates = self.playhead.advance(now);
        updates.into_iter().try_for_each(|it| self.apply(it))
    }

    fn apply(&mut self, update: Update) -> Result<()> {
        if let Some(picture) = update.picture {
            if picture.is_first() {
                self.events
                    .push(json!({ "type": "loaded", "tick": picture.tick }));
            } else if self
                .picture
                .as_ref()
                .is_some_and(|old| old.map != picture.map)
            {
                self.events.push(json!({ "type": "terrain" }));
            }
            self.picture = Some(picture);
        }
        self.events.extend(update.events);
        if let Some(status) = update.status {
            self.status = status;
        }
        let Some(failure) = update.failure else {
            return Ok(());
        };
        self.worker = Worker::Stopped;
        // As without a thread of its own, where the world has gone with the worker.
        if let Some(picture) = &mut self.picture {
            picture.frozen = None;
        }
        Err(failure)
    }

    /// The events since the last call, oldest first. Each is an object with a `type`.
    pub fn take_events(&mut self) -> Vec<Json> {
        mem::take(&mut self.events)
    }

    /// The seats, the phase and the end.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Whether it has ended, or a poll has failed.
    pub fn is_over(&self) -> bool {
        self.status.end.is_some() || matches!(self.worker, Worker::Stopped)
    }

    /// Gives an order by its name, with its fields as a JSON object. Returns its number, with which
    /// an `order_applied` or an `order_refused` event follows.
    ///
    /// # Errors
    /// If there is no such order, its fields are wrong, or there is no world to give it in.
    pub fn order(&mut self, name: &str, units: &[u64], fields: &str) -> Result<u32> {
        self.require(&[Mode::Local, Mode::Remote], "a replay takes no orders")?;
        let game = self.game()?;
        if game.order_names().all(|known| known != name) {
            let cause = phalanx::sim::spelling::unknown("order", name, game.order_names());
            return Err(ErrorKind::Argument.because(cause));
        }
        let units = units.iter().map(|&id| entity(id));
        let units = units.collect::<Result<Vec<_>>>()?;
        let bytes = game.order_from_json(units, name, fields);
        let bytes =
            bytes.map_err(|it| ErrorKind::Argument.because(format_args!("{name}: {it}")))?;
        let number = self.next_order;
        self.next_order = number.wrapping_add(1);
        self.worker.send(Command::Order(number, bytes));
        Ok(number)
    }

    /// Changes readiness, team or name, chats, pauses, resumes or resigns. A `denied` event may follow.
    ///
    /// # Errors
    /// In a replay, for anything but pausing and resuming.
    pub fn request(&mut self, request: Request) -> Result<()> {
        let modes: &[Mode] = match request {
            Request::Pause | Request::Resume => &[Mode::Local, Mode::Remote, Mode::Replay],
            _ => &[Mode::Local, Mode::Remote],
        };
        self.require(modes, "a replay can only be paused and resumed")?;
        self.worker.send(Command::Request(request));
        Ok(())
    }

    /// Sets how fast a local match or a replay plays, with 1 as real time.
    ///
    /// # Errors
    /// On a server, or if the speed is not from 0 to 1000.
    pub fn set_speed(&mut self, speed: f64) -> Result<()> {
        self.require(&[Mode::Local, Mode::Replay], "a server sets its own speed")?;
        let most = LocalMatch::MOST_SPEED;
        if !(0.0..=most).contains(&speed) {
            let cause = format_args!("the speed is {speed}, but must be from 0 to {most}");
            return Err(ErrorKind::Argument.because(cause));
        }
        self.worker.send(Command::Speed(speed));
        Ok(())
    }

    /// Saves a local match while it goes on. A `saved` or a `save_failed` event follows.
    ///
    /// # Errors
    /// If the match is no local one.
    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.require(&[Mode::Local], "only a local match can be saved")?;
        self.worker.send(Command::Save(path.to_owned()));
        Ok(())
    }

    /// Moves a replay to a tick, or to the nearest that it has. A `loaded` event follows.
    ///
    /// # Errors
    /// If the match is no replay.
    pub fn seek(&mut self, tick: u32) -> Result<()> {
        self.require(&[Mode::Replay], "only a replay can be wound")?;
        self.worker.send(Command::Seek(Tick(tick)));
        Ok(())
    }

    fn require(&self, modes: &[Mode], otherwise: &str) -> Result<()> {
        match self.worker {
            Worker::Stopped => Err(ErrorKind::NotNow.because("the match has failed")),
            _ if modes.contains(&self.mode) => Ok(()),
            _ => Err(ErrorKind::NotNow.because(otherwise)),
        }
    }
}

impl Drop for EmbeddedMatch {
    fn drop(&mut self) {
        self.worker.close();
    }
}

fn entity(id: u64) -> Result<Entity> {
    let unknown = || ErrorKind::Argument.because(format_args!("{id} is no unit's id"));
    Entity::from_id(id).ok_or_else(unknown)
}
