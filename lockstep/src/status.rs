//! How a match, its seats and its clients stand.

use std::time::{Duration, Instant};

use phalanx_protocol::{
    End, Forfeit, Mode, Name, Phase, PlayerPulse, Pulse, SeatView, ServerMessage,
};
use phalanx_sim::{PlayerId, StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::pause::Pause;
use crate::peer::Round;
use crate::{ClientId, Match, Output, Peer, Seat, Stage};

/// A healthy client trails by its round trip and the time between its reports, which is less.
const NORMAL_LAG: Duration = Duration::from_millis(500);
/// For so long after a late tick, the server takes the blame.
const LATE_FOR: Duration = Duration::from_secs(2);

const PULSE_EVERY: Duration = Duration::from_secs(1);

/// How a match stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// Where it is in its life.
    pub phase: Phase,
    /// The tick of its lobby: 0, unless it plays on from another match.
    #[serde(default)]
    pub first_tick: Tick,
    /// The server's tick.
    pub tick: Tick,
    /// Its hash.
    pub hash: StateHash,
    /// How many units there are.
    pub units: u64,
    /// The end, once it has reached it.
    pub end: Option<End>,
    /// Who has forfeited and why, by player. A verdict cannot tell the causes apart.
    #[serde(default)]
    pub forfeits: Vec<Forfeit>,
    /// By player.
    pub seats: Vec<SeatStatus>,
    /// Players and spectators who are connected, oldest first.
    pub clients: Vec<ClientStatus>,
    /// How often a replica's hash was not the server's.
    pub desyncs: u64,
    /// Turns that were [late](super::Event::Late).
    pub late_ticks: u64,
    /// Orders that were in no turn.
    pub refused_orders: u64,
    /// The journal's length as far as spectators may see it. In a thin-only match it is 0 until the end.
    pub public_bytes: u64,
}

impl Status {
    /// That of a match of which nothing has been read.
    pub(crate) fn unknown() -> Self {
        Self {
            phase: Phase::Waiting,
            first_tick: Tick(0),
            tick: Tick(0),
            hash: StateHash(0),
            units: 0,
            end: None,
            forfeits: Vec::new(),
            seats: Vec::new(),
            clients: Vec::new(),
            desyncs: 0,
            late_ticks: 0,
            refused_orders: 0,
            public_bytes: 0,
        }
    }
}

/// How a seat stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SeatStatus {
    /// What everybody may see of it.
    pub seat: SeatView,
    /// The last tick at which its replica's hash was the server's.
    pub agreed: Option<Tick>,
    /// How often it was not.
    pub desyncs: u32,
    /// The last tick at which it was not.
    pub last_desync: Option<Tick>,
    /// How long it may still pause.
    pub pause_left: Duration,
    /// While it is away, the match time until it forfeits.
    pub grace_left: Option<Duration>,
}

/// How a connected client stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClientStatus {
    /// Its connection.
    pub client: ClientId,
    /// Its seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// How it takes part.
    pub mode: Mode,
    /// What it is called.
    pub name: Name,
    /// The last tick of this round at which its hash was the server's.
    pub agreed: Option<Tick>,
    /// By how many ticks its reports trail the turns that it may have, or its answers its views.
    pub behind: u32,
    /// Whether it has yet to report on the world that it is being given.
    pub loading: bool,
    /// What holds it up, if anything does.
    pub cause: Option<Cause>,
}

/// Why a player feels lag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// Turns or chunks don't reach the client, or nothing is heard from it.
    Network,
    /// It has them, and is slow to simulate.
    Processor,
    /// The match's ticks are late, or the client waits for a snapshot to be packed.
    Server,
}

impl Cause {
    /// One word for programs, such as `network`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Processor => "processor",
            Self::Server => "server",
        }
    }
}

