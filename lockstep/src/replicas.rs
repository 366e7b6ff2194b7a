//! Sends each replica its chunks and turns, no faster than it reports them, and checks its hashes.

mod desyncs;
mod diagnosis;
mod round;
mod snapshots;

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::time::Duration;

use phalanx_protocol::limits::{DATAGRAM_BYTES, REPORT_HASHES};
use phalanx_protocol::{Dismissal, Held, Report, ServerMessage};
use phalanx_sim::{PlayerId, Tick};

pub(crate) use desyncs::Desyncs;
pub use diagnosis::DesyncReport;
pub(crate) use round::{Mismatch, Round};

use crate::ClientId;
use crate::authority::Base;
use crate::core::Core;
use crate::limits::LAG_TIME;
use crate::roster::Side;
use snapshots::Packed;

/// In how many ticks' datagrams a turn rides. At 10% loss, all but one in 10,000 then arrive.
const COPIES: u32 = 4;
/// The most datagrams for one client in a tick. Larger turns ride only the stream.
const DATAGRAMS: usize = 2;

#[derive(Default)]
pub(crate) struct Replicas {
    feeds: BTreeMap<ClientId, ReplicaFeed>,
    /// For each seat, the last tick at which its replica's hash was the server's.
    agreed: BTreeMap<PlayerId, Tick>,
    /// The tick of the snapshot that a job is packing. There is one such job at a time.
    packing: Option<Tick>,
    /// The latest snapshot.
    packed: Option<Packed>,
}

/// What one connected replica has been sent.
struct ReplicaFeed {
    state: FeedState,
    /// The id of the setup that the replica has.
    setup: Option<u64>,
    /// How many rounds it has had.
    rounds: u32,
    /// The uptime at which it last made progress, or had none to make.
    advanced: Duration,
}

enum FeedState {
    /// The replica needs a snapshot of this tick or a later one.
    Waiting(Tick),
    Streaming(Round),
}

/// Why a replica needs a snapshot.
pub(crate) enum Trouble {
    Desync(Mismatch),
    /// It has fallen [`LAG_TIME`] further behind than it was at its best.
    Lag,
}

impl ReplicaFeed {
    fn round(&self) -> Option<&Round> {
        match &self.state {
            FeedState::Streaming(round) => Some(round),
            FeedState::Waiting(_) => None,
        }
    }
}

impl Replicas {
    /// Adds a replica that waits for its first round. `held` is the world that it has.
    pub(crate) fn add(&mut self, core: &Core, client: ClientId, held: Option<Held>) {
        let feed = ReplicaFeed {
            state: FeedState::Waiting(Tick(0)),
            setup: held.map(|held| held.setup),
            rounds: 0,
            advanced: core.uptime(),
        };
        self.feeds.insert(client, feed);
    }

