//! The recent past: turns for those who lag, and now and then a state to rebuild any tick from.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::Turn;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, RestoreError, Runtime, Snapshot, StateHash, Tick, World};

use crate::limits::{HISTORY_BYTES, LAG_TIME};
use crate::peer::Feed;
use crate::{Match, Peer};

/// Each keeps the regions that have changed since, so in a busy world it costs a whole state.
const MOST_BASES: usize = 8;
/// So many bases span the spectators' delay.
const BASES_PER_DELAY: u32 = 4;
/// A base makes the next tick copy what moves, so a larger world takes them less often.
const UNITS_PER_SECOND_OF_SPACING: u64 = 20_000;
const SECONDS_OF_SPACING: (u64, u64) = (10, 30);
/// What a kept turn takes in memory beyond [`Turn::size`].
const OVERHEAD_BYTES: usize = 64;

pub(crate) struct History {
    /// The turns are those after this tick.
    first: Tick,
    /// The journal's length at that tick.
    first_offset: u64,
    /// The [total](Kept::total) at that tick.
    first_total: u64,
    turns: VecDeque<Kept>,
    bytes: u64,
    /// Oldest first, and none before `first`.
    bases: VecDeque<Base>,
    last_base: Tick,
}

struct Kept {
    turn: Arc<Turn>,
    /// The length of its record.
    bytes: usize,
    /// That of all turns so far. Unlike the journal's length, it counts only what clients are sent.
    total: u64,
    /// The journal's length after it.
    offset: u64,
}

#[derive(Clone)]
pub(crate) struct Base {
    pub(crate) tick: Tick,
    /// Tick 0 needs none, since it is built from the setup.
    pub(crate) snapshot: Option<Arc<Snapshot>>,
}

impl Base {
    fn of(world: &World) -> Self {
        Self {
            tick: world.tick(),
            snapshot: (world.tick() > Tick(0)).then(|| Arc::new(world.snapshot())),
        }
    }

    /// The world after these turns. It has one thread, so that the match's workers are left to the match.
    pub(crate) fn play(
        &self,
        game: &Game,
        setup: Arc<Setup>,
        turns: &[Arc<Turn>],
    ) -> Result<World, RestoreError> {
        let runtime = Runtime::default();
        let mut world = match &self.snapshot {
            Some(snapshot) => World::restore(game, setup, &runtime, &snapshot.encode())?,
            None => World::new(game, setup, &runtime)?,
        };
        turns.iter().for_each(|turn| turn.apply(&mut world));
        Ok(world)
    }
}

impl Kept {
    fn weight(&self) -> u64 {
        (self.turn.size() + OVERHEAD_BYTES) as u64
    }
}

impl History {
    /// Starts at the tick of `world`, where the journal has this length.
    pub(crate) fn new(world: &World, offset: u64) -> Self {
        Self {
            first: world.tick(),
            first_offset: offset,
            first_total: 0,
            turns: VecDeque::new(),
            bytes: 0,
            bases: VecDeque::from([Base::of(world)]),
            last_base: world.tick(),
        }
    }

    /// Corrects the journal's length at the first tick, for a resumed match that has read up to there.
    pub(crate) fn begin_at(&mut self, offset: u64) {
        self.first_offset = offset;
    }

    pub(crate) fn first(&self) -> Tick {
        self.first
    }

    /// The last turn that was sealed.
    pub(crate) fn newest(&self) -> Tick {
        self.first.after(self.turns.len() as u32)
    }

    pub(crate) fn push(&mut self, turn: Arc<Turn>, bytes: usize, offset: u64) {
        let kept = Kept {
            turn,
            bytes,
            total: self.total(self.newest()) + bytes as u64,
            offset,
        };
        self.bytes += kept.weight();
        self.turns.push_back(kept);
    }

    /// With the length of its record.
    pub(crate) fn turn(&self, tick: Tick) -> Option<(&Arc<Turn>, usize)> {
        self.kept(tick).map(|kept| (&kept.turn, kept.bytes))
    }

    pub(crate) fn hash(&self, tick: Tick, world: &World) -> Option<StateHash> {
        if tick == world.tick() {
            return Some(world.hash());
        }
        let next = self.kept(Tick(tick.0.checked_add(1)?))?;
        Some(next.turn.previous_hash)
    }

