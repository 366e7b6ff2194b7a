//! Makes a match of a world and its settings.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{Scene, WireError};
use phalanx_replay::{Header, Keyframe};
use phalanx_sim::{PlayerId, Runtime, Tick, World};

use crate::limits::SPECTATOR_DELAY;
use crate::notes::Note;
use crate::{
    Cases, CommandError, Conversation, Counts, Echo, History, Journal, Keys, Match, MatchSecrets,
    MatchSettings, Packer, Saver, Seat, Stage, Store, Throttles, Views, later,
};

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
    /// The state that it is to play on from is too large for a keyframe.
    #[error("the state at tick {0} is too large for a replay")]
    State(Tick),
}

impl Match {
    /// Opens the lobby for `world`. A match of bots alone starts at once.
    ///
    /// A world after tick 0 is packed here, as the journal's first keyframe, and keeps its teams.
    ///
    /// `runtime` is the world's, for building it again if the players change its teams.
    ///
    /// # Errors
    ///
    /// If the settings don't fit the world, or its setup or its state is too large.
    pub fn open(
        now: Instant,
        world: World,
        runtime: &Runtime,
        draw: MatchSecrets,
        settings: MatchSettings,
    ) -> Result<Self, MatchError> {
        let mut header = Header::new(world.game(), world.setup()).map_err(MatchError::Setup)?;
        header.start = world.tick();
        let (mut journal, mut beginning) = Journal::begin(&header);
        if header.start > Tick(0) {
            let record =
                journal.keyframe(&Keyframe::of(&world.snapshot()), journal.file_position());
            beginning.append(&mut record.ok_or(MatchError::State(header.start))?);
        }
        let mut hosted = Self::assemble(now, world, runtime, draw, settings, header, journal)?;
        hosted.note(&Note::opened(&draw, &hosted.settings));
        hosted.store(Store::Begin(beginning));
        hosted.start_if_ready(now);
        Ok(hosted)
    }

    /// A lobby with nothing stored yet.
    pub(crate) fn assemble(
        now: Instant,
        world: World,
        runtime: &Runtime,
        draw: MatchSecrets,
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
            first_tick: header.start,
            runtime: runtime.clone(),
            rules: header.rules,
            setup_id: header.setup.id(),
            setup: Arc::new(header.setup),
            scene: Arc::new(Scene::of(&world)),
            keys: Keys::new(&draw),
            epoch: draw.epoch,
            stage: Stage::Lobby,
            expires: later(now, settings.lobby_time),
            peers: BTreeMap::new(),
            spectators: Throttles::default(),
            conversation: Conversation::default(),
            history: History::new(&world, journal.length()),
            packer: Packer::default(),
            saver: Saver::new(settings.keyframes, world.tick()),
            cases: Cases::default(),
            views: Views::default(),
            echo: Echo::default(),
            last_stretch: None,
            journal,
            counts: Counts::default(),
            sealed: None,
            uptime: Duration::ZERO,
            reviewed: now,
            now,
            step_began: now,
            outputs: VecDeque::new(),
            settings,
            world,
        };
        for &player in hosted.settings.names.keys().chain(&hosted.settings.out) {
            hosted.seat_of(PlayerId(player))?;
        }
        for (player, bot) in hosted.settings.bots.clone() {
            let seat = hosted.seat_of(PlayerId(player))?;
            hosted.seats[seat].give_to_bot(hosted.world.game(), &bot)?;
        }
        Ok(hosted)
    }
}
