//! Gives clients a world to start from. Packing happens off the tick.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{Dismissal, PackedState, ServerMessage, Start, Transfer};
use phalanx_sim::Tick;

use crate::job::Task;
use crate::limits::{SNAPSHOTS, SPECTATOR_SNAPSHOTS};
use crate::peer::{Cargo, Feed, Round};
use crate::{ClientId, Event, Match};

/// So old a snapshot still serves the next who asks, so a crowd of joiners costs one a second.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// How long one is kept for that.
const KEPT_FOR: Duration = Duration::from_secs(5);

/// Packs one snapshot at a time.
#[derive(Default)]
pub(crate) struct Packer {
    /// The tick that is being packed.
    busy: Option<Tick>,
    latest: Option<Packed>,
}

struct Loaders {
    state: Arc<PackedState>,
    clients: Vec<ClientId>,
    has_player: bool,
}

struct Packed {
    tick: Tick,
    state: Arc<PackedState>,
    made: Instant,
}

impl Packer {
    /// The oldest tick that a round may yet start from.
    pub(crate) fn oldest(&self) -> Option<Tick> {
        let latest = self.latest.as_ref().map(|packed| packed.tick);
        self.busy.into_iter().chain(latest).min()
    }

    pub(crate) fn forget_before(&mut self, tick: Tick) {
        self.latest.take_if(|packed| packed.tick < tick);
    }
}

pub(crate) fn out_of_snapshots() -> Dismissal {
    Dismissal::Busy("this client has asked for too many snapshots".to_owned())
}