    pub(crate) fn remove(&mut self, client: ClientId) {
        self.feeds.remove(&client);
    }

    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        self.agreed.remove(&player);
    }

    pub(crate) fn agreed(&self, player: PlayerId) -> Option<Tick> {
        self.agreed.get(&player).copied()
    }

    /// The client's round, if it is a replica that is not waiting for a snapshot.
    pub(crate) fn round(&self, client: ClientId) -> Option<&Round> {
        self.feeds.get(&client)?.round()
    }

    /// The number of the replica's latest round.
    pub(crate) fn rounds(&self, client: ClientId) -> u32 {
        self.feeds[&client].rounds
    }

    /// Whether the client is a replica that has yet to report on the world that it is being given.
    pub(crate) fn is_loading(&self, client: ClientId) -> bool {
        let agreed = self.round(client).and_then(|round| round.agreed);
        self.feeds.contains_key(&client) && agreed.is_none()
    }

    /// Sends these `clients` the chunks, the turns and the end that are due.
    pub(crate) fn feed(&mut self, core: &Core, clients: impl RangeBounds<ClientId>) {
        let history = core.history();
        let end = core.lifecycle.end.as_ref();
        let visible = [Side::Players, Side::Spectators].map(|side| core.visible(side));
        let mut turns = BTreeMap::<Tick, Vec<ClientId>>::new();
        let mut ended = Vec::new();
        for (&client, feed) in self.feeds.range_mut(clients) {
            let FeedState::Streaming(round) = &mut feed.state else {
                continue;
            };
            while let Some(chunk) = round.next_chunk() {
                core.out.send(client, chunk);
            }
            let visible = visible[core.roster.client(client).side() as usize];
            while let Some(tick) = round.next_turn(history, visible) {
                turns.entry(tick).or_default().push(client);
            }
            if end.is_some_and(|end| round.reaches_end(end.tick)) {
                ended.push(client);
            }
        }
        for (tick, to) in turns {
            let (turn, _) = history.turn(tick).expect("no round outlives its turns");
            core.out.send_to(to, ServerMessage::Turn(turn.clone()));
        }
        if let Some(end) = end {
            core.out.send_to(ended, ServerMessage::End(end.clone()));
        }
    }

    /// Sends the turn that has just been sealed: with the latest few in datagrams, then on the stream.
    pub(crate) fn send_new_turn(&mut self, core: &Core) {
        let history = core.history();
        let newest = history.newest();
        let mut datagrams: Vec<(usize, Vec<_>)> = Vec::new();
        let recent = (newest.0.saturating_sub(COPIES - 1)..=newest.0).rev();
        // A record is longer than its turn by more than the message's own tag and length.
        for (turn, bytes) in recent.filter_map(|tick| history.turn(Tick(tick))) {
            let fits = |(used, _): &&mut (usize, _)| used + bytes <= DATAGRAM_BYTES;
            if let Some((used, turns)) = datagrams.iter_mut().find(fits) {
                *used += bytes;
                turns.push(turn.clone());
            } else if bytes <= DATAGRAM_BYTES && datagrams.len() < DATAGRAMS {
                datagrams.push((bytes, vec![turn.clone()]));
            }
        }
        let is_live = |&client: &ClientId| {
            let round = self.round(client);
            (core.roster.client(client).is_player() || core.settings.spectator_delay.is_zero())
                && round.is_some_and(|round| round.is_ready_for(newest))
        };
        let to: Vec<ClientId> = self.feeds.keys().copied().filter(is_live).collect();
        for (_, turns) in datagrams {
            core.out.send_to(to.clone(), ServerMessage::Recent(turns));
        }
        self.feed(core, ..);
    }

    pub(crate) fn check_report(&self, client: ClientId, report: &Report) -> Result<(), Dismissal> {
        if report.round > self.rounds(client) || report.hashes.len() > REPORT_HASHES {
            let what = "a report is beyond its round or limit";
            return Err(Dismissal::violation(what));
        }
        Ok(())
    }

    /// Compares a report's hashes, and sends the replica more unless it needs a snapshot. A replica
    /// can neither skip a tick nor run ahead, so each of its hashes is compared.
    pub(crate) fn on_report(
        &mut self,
        core: &Core,
        client: ClientId,
        report: &Report,
    ) -> Result<Option<Trouble>, Dismissal> {
        let feed = self.feeds.get_mut(&client).expect("it is a replica");
        let round = match &mut feed.state {
            FeedState::Streaming(round) if report.round == feed.rounds => round,
            _ => return Ok(None),
        };
        let sender = core.roster.client(client);
        let visible = core.visible(sender.side());

        let before = (round.loaded, round.agreed);
        round.acknowledge(report, visible)?;
        let mismatch = round.compare(sender.seat, &report.hashes, &core.authority);
        if (round.loaded, round.agreed) != before {
            feed.advanced = core.uptime();
        }
        if !round.is_loading() {
            feed.setup = Some(core.authority.setup_id);
        }
        if let Some((player, tick)) = sender.seat.zip(round.agreed) {
            self.agreed.insert(player, tick);
        }
        if let Some(mismatch) = mismatch {
            return Ok(Some(Trouble::Desync(mismatch)));
        }

        let allowed = core.ticks_in(LAG_TIME).saturating_add(core.clock.burst());
        let is_lagging = round.measure_lag(visible) > allowed;
        // A delayed spectator would get a base, which may be older than what it has.
        let is_past = |base: &Base| visible < core.world().tick() && base.tick <= round.position();
        let is_pointless = core.history().base(visible).is_some_and(is_past);
        if is_lagging && !is_pointless && core.lifecycle.end.is_none() {
            return Ok(Some(Trouble::Lag));
        }
        self.feed(core, client..=client);
        Ok(None)
    }

    /// For how long the client has had chunks or turns to work on, and has made no progress.
    pub(crate) fn stalled_for(&mut self, client: ClientId, uptime: Duration) -> Duration {
        let Some(feed) = self.feeds.get_mut(&client) else {
            return Duration::ZERO;
        };
        if feed.round().is_none_or(Round::is_caught_up) {
            feed.advanced = uptime;
        }
        uptime - feed.advanced
    }

    /// The ticks from which replicas still need the history. A player who is away may return with a
    /// desync to diagnose, and counts if it agreed at `since` or later.
    pub(crate) fn needed_ticks(&self, since: Tick) -> impl Iterator<Item = Tick> {
        let rounds = self.feeds.values().filter_map(ReplicaFeed::round);
        let agreed = self.agreed.values().copied();
        rounds
            .map(Round::position)
            .chain(agreed.filter(move |&tick| tick >= since))
            .chain(self.packing)
            .chain(self.packed.as_ref().map(|packed| packed.tick))
    }

    /// Makes those wait for a snapshot who are behind the history's `first` tick.
    pub(crate) fn forget_before(&mut self, first: Tick) {
        self.packed.take_if(|packed| packed.tick < first);
        for feed in self.feeds.values_mut() {
            if feed.round().is_some_and(|round| round.position() < first) {
                feed.state = FeedState::Waiting(first);
            }
        }
    }

    /// Makes every replica wait for a new world.
    pub(crate) fn restart_all(&mut self) {
        for feed in self.feeds.values_mut() {
            feed.state = FeedState::Waiting(Tick(0));
        }
    }
}
