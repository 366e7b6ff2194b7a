//! Gives replicas a world to start from. A job packs it, off the match's thread.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{Held, PackedState, ServerMessage, Start, Transfer};
use phalanx_sim::Tick;

use super::round::{Payload, Round};
use super::{FeedState, Replicas};
use crate::authority::Base;
use crate::core::Core;
use crate::job::Outcome;
use crate::limits::LAG_TIME;
use crate::roster::Side;
use crate::{ClientId, Event};

/// A snapshot up to this old serves the next who asks, so a crowd of joiners costs one a second.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// How long the latest snapshot is kept.
const KEPT_FOR: Duration = Duration::from_secs(5);

/// The clients that are being sent one snapshot.
struct Loaders {
    state: Arc<PackedState>,
    clients: Vec<ClientId>,
    has_player: bool,
}

pub(super) struct Packed {
    pub(super) tick: Tick,
    state: Arc<PackedState>,
    made: Instant,
}

impl Replicas {
    /// Whether a returning replica can go on from the world that it has.
    ///
    /// A wrong hash from this epoch is let through, so that its first report shows the desync. From
    /// an earlier epoch it may come from turns that the server lost, and nobody is to blame.
    pub(crate) fn can_continue(core: &Core, held: &Held, side: Side) -> bool {
        let behind = core.visible(side).0.checked_sub(held.tick.0);
        let hash = core.authority.hash(held.tick);
        held.setup == core.authority.setup_id
            && behind.is_some_and(|behind| behind <= core.ticks_in(LAG_TIME))
            && hash.is_some_and(|hash| hash == held.hash || held.epoch == core.epoch)
    }

    /// Begins a round from the world that the replica has at `tick`.
    pub(crate) fn continue_from(&mut self, core: &Core, client: ClientId, tick: Tick) {
        self.begin_round(core, client, tick, Start::Held, None);
    }

    /// Ends the client's round. Its next starts from a recent state, and if it can, not before `tick`.
    pub(crate) fn restart(&mut self, core: &Core, client: ClientId, tick: Tick) {
        let visible = core.visible(core.roster.client(client).side());
        let oldest = if visible < core.world().tick() {
            let base = core.history().base(visible);
            base.map_or(visible, |base| base.tick)
        } else {
            let fresh = core.ticks_in(FRESH_FOR);
            tick.max(Tick(visible.0.saturating_sub(fresh)))
        };
        self.wait_for(client, oldest);
        self.serve_waiting(core);
    }

    /// Drops the latest snapshot once it is old, and serves those who wait.
    pub(crate) fn review_snapshots(&mut self, core: &Core) {
        let is_old = |packed: &mut Packed| core.now() >= packed.made + KEPT_FOR;
        self.packed.take_if(is_old);
        self.serve_waiting(core);
    }

    pub(crate) fn on_packed(&mut self, core: &Core, tick: Tick, state: PackedState) {
        self.packing = None;
        self.packed = (tick >= core.history().first()).then(|| Packed {
            tick,
            state: Arc::new(state),
            made: core.now(),
        });
        self.serve_waiting(core);
    }

    pub(crate) fn serve_waiting(&mut self, core: &Core) {
        let feeds = self.feeds.iter();
        let waiting = feeds.filter_map(|(&client, feed)| match feed.state {
            FeedState::Waiting(oldest) => Some((client, oldest)),
            FeedState::Streaming(_) => None,
        });
        for (client, oldest) in Vec::from_iter(waiting) {
            self.serve(core, client, oldest);
        }
    }