    /// The journal's length after the turn of `tick`, unless that is forgotten.
    pub(crate) fn offset(&self, tick: Tick) -> Option<u64> {
        let at_first = (tick == self.first).then_some(self.first_offset);
        self.kept(tick).map(|kept| kept.offset).or(at_first)
    }

    /// The length of the turns after `from`, up to `to`.
    pub(crate) fn bytes_between(&self, from: Tick, to: Tick) -> u64 {
        self.total(to) - self.total(from)
    }

    /// The newest base at or before `tick`.
    pub(crate) fn base(&self, tick: Tick) -> Option<&Base> {
        self.bases.iter().rfind(|base| base.tick <= tick)
    }

    /// A base, and the turns that lead from it to `tick`.
    pub(crate) fn way_to(&self, tick: Tick) -> Option<(Base, Vec<Arc<Turn>>)> {
        let base = self.base(tick)?;
        Some((base.clone(), self.turns_between(base.tick, tick)?))
    }

    /// The turns after `from`, up to `to`, unless some are forgotten.
    pub(crate) fn turns_between(&self, from: Tick, to: Tick) -> Option<Vec<Arc<Turn>>> {
        let turns = (from.0..to.0).map(|before| self.kept(Tick(before + 1)));
        turns.map(|kept| Some(kept?.turn.clone())).collect()
    }

    /// How many states it holds at this delay of the spectators, while no client lags.
    pub(crate) fn usual_bases(delay: Duration) -> u64 {
        let (least_spacing, _) = SECONDS_OF_SPACING;
        2 + (delay.as_secs() / least_spacing).min(BASES_PER_DELAY.into())
    }

    /// The memory of the turns.
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    fn total(&self, tick: Tick) -> u64 {
        self.kept(tick).map_or(self.first_total, |kept| kept.total)
    }

    fn kept(&self, tick: Tick) -> Option<&Kept> {
        let index = tick.0.checked_sub(self.first.0)?.checked_sub(1)?;
        self.turns.get(index as usize)
    }

    /// Keeps the way to `needed` and the turns after `wanted`, as far as the limits allow.
    fn trim(&mut self, needed: Tick, wanted: Tick) {
        while self.bases.len() > MOST_BASES
            || self.bases.get(1).is_some_and(|next| next.tick <= needed)
        {
            self.bases.pop_front();
        }
        let oldest_base = self.bases.front().map_or(needed, |base| base.tick);
        let keep_from = needed.min(wanted).min(oldest_base);
        while (self.first < keep_from || self.bytes > HISTORY_BYTES)
            && let Some(kept) = self.turns.pop_front()
        {
            self.first = kept.turn.tick;
            self.first_offset = kept.offset;
            self.first_total = kept.total;
            self.bytes -= kept.weight();
        }
        self.bases.retain(|base| base.tick >= self.first);
    }
}

impl Match {
    /// Call it after each step.
    pub(crate) fn keep_history(&mut self) {
        let tick = self.world.tick();
        if tick.0 - self.history.last_base.0 >= self.base_spacing() {
            self.history.bases.push_back(Base::of(&self.world));
            self.history.last_base = tick;
        }

        // A player who is away may return within the lag, with a desync to diagnose.
        let lag_ago = Tick(tick.0.saturating_sub(self.ticks_in(LAG_TIME)));
        let seats = self.seats.iter().filter_map(|seat| seat.agreed);
        let position = |peer: &Peer| Some(peer.round()?.position());
        let needed = self
            .peers
            .values()
            .filter_map(position)
            .chain(seats.filter(|&agreed| agreed >= lag_ago))
            .chain(self.packer.oldest())
            .chain(self.echo.tick())
            .fold(self.visible(false).min(tick), Tick::min);
        self.history.trim(needed, lag_ago);

        let first = self.history.first;
        self.packer.forget_before(first);
        for peer in self.peers.values_mut() {
            if position(peer).is_some_and(|position| position < first) {
                peer.feed = Feed::Waiting(first);
            }
        }
    }

    fn base_spacing(&self) -> u32 {
        let (least, most) = SECONDS_OF_SPACING;
        let seconds = self.world.unit_count() as u64 / UNITS_PER_SECOND_OF_SPACING;
        let spacing = Duration::from_secs(seconds.clamp(least, most));
        self.ticks_in(spacing.max(self.settings.spectator_delay / BASES_PER_DELAY))
    }
}
