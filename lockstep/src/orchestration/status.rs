//! How the match stands, gathered from its parts: for its owner, its clients and its session log.

use std::time::{Duration, Instant};

use phalanx_protocol::{
    End, Forfeit, Mode, Name, Phase, PlayerPulse, Pulse, SeatView, ServerMessage,
};
use phalanx_sim::{PlayerId, StateHash, Tick};
use serde::{Deserialize, Serialize};

use super::Match;
use crate::ClientId;
use crate::log::Totals;
use crate::replicas::Round;
use crate::roster::Seat;

/// A healthy client trails by its round trip and the time between its reports, which is less.
const NORMAL_LAG: Duration = Duration::from_millis(500);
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
    /// The hash of the server's world.
    pub hash: StateHash,
    /// How many units there are.
    pub units: u64,
    /// The end, once it has reached it.
    pub end: Option<End>,
    /// Who has forfeited and why, by player. A verdict cannot tell the causes apart.
    #[serde(default)]
    pub forfeits: Vec<Forfeit>,
    /// The seats, by player.
    pub seats: Vec<SeatStatus>,
    /// Players and spectators who are connected, oldest first.
    pub clients: Vec<ClientStatus>,
    /// How often a replica's hash was not the server's.
    pub desyncs: u64,
    /// Turns that were [late](crate::Event::Late).
    pub late_ticks: u64,
    /// Orders that were in no turn.
    pub refused_orders: u64,
    /// The journal's length as far as spectators may see it. In a thin-only match it is 0 until the end.
    pub public_bytes: u64,
}

impl Status {
    /// The status of a match whose files have not been read.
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
    /// How often its replica's hash was not the server's.
    pub desyncs: u32,
    /// The tick of its last desync.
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
    /// The client has its turns, and is slow to simulate them.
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
        let roster = &self.core.roster;
        let seats = roster.seats().map(|seat| self.seat_status(now, seat));
        let clients = roster.clients().map(|(id, _)| self.client_status(id));
        Status {
            phase: self.phase(),
            first_tick: self.first_tick(),
            tick: self.world().tick(),
            // A match that ended under older rules has a migrated world.
            hash: self.end().map_or(self.world().hash(), |end| end.hash),
            units: self.world().unit_count() as u64,
            end: self.end().cloned(),
            forfeits: roster.forfeits(),
            seats: seats.collect(),
            clients: clients.collect(),
            desyncs: self.desyncs.total(),
            late_ticks: self.core.time.late_ticks,
            refused_orders: self.orders.refused,
            public_bytes: self.log.public_length(&self.core),
        }
    }

    fn seat_status(&self, now: Instant, seat: &Seat) -> SeatStatus {
        let core = &self.core;
        let desyncs = self.desyncs.seat(seat.player);
        let is_away = core.lifecycle.is_under_way() && seat.is_in_play() && seat.client.is_none();
        let time_away = core.authority.time_of(seat.ticks_away);
        SeatStatus {
            seat: seat.view(),
            agreed: self.replicas.agreed(seat.player),
            desyncs: desyncs.count,
            last_desync: desyncs.last,
            pause_left: core.pause_left(now, seat.player),
            grace_left: is_away.then(|| core.settings.grace.saturating_sub(time_away)),
        }
    }

    fn client_status(&self, id: ClientId) -> ClientStatus {
        let core = &self.core;
        let client = core.roster.client(id);
        let round = self.replicas.round(id);
        let visible = core.visible(client.side());
        let unanswered = self
            .views
            .feed(id)
            .and_then(|feed| feed.pacer.window.oldest());
        let position = round.map(Round::position).or(unanswered);
        let behind = position.map_or(0, |tick| visible.0.saturating_sub(tick.0));
        let cause = match round {
            None if client.mode == Mode::Replica => Some(Cause::Server),
            _ if behind <= core.ticks_in(NORMAL_LAG).max(2) => {
                core.time.was_late_recently().then_some(Cause::Server)
            }
            Some(round) if round.is_loading() || 2 * (visible.0 - round.received.0) >= behind => {
                Some(Cause::Network)
            }
            Some(_) => Some(Cause::Processor),
            None => Some(Cause::Network),
        };
        ClientStatus {
            client: id,
            player: client.seat,
            mode: client.mode,
            name: core.roster.name_of(id).clone(),
            agreed: round.and_then(|round| round.agreed),
            behind,
            loading: self.replicas.is_loading(id),
            cause,
        }
    }

    /// Tells thin clients and watchers how the players stand, if that is due.
    pub(super) fn send_pulses(&mut self) {
        let roster = &self.core.roster;
        let uptime = self.core.uptime();
        if uptime < self.pulse_due {
            return;
        }
        let mut to = roster.clients_where(|client| client.mode != Mode::Replica);
        to.retain(|&client| !self.has_end(client));
        if to.is_empty() {
            return;
        }
        self.pulse_due = uptime + PULSE_EVERY;
        let players = Vec::from_iter(roster.seats().filter_map(|seat| {
            let status = self.client_status(seat.client?);
            let in_sync = !status.loading && matches!(status.cause, None | Some(Cause::Server));
            let desyncs = self.desyncs.seat(seat.player).count;
            Some(PlayerPulse::new(seat.player, status.mode, in_sync, desyncs))
        }));
        for client in to {
            let feed = self.views.feed(client);
            let round_trip = feed.and_then(|feed| feed.pacer.window.round_trip());
            let millis = round_trip.map(|time| time.as_millis().try_into().unwrap_or(u32::MAX));
            let pulse = Pulse::new(millis, players.clone());
            self.core.out.send(client, ServerMessage::Pulse(pulse));
        }
    }

    /// Tells each interactive client its standing, if that has changed.
    pub(super) fn send_standings(&mut self) {
        let core = &mut self.core;
        for id in core.roster.client_ids() {
            let client = core.roster.client(id);
            let standing = client.standing.map(|_| core.standing_of(client));
            if let Some(standing) = standing.filter(|&new| client.standing != Some(new)) {
                core.roster.send_standing(id, standing, &core.out);
            }
        }
    }

    pub(super) fn note_totals(&mut self) {
        let totals = Totals {
            desyncs: self.desyncs.total(),
            refused_orders: self.orders.refused,
            late_ticks: self.core.time.late_ticks,
            seat_desyncs: self.desyncs.by_seat(),
        };
        self.log.note_totals(&self.core, totals);
    }

    pub(super) fn restore_totals(&mut self, totals: &Totals) {
        self.desyncs.restore(&self.core, totals);
        self.orders.refused = totals.refused_orders;
        self.core.time.late_ticks = totals.late_ticks;
        self.log.restore_totals(totals);
    }
}