impl Match {
    /// Ends the client's round. Its next starts from a recent state, and if it can, not before `tick`.
    pub(crate) fn ask_for_snapshot(
        &mut self,
        now: Instant,
        client: ClientId,
        tick: Tick,
    ) -> Result<(), Dismissal> {
        self.count_snapshot(now, client)?;
        let is_player = self.peers[&client].is_player();
        let visible = self.visible(is_player);
        let oldest = if visible < self.world.tick() {
            self.history.base(visible).map_or(visible, |base| base.tick)
        } else {
            tick.max(Tick(visible.0.saturating_sub(self.ticks_in(FRESH_FOR))))
        };
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.feed = Feed::Waiting(oldest);
        }
        self.serve_waiting();
        Ok(())
    }

    pub(crate) fn count_snapshot(
        &mut self,
        now: Instant,
        client: ClientId,
    ) -> Result<(), Dismissal> {
        let has_room = self
            .throttles(client)
            .is_some_and(|own| own.snapshots.pass(now, SNAPSHOTS))
            && (self.peers[&client].is_player()
                || self.spectators.snapshots.pass(now, SPECTATOR_SNAPSHOTS));
        has_room.then_some(()).ok_or_else(out_of_snapshots)
    }

    pub(crate) fn begin_held_round(&mut self, client: ClientId, tick: Tick) {
        self.begin_round(client, tick, Start::Held, None);
    }

    pub(crate) fn review_snapshots(&mut self, now: Instant) {
        self.packer
            .latest
            .take_if(|packed| now >= packed.made + KEPT_FOR);
        self.serve_waiting();
    }

    pub(crate) fn take_packed(&mut self, now: Instant, tick: Tick, state: PackedState) {
        self.packer.busy = None;
        self.packer.latest = Some(Packed {
            tick,
            state: Arc::new(state),
            made: now,
        });
        self.packer.forget_before(self.history.first());
        self.serve_waiting();
        self.drop_slowest_spectators();
    }

    pub(crate) fn serve_waiting(&mut self) {
        let waiting = self
            .peers
            .iter()
            .filter_map(|(&client, peer)| match peer.feed {
                Feed::Waiting(oldest) => Some((client, oldest, self.visible(peer.is_player()))),
                _ => None,
            });
        for (client, oldest, visible) in waiting.collect::<Vec<_>>() {
            if let Some((tick, state)) = self.packed_for(oldest, visible) {
                let start = Start::Snapshot(state.0.len() as u64);
                self.begin_round(client, tick, start, Some(state));
                continue;
            }
            let snapshot = if visible == Tick(0) || visible < self.world.tick() {
                // After a restart, or if the delay's turns outgrew their limit, there is no base yet.
                match self.history.base(visible).map(|base| base.snapshot.clone()) {
                    Some(None) => {
                        self.begin_round(client, Tick(0), Start::Setup, None);
                        continue;
                    }
                    base => base.flatten(),
                }
            } else {
                self.packer
                    .busy
                    .is_none()
                    .then(|| Arc::new(self.world.snapshot()))
            };
            if let Some(snapshot) = snapshot.filter(|_| self.packer.busy.is_none()) {
                self.packer.busy = Some(snapshot.tick());
                if let Some(peer) = self.peers.get_mut(&client) {
                    peer.feed = Feed::Waiting(oldest.min(snapshot.tick()));
                }
                self.start_job(Task::Pack(snapshot));
            }
        }
    }

    fn begin_round(
        &mut self,
        client: ClientId,
        tick: Tick,
        start: Start,
        state: Option<Arc<PackedState>>,
    ) {
        let Some(peer) = self.peers.get_mut(&client) else {
            return;
        };
        let setup = (peer.setup != Some(self.setup_id)).then(|| self.setup.clone());
        peer.rounds += 1;
        let transfer = Transfer {
            round: peer.rounds,
            tick,
            setup: self.setup_id,
            setup_bytes: setup.as_ref().map_or(0, |setup| setup.0.len() as u64),
            start,
        };
        peer.feed = Feed::Streaming(Round::new(transfer, Cargo { setup, state }));
        peer.advanced = self.uptime;
        let player = peer.seat.map(|seat| self.seats[seat].player);
        if let Start::Snapshot(bytes) = start {
            self.report(Event::Snapshot {
                player,
                tick,
                bytes,
            });
        }
        self.send(client, ServerMessage::Transfer(transfer));
        self.feed(Some(client));
    }

    /// The latest if it is recent enough. With no room for another, the newest that is being loaded.
    fn packed_for(&self, oldest: Tick, visible: Tick) -> Option<(Tick, Arc<PackedState>)> {
        let latest = self.packer.latest.as_ref();
        if let Some(packed) = latest.filter(|packed| (oldest..=visible).contains(&packed.tick)) {
            return Some((packed.tick, packed.state.clone()));
        }
        let loading = Some(self.loading()).filter(|loading| self.is_too_much(loading))?;
        let (&tick, loaders) = loading.range(..=visible).next_back()?;
        Some((tick, loaders.state.clone()))
    }

    /// The snapshots that are still being sent, by tick.
    fn loading(&self) -> BTreeMap<Tick, Loaders> {
        let mut loading = BTreeMap::new();
        for (&client, peer) in &self.peers {
            if let Some(round) = peer.round()
                && let Some(state) = round.cargo.as_ref().and_then(|cargo| cargo.state.as_ref())
            {
                let loaders = loading
                    .entry(round.transfer.tick)
                    .or_insert_with(|| Loaders {
                        state: state.clone(),
                        clients: Vec::new(),
                        has_player: false,
                    });
                loaders.clients.push(client);
                loaders.has_player |= peer.is_player();
            }
        }
        loading
    }

    fn is_too_much(&self, loading: &BTreeMap<Tick, Loaders>) -> bool {
        let bytes: usize = loading.values().map(|loaders| loaders.state.0.len()).sum();
        loading.len() > 2 && bytes > self.settings.snapshot_bytes
    }

    /// Makes room at the cost of the oldest snapshots that no player is loading.
    fn drop_slowest_spectators(&mut self) {
        let mut loading = self.loading();
        while self.is_too_much(&loading)
            && let Some((&tick, _)) = loading.iter().find(|(_, loaders)| !loaders.has_player)
        {
            for client in loading.remove(&tick).into_iter().flat_map(|it| it.clients) {
                let busy = Dismissal::Busy("too many snapshots are being loaded".to_owned());
                self.part(client, Some(busy));
            }
        }
    }
}
