//! Makes a match of a world and its settings.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::WireError;
use phalanx_protocol::replay::Header;
use phalanx_sim::{PlayerId, Runtime, World};

use super::notes::Note;
use super::{
    Cases, CommandError, Counts, Draw, History, Journal, Keys, Match, MatchSettings, Packer, Room,
    Seat, Stage, Store, later,
};
use crate::limits::SPECTATOR_DELAY;

/// Why no match can be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// The settings name a seat or a bot that there is not.
    #[error(transparent)]
    Seating(#[from] CommandError),
    /// The spectators' delay is beyond its limit.
    #[error("spectators can be delayed by {} s at most", SPECTATOR_DELAY.as_secs())]
    Delay,
    /// The setup is too large to send.
    #[error("the scenario cannot be sent to clients: {0}")]
    Setup(WireError),
}

impl Match {
    /// Opens the lobby for `world`, which is at tick 0. A match of bots alone starts at once.
    ///
    /// `runtime` is the world's, for building it again if the players change its teams.
    ///
    /// # Errors
    ///
    /// If the settings don't fit the world, or its setup is too large to send.
    pub fn open(
        now: Instant,
        world: World,
        runtime: &Runtime,
        draw: Draw,
        settings: MatchSettings,
    ) -> Result<Self, MatchError> {
        let header = Header::new(world.game(), world.setup()).map_err(MatchError::Setup)?;
        let (journal, beginning) = Journal::begin(&header);
        let mut hosted = Self::assemble(now, world, runtime, draw, settings, header, journal)?;
        hosted.note(&Note::opened(&draw, &hosted.settings));
        hosted.store(Store::Begin(beginning));
        hosted.start_if_ready(now);
        Ok(hosted)
    }

    /// A lobby with nothing stored yet.
    pub(super) fn assemble(
        now: Instant,
        world: World,
        runtime: &Runtime,
        draw: Draw,
        settings: MatchSettings,
        header: Header,
        journal: Journal,
    ) -> Result<Self, MatchError> {
        if settings.spectator_delay > SPECTATOR_DELAY {
            return Err(MatchError::Delay);
        }
        let teams = (0..).map(PlayerId).zip(world.game().teams(world.setup()));
        let seats = teams.map(|(player, team)| Seat::new(player, team, &settings));
        let mut hosted = Self {
            seats: seats.collect(),
            runtime: runtime.clone(),
            rules: header.rules,
            setup_id: header.setup.id(),
            setup: Arc::new(header.setup),
            keys: Keys::new(&draw),
            epoch: draw.epoch,
            stage: Stage::Lobby,
            expires: later(now, settings.lobby_time),
            peers: BTreeMap::new(),
            room: Room::default(),
            history: History::new(&world, journal.length()),
            packer: Packer::new(world.tick()),
            cases: Cases::default(),
            journal,
            counts: Counts::default(),
            sealed: None,
            uptime: Duration::ZERO,
            reviewed: now,
            outputs: VecDeque::new(),
            settings,
            world,
        };
        for &player in hosted.settings.names.keys() {
            hosted.seat_of(PlayerId(player))?;
        }
        for (player, bot) in hosted.settings.bots.clone() {
            let seat = hosted.seat_of(PlayerId(player))?;
            hosted.seats[seat].give_to_bot(hosted.world.game(), &bot)?;
        }
        Ok(hosted)
    }
}
