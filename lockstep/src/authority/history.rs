//! The recent past: turns for those who lag, and now and then a state to rebuild any tick from.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::Turn;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, RestoreError, Runtime, Snapshot, Tick, World};

use crate::clock::ticks_in;
use crate::limits::HISTORY_BYTES;

/// Each base keeps the regions that have changed since, so in a busy world it costs a whole state.
const MOST_BASES: usize = 8;
/// So many bases span the spectators' delay.
const BASES_PER_DELAY: u32 = 4;
/// A base makes the next tick copy what moves, so a larger world takes them less often.
const UNITS_PER_SECOND_OF_SPACING: u64 = 20_000;
const SECONDS_OF_SPACING: (u64, u64) = (10, 30);
/// What a kept turn takes in memory beyond [`Turn::size`].
const OVERHEAD_BYTES: usize = 64;

/// The turns and bases that a client, a job or the delayed world may still need.
pub(crate) struct History {
    /// The turns are those after this tick.
    first: Tick,
    /// The journal's length at that tick.
    pub(super) first_offset: u64,
    /// The [total](KeptTurn::total) at that tick.
    first_total: u64,
    turns: VecDeque<KeptTurn>,
    /// The memory that the turns take.
    bytes: u64,
    /// The bases, oldest first. None is before `first`.
    bases: VecDeque<Base>,
    last_base: Tick,
}

struct KeptTurn {
    turn: Arc<Turn>,
    /// The length of its record.
    bytes: usize,
    /// The length of all turns' records so far. Unlike the journal's length, it counts only
    /// what clients are sent.
    total: u64,
    /// The journal's length after it.
    offset: u64,
}

/// A state from which later ticks can be rebuilt.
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
}

/// A base and the turns after it, from which another thread can rebuild one tick.
pub(crate) struct Rebuild {
    game: Game,
    setup: Arc<Setup>,
    base: Base,
    turns: Vec<Arc<Turn>>,
}

impl Rebuild {
    /// Simulates on one thread, so that the match keeps its workers.
    pub(crate) fn run(&self) -> Result<World, RestoreError> {
        let runtime = Runtime::default();
        let setup = self.setup.clone();
        let mut world = match &self.base.snapshot {
            Some(snapshot) => World::restore(&self.game, setup, &runtime, &snapshot.encode())?,
            None => World::new(&self.game, setup, &runtime)?,
        };
        self.turns.iter().for_each(|turn| turn.apply(&mut world));
        Ok(world)
    }
}

impl KeptTurn {
    fn weight(&self) -> u64 {
        (self.turn.size() + OVERHEAD_BYTES) as u64
    }
}

impl History {
    /// Starts at the tick of `world`, where the journal has this length.
    pub(super) fn new(world: &World, offset: u64) -> Self {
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

    pub(crate) fn first(&self) -> Tick {
        self.first
    }

    /// The last turn that was sealed.
    pub(crate) fn newest(&self) -> Tick {
        self.first.after(self.turns.len() as u32)
    }

    pub(super) fn push(&mut self, turn: Arc<Turn>, bytes: usize, offset: u64) {
        let kept = KeptTurn {
            turn,
            bytes,
            total: self.total(self.newest()) + bytes as u64,
            offset,
        };
        self.bytes += kept.weight();
        self.turns.push_back(kept);
    }

    /// The turn of `tick` and the length of its record, unless it is forgotten.
    pub(crate) fn turn(&self, tick: Tick) -> Option<(&Arc<Turn>, usize)> {
        self.kept(tick).map(|kept| (&kept.turn, kept.bytes))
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

    /// What a job needs to rebuild `world` as it was at `tick`, unless that is forgotten.
    pub(crate) fn rebuild_at(&self, tick: Tick, world: &World) -> Option<Rebuild> {
        let base = self.base(tick)?;
        Some(Rebuild {
            game: world.game().clone(),
            setup: world.setup().clone(),
            turns: self.turns_between(base.tick, tick)?,
            base: base.clone(),
        })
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

    fn kept(&self, tick: Tick) -> Option<&KeptTurn> {
        let index = tick.0.checked_sub(self.first.0)?.checked_sub(1)?;
        self.turns.get(index as usize)
    }

    pub(super) fn add_base_if_due(&mut self, world: &World, spectator_delay: Duration) {
        let (least, most) = SECONDS_OF_SPACING;
        let seconds = world.unit_count() as u64 / UNITS_PER_SECOND_OF_SPACING;
        let for_size = Duration::from_secs(seconds.clamp(least, most));
        let spacing = for_size.max(spectator_delay / BASES_PER_DELAY);
        if world.tick().0 - self.last_base.0 >= ticks_in(spacing, world.setup().tick_rate) {
            self.bases.push_back(Base::of(world));
            self.last_base = world.tick();
        }
    }

    /// Keeps a base for `needed` and the turns after `wanted`, as far as the limits allow.
    pub(super) fn trim(&mut self, needed: Tick, wanted: Tick) {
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