impl Match {
    /// How it stands at `now`. This takes time in proportion to its seats and clients.
    pub fn status(&self, now: Instant) -> Status {
        let visible = self.visible(false);
        let is_delayed = self.stage.is_under_way() && !self.settings.spectator_delay.is_zero();
        let clients = self.peers.iter();
        Status {
            phase: self.phase(),
            first_tick: self.first_tick,
            tick: self.world.tick(),
            hash: self.world.hash(),
            units: self.world.unit_count() as u64,
            end: self.end().cloned(),
            forfeits: self.forfeits(),
            seats: self
                .seats
                .iter()
                .map(|seat| self.seat_status(now, seat))
                .collect(),
            clients: clients
                .map(|(&client, peer)| self.client_status(client, peer))
                .collect(),
            desyncs: self.counts.desyncs,
            late_ticks: self.counts.late_ticks,
            refused_orders: self.counts.refused_orders,
            public_bytes: if self.settings.thin_only && self.end().is_none() {
                0
            } else if is_delayed || matches!(self.stage, Stage::Suspended(None)) {
                self.history
                    .offset(visible)
                    .unwrap_or(self.counts.public_at_resume)
            } else {
                self.journal.length()
            },
        }
    }

    pub(crate) fn pause_left(&self, now: Instant, seat: &Seat) -> Duration {
        match self.stage {
            Stage::Paused(Pause::Player {
                seat: by, until, ..
            }) if by == usize::from(seat.player.0) => until.saturating_duration_since(now),
            _ => seat.note.pause_left,
        }
    }

    fn seat_status(&self, now: Instant, seat: &Seat) -> SeatStatus {
        let is_away = self.stage.is_under_way() && seat.is_in_play() && seat.client.is_none();
        SeatStatus {
            seat: seat.view(),
            agreed: seat.agreed,
            desyncs: seat.desyncs,
            last_desync: seat.last_desync,
            pause_left: self.pause_left(now, seat),
            grace_left: is_away
                .then(|| self.settings.grace.saturating_sub(self.time_of(seat.away))),
        }
    }

    fn client_status(&self, client: ClientId, peer: &Peer) -> ClientStatus {
        let seat = peer.seat.map(|seat| &self.seats[seat]);
        let round = peer.round();
        let visible = self.visible(peer.is_player());
        let unanswered = peer.viewing().and_then(|viewing| viewing.window.oldest());
        let position = round.map(Round::position).or(unanswered);
        let behind = position.map_or(0, |tick| visible.0.saturating_sub(tick.0));
        let is_late = self
            .counts
            .last_late
            .is_some_and(|late| self.uptime - late < LATE_FOR);
        let cause = match round {
            None if peer.mode() == Mode::Replica => Some(Cause::Server),
            _ if behind <= self.ticks_in(NORMAL_LAG).max(2) => is_late.then_some(Cause::Server),
            Some(round) if round.is_loading() || 2 * (visible.0 - round.received.0) >= behind => {
                Some(Cause::Network)
            }
            Some(_) => Some(Cause::Processor),
            None => Some(Cause::Network),
        };
        ClientStatus {
            client,
            player: seat.map(|seat| seat.player),
            mode: peer.mode(),
            name: seat.map_or(&peer.name, |seat| &seat.note.name).clone(),
            agreed: round.and_then(|round| round.agreed),
            behind,
            loading: peer.is_loading(),
            cause,
        }
    }

    /// Tells thin clients and watchers how the players stand, if that is due.
    pub(crate) fn send_pulses(&mut self) {
        let is_light = |peer: &Peer| peer.mode() != Mode::Replica && !peer.has_end();
        if self.uptime < self.counts.pulse_due || !self.peers.values().any(is_light) {
            return;
        }
        self.counts.pulse_due = self.uptime + PULSE_EVERY;
        let players = self.seats.iter().filter_map(|seat| {
            let client = seat.client?;
            let status = self.client_status(client, self.peers.get(&client)?);
            let in_sync = !status.loading && matches!(status.cause, None | Some(Cause::Server));
            Some(PlayerPulse::new(
                seat.player,
                status.mode,
                in_sync,
                seat.desyncs,
            ))
        });
        let players: Vec<PlayerPulse> = players.collect();
        for (&client, peer) in self.peers.iter().filter(|(_, peer)| is_light(peer)) {
            let round_trip = peer.viewing().and_then(|it| it.window.round_trip());
            let millis = round_trip.map(|it| it.as_millis().try_into().unwrap_or(u32::MAX));
            let message = ServerMessage::Pulse(Pulse::new(millis, players.clone()));
            let to = vec![client];
            self.outputs.push_back(Output::Send { to, message });
        }
    }
}