    /// Begins a round from `oldest` or later, or else has a state packed if the packer is free.
    fn serve(&mut self, core: &Core, client: ClientId, oldest: Tick) {
        let visible = core.visible(core.roster.client(client).side());
        if let Some((tick, state)) = self.packed_for(core, oldest, visible) {
            let start = Start::Snapshot(state.0.len() as u64);
            return self.begin_round(core, client, tick, start, Some(state));
        }
        let needs_base = visible == Tick(0) || visible < core.world().tick();
        let snapshot = match core.history().base(visible).filter(|_| needs_base) {
            Some(Base { snapshot: None, .. }) => {
                return self.begin_round(core, client, Tick(0), Start::Setup, None);
            }
            _ if self.packing.is_some() => return,
            Some(Base {
                snapshot: Some(snapshot),
                ..
            }) => snapshot.clone(),
            // After a restart, or if the delay's turns outgrew their limit, there is no base yet.
            None if needs_base => return,
            None => Arc::new(core.world().snapshot()),
        };
        self.packing = Some(snapshot.tick());
        self.wait_for(client, oldest.min(snapshot.tick()));
        let pack = move || Outcome::Packed(snapshot.tick(), PackedState::pack(&snapshot));
        core.out.start_job("snapshot", Side::Players, pack);
    }

    fn wait_for(&mut self, client: ClientId, oldest: Tick) {
        self.feeds.get_mut(&client).expect("it is a replica").state = FeedState::Waiting(oldest);
    }

    fn begin_round(
        &mut self,
        core: &Core,
        client: ClientId,
        tick: Tick,
        start: Start,
        state: Option<Arc<PackedState>>,
    ) {
        let feed = self.feeds.get_mut(&client).expect("it is a replica");
        let setup_id = core.authority.setup_id;
        let setup = (feed.setup != Some(setup_id)).then(|| core.authority.setup.clone());
        feed.rounds += 1;
        let transfer = Transfer {
            round: feed.rounds,
            tick,
            setup: setup_id,
            setup_bytes: setup.as_ref().map_or(0, |setup| setup.0.len() as u64),
            start,
        };
        feed.state = FeedState::Streaming(Round::new(transfer, Payload { setup, state }));
        feed.advanced = core.uptime();
        if let Start::Snapshot(bytes) = start {
            let player = core.seat_of(client);
            core.out.report(Event::Snapshot {
                player,
                tick,
                bytes,
            });
        }
        core.out.send(client, ServerMessage::Transfer(transfer));
        self.feed(core, client..=client);
    }

    /// Gives the latest snapshot if it is recent enough. With no room for another, it gives the
    /// newest that is being loaded.
    fn packed_for(
        &self,
        core: &Core,
        oldest: Tick,
        visible: Tick,
    ) -> Option<(Tick, Arc<PackedState>)> {
        let latest = self.packed.as_ref();
        if let Some(packed) = latest.filter(|packed| (oldest..=visible).contains(&packed.tick)) {
            return Some((packed.tick, packed.state.clone()));
        }
        let loading = Some(self.loading(core)).filter(|loading| is_too_much(core, loading))?;
        let (&tick, loaders) = loading.range(..=visible).next_back()?;
        Some((tick, loaders.state.clone()))
    }

    /// The snapshots that are still being sent, by tick.
    fn loading(&self, core: &Core) -> BTreeMap<Tick, Loaders> {
        let mut loading = BTreeMap::new();
        for (&client, feed) in &self.feeds {
            if let Some((tick, state)) = feed.round().and_then(Round::snapshot) {
                let loaders = loading.entry(tick).or_insert_with(|| Loaders {
                    state: state.clone(),
                    clients: Vec::new(),
                    has_player: false,
                });
                loaders.clients.push(client);
                loaders.has_player |= core.roster.client(client).is_player();
            }
        }
        loading
    }

    /// The spectators who have to go so that snapshots fit their limit: those who load the oldest
    /// snapshots that no player is loading.
    pub(crate) fn slowest_spectators(&self, core: &Core) -> Vec<ClientId> {
        let mut loading = self.loading(core);
        let mut slowest = Vec::new();
        while is_too_much(core, &loading)
            && let Some((&tick, loaders)) = loading.iter().find(|(_, loaders)| !loaders.has_player)
        {
            slowest.extend(&loaders.clients);
            loading.remove(&tick);
        }
        slowest
    }
}

fn is_too_much(core: &Core, loading: &BTreeMap<Tick, Loaders>) -> bool {
    let bytes: usize = loading.values().map(|loaders| loaders.state.0.len()).sum();
    loading.len() > 2 && bytes > core.settings.snapshot_bytes
}
