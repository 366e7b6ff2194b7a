//! Puts a new match together.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::WireError;
use phalanx_replay::Header;
use phalanx_sim::{PlayerId, Runtime, Tick, World};

use crate::authority::Authority;
use crate::chat::ChatRoom;
use crate::clock::{Clock, Time, later};
use crate::core::Core;
use crate::lifecycle::Lifecycle;
use crate::limits::SPECTATOR_DELAY;
use crate::log::{Journal, Log, Note};
use crate::orders::Orders;
use crate::output::Outputs;
use crate::quotas::Quotas;
use crate::replicas::{Desyncs, Replicas};
use crate::roster::Roster;
use crate::views::{Views, Watchers};
use crate::{CommandError, Match, MatchSecrets, MatchSettings, Store};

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
        secrets: MatchSecrets,
        settings: MatchSettings,
    ) -> Result<Self, MatchError> {
        let mut header = Header::new(world.game(), world.setup()).map_err(MatchError::Setup)?;
        header.start = world.tick();
        let (journal, beginning) = Journal::begin(&header, &world)?;
        let mut hosted = Self::assemble(now, world, runtime, secrets, settings, header, journal)?;
        let opened = Note::opened(&secrets, hosted.settings());
        hosted.core.out.note(&opened);
        hosted.core.out.store(Store::Begin(beginning));
        hosted.start_if_ready();
        Ok(hosted)
    }

    /// Puts the parts together as a lobby that has stored nothing yet.
    pub(super) fn assemble(
        now: Instant,
        world: World,
        runtime: &Runtime,
        secrets: MatchSecrets,
        settings: MatchSettings,
        header: Header,
        journal: Journal,
    ) -> Result<Self, MatchError> {
        if settings.spectator_delay > SPECTATOR_DELAY {
            return Err(MatchError::Delay);
        }
        let seats = world.setup().players;
        let roster = Roster::new(&world, &secrets, &settings);
        for &player in settings.names.keys().chain(&settings.out) {
            roster.find_seat(PlayerId(player))?;
        }
        let log = Log::new(journal, settings.keyframes, world.tick());
        let authority = Authority::new(world, runtime, header, log.length());
        let mut hosted = Self {
            core: Core {
                epoch: secrets.epoch,
                time: Time::new(now),
                lifecycle: Lifecycle::new(later(now, settings.lobby_time)),
                clock: Clock::new(now, &authority, &settings),
                authority,
                roster,
                settings,
                out: Outputs::default(),
            },
            orders: Orders::new(seats),
            replicas: Replicas::default(),
            desyncs: Desyncs::default(),
            views: Views::new(seats),
            watchers: Watchers::default(),
            chat: ChatRoom::default(),
            quotas: Quotas::default(),
            log,
            pulse_due: Duration::ZERO,
            inputs: VecDeque::new(),
        };
        for (player, name) in hosted.core.settings.bots.clone() {
            hosted.seat_bot(PlayerId(player), &name)?;
        }
        Ok(hosted)
    }
}
