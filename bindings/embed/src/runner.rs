//! Simulates a match, on whichever thread, and reports each frame's news as an [`Update`].

mod replay;
mod session;

use std::path::PathBuf;
use std::time::Instant;

use phalanx::protocol::{End, Phase, Request, SeatView};
use phalanx::replay::catch;
use phalanx::sim::{Game, PlayerId, Tick, World};
use serde_json::json;

use crate::error::{ErrorKind, Result};
use crate::picture::Picture;
use crate::{Error, GameData, Json, Options, Origin, events};

/// Lua and the loading of a world recurse, and a host's usual stack may be 1 MiB or less.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// What the owner of a match has asked for. It has checked that this fits the match's origin.
pub(crate) enum Command {
    /// An order's number for the owner, and its bytes.
    Order(u32, Vec<u8>),
    Request(Request),
    Speed(f64),
    Save(PathBuf),
    Seek(Tick),
}

/// How a match stands, apart from its world.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Status {
    /// The player's seat, unless it watches or has not been let in yet.
    pub player: Option<PlayerId>,
    /// The phase, once it is known.
    pub phase: Option<Phase>,
    /// The seats, by player.
    pub seats: Vec<SeatView>,
    /// The tick at which it ends at the latest. That of a replay is its last.
    pub tick_limit: Option<Tick>,
    /// How it has ended.
    pub end: Option<End>,
    /// Why the server is unreachable, while the client tries to get back.
    pub outage: Option<String>,
}

impl Status {
    /// It as an object with the same keys. Before the phase is known, that is `opening`.
    pub fn to_json(&self) -> Json {
        let seat = |seat: &SeatView| {
            json!({
                "player": seat.player,
                "name": seat.name,
                "team": seat.team,
                "occupant": seat.occupant.name(),
                "connected": seat.connected,
                "ready": seat.ready,
                "forfeited": seat.forfeited,
            })
        };
        json!({
            "player": self.player,
            "phase": self.phase.map_or("opening", Phase::name),
            "seats": Vec::from_iter(self.seats.iter().map(seat)),
            "tick_limit": self.tick_limit,
            "end": self.end.as_ref().map(events::ended),
            "outage": self.outage,
        })
    }
}

/// The news of one frame.
#[derive(Default)]
pub(crate) struct Update {
    /// There is one if the tick is another than before.
    pub picture: Option<Picture>,
    /// The moment that the frame shows, in ticks.
    pub moment: f64,
    /// The ticks a second at which that moves on.
    pub rate: f64,
    pub events: Vec<Json>,
    pub status: Option<Status>,
    /// No update follows one with a failure.
    pub failure: Option<Error>,
}

impl Update {
    pub fn failed(failure: Error) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}

/// A session or a playback. It is neither told anything nor run after a failure.
pub(crate) trait Runner: Send {
    /// What comes of it is among the events of a later frame.
    fn obey(&mut self, command: Command) -> Result<()>;

    fn run_frame(&mut self, now: Instant, update: &mut Update) -> Result<()>;

    /// After a failure: the events that no frame has told, once a save has been written.
    fn last_events(&mut self) -> Vec<Json> {
        Vec::new()
    }

    /// The world of the last picture, unless a rules module has it.
    fn world(&self) -> Option<&World>;
}

/// Turns a panic of the rules, as which a script's fault comes too, into an error. The work gets another
/// stack if the caller's is small, since a stranger's script could overflow that.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    const LEAST_STACK_BYTES: usize = 3 << 19;
    let outcome = stacker::maybe_grow(LEAST_STACK_BYTES, STACK_BYTES, || catch(work));
    outcome.map_err(|message| ErrorKind::Rules.because(message))?
}

pub(crate) fn open(data: &GameData, origin: Origin, options: &Options) -> Result<Box<dyn Runner>> {
    contained(|| {
        Ok(match origin {
            Origin::Scenario(name) => Box::new(session::start(data, &name, options)?) as Box<_>,
            Origin::Save(path) => Box::new(session::load(data, &path, options)?) as Box<_>,
            Origin::Server(invite) => Box::new(session::join(data, &invite, options)?) as Box<_>,
            Origin::Replay(path) => Box::new(replay::open(data, &path, options)?) as Box<_>,
        })
    })
}

/// Carries out the commands, and then runs the frame at `now`.
pub(crate) fn run(
    runner: &mut dyn Runner,
    commands: impl IntoIterator<Item = Command>,
    now: Instant,
) -> Update {
    let mut update = Update::default();
    let outcome = contained(|| {
        for command in commands {
            runner.obey(command)?;
        }
        runner.run_frame(now, &mut update)
    });
    update.failure = outcome.err();
    if update.failure.is_some() {
        update.events.extend(runner.last_events());
    }
    update
}

/// Carries out the commands that no frame will follow. Nobody is left to be told of a failure.
pub(crate) fn obey_last(runner: &mut dyn Runner, commands: Vec<Command>) {
    _ = contained(|| commands.into_iter().try_for_each(|it| runner.obey(it)));
}

/// Refuses a name that is no event of the game, which would otherwise just never come.
fn check_events(game: &Game, names: &[String]) -> Result<()> {
    use phalanx::sim::reflect::Role;

    let events = game.tables().filter(|&(_, _, role)| role == Role::Event);
    let known = Vec::from_iter(events.map(|(_, name, _)| name));
    match names.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            let cause = phalanx::sim::spelling::unknown("event", name, known);
            Err(ErrorKind::Argument.because(cause))
        }
        None => Ok(()),
    }
}
