//! Simulates a replay again and compares every tick with the recorded hash and verdict.

mod present;

use std::io::{Read, Seek};

use phalanx_protocol::{End, Turn};
use phalanx_sim::{Divergence, Game, Runtime, Tick, World};

use crate::keyframe::KeyframeInfo;
use crate::{
    Era, Header, Migrated, Reader, Record, ReplayError, Ruleset, Simulation, Stretch, Upgrade,
};
use present::Present;

/// A replay and the simulation that it is being played into.
///
/// Each [`Era`] is played by its own [rules](Era::ruleset), and each upgrade is checked by
/// migrating again.
pub struct Playback<R> {
    reader: Reader<R>,
    game: Game,
    runtime: Runtime,
    present: Present,
    /// The turn after the present tick, once it has been read.
    next_turn: Option<Turn>,
    end: Option<End>,
    /// The keyframe at which a stretch stops.
    until: Option<KeyframeInfo>,
}

impl<R: Read + Seek> Playback<R> {
    /// Reads the header from `source` and builds the replay's first tick.
    ///
    /// # Errors
    ///
    /// If the header cannot be read, or holds an invalid setup or rules that `game` has no module of.
    pub fn open(source: R, game: &Game, runtime: &Runtime) -> Result<Self, ReplayError> {
        Self::start(Reader::open(source)?, game, runtime, None)
    }

    /// Like [`open`](Self::open), but at the last keyframe that is not after `tick`.
    ///
    /// # Errors
    ///
    /// Also if that keyframe is of no use, or the replay starts after `tick`.
    pub fn open_near(
        source: R,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Self, ReplayError> {
        let mut reader = Reader::open(source)?;
        let info = keyframe_for(&mut reader, tick)?;
        Self::start(reader, game, runtime, info)
    }

    /// Like [`open_near`](Self::open_near), for playing on from a file that nobody has verified. It
    /// reads all records up to `tick`, so that no order's bytes can pass for a keyframe.
    pub fn open_near_by_reading(
        source: R,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Self, ReplayError> {
        let mut reader = Reader::open(source)?;
        let info = reader.find_from_the_front(tick)?;
        Self::start(reader, game, runtime, info)
    }

    /// Like [`open`](Self::open), for one of its stretches. Its last tick must equal its keyframe.
    pub fn open_stretch(
        source: R,
        game: &Game,
        runtime: &Runtime,
        stretch: Stretch,
    ) -> Result<Self, ReplayError> {
        let mut playback = Self::start(Reader::open(source)?, game, runtime, stretch.from)?;
        playback.until = stretch.to;
        Ok(playback)
    }

    fn start(
        mut reader: Reader<R>,
        game: &Game,
        runtime: &Runtime,
        info: Option<KeyframeInfo>,
    ) -> Result<Self, ReplayError> {
        Ok(Self {
            present: Present::load(&mut reader, game, runtime, info)?,
            game: game.clone(),
            reader,
            runtime: runtime.clone(),
            next_turn: None,
            end: None,
            until: None,
        })
    }

    /// Checks the present tick, then steps to the next. Returns `false` if there is none.
    ///
    /// # Errors
    ///
    /// On damage, or on a hash or a verdict that differs: the simulation stays at the wrong tick.
    pub fn advance(&mut self) -> Result<bool, ReplayError> {
        self.check()?;
        let Some(turn) = self.next_turn.take() else {
            return Ok(false);
        };
        self.present.simulation.take_turn(&turn)?;
        Ok(true)
    }

    /// Checks the present tick, and gives the turn that follows it, if there is one.
    ///
    /// If the match was upgraded at this tick, the simulation is the migrated one afterwards.
    pub fn check(&mut self) -> Result<Option<&Turn>, ReplayError> {
        if let Some(info) = self.until.filter(|info| info.tick == self.tick()) {
            if info.is_upgrade() && self.present.upgrade_offset != info.offset {
                let upgrade = self.reader.upgrade_at(info.offset)?;
                self.upgrade(upgrade, info.offset)?;
            }
            ReplayError::check_hash(self.simulation(), info.hash)?;
            if self.reader.position.turn_end != info.turn_end {
                return Err(info.damaged("it misplaces its turn"));
            }
            return Ok(None);
        }
        self.read_ahead()?;
        if let Some(turn) = &self.next_turn {
            ReplayError::check_tick(self.simulation(), turn.previous_hash, None)?;
        } else if let Some(end) = &self.end {
            ReplayError::check_tick(self.simulation(), end.hash, end.verdict())?;
        } else {
            self.reader.check_tail()?;
        }
        Ok(self.next_turn.as_ref())
    }

    /// Goes to `tick`, forward or back, by way of a keyframe where that is shorter, and checks it.
    ///
    /// # Errors
    ///
    /// If the replay has no such tick, or as [`advance`](Self::advance).
    pub fn seek(&mut self, tick: Tick) -> Result<(), ReplayError> {
        self.until = None;
        let info = keyframe_for(&mut self.reader, tick)?;
        let now = self.tick();
        if tick < now || info.is_some_and(|info| info.tick > now) {
            self.present = Present::load(&mut self.reader, &self.game, &self.runtime, info)?;
            self.next_turn = None;
            self.end = None;
        }
        while self.tick() < tick {
            if !self.advance()? {
                let nearest = self.tick();
                return Err(ReplayError::NoTick { tick, nearest });
            }
        }
        self.check().map(drop)
    }

    /// Goes on from a `state` that was kept outside the replay, such as a checkpoint's. It must be of
    /// a later tick of the present era, and is checked like any other tick.
    ///
    /// # Errors
    ///
    /// If it is no such state. The playback is then of no more use.
    pub fn skip_to(&mut self, state: &[u8]) -> Result<(), ReplayError> {
        let simulation = self.present.ruleset.restore(state)?;
        let tick = simulation.tick();
        while self.reader.tick() < tick && self.reader.next_record()?.is_some() {}
        let nearest = self.reader.tick();
        if tick <= self.tick() || nearest != tick || self.reader.position.era() != self.era_id() {
            return Err(ReplayError::NoTick { tick, nearest });
        }
        self.present.simulation = simulation;
        self.next_turn = None;
        self.check().map(drop)
    }

    /// After a mismatch: simulates on to the next keyframe, if there is one, and gives the first
    /// `most` fields in which that differs. What was simulated is on the left.
    ///
    /// # Errors
    ///
    /// On damage up to that keyframe, or in it.
    pub fn compare_at_next_keyframe(
        &mut self,
        most: usize,
    ) -> Result<Option<Vec<Divergence>>, ReplayError> {
        let next = self.reader.find_next_keyframe(self.tick())?;
        let Some(info) = next.filter(|info| info.era == self.present.upgrade_offset) else {
            return Ok(None);
        };
        while self.tick() < info.tick {
            self.read_ahead()?;
            let Some(turn) = self.next_turn.take() else {
                return Ok(None);
            };
            self.present.simulation.take_turn(&turn)?;
        }
        self.present.compare(&mut self.reader, info, most).map(Some)
    }

    /// The header.
    pub fn header(&self) -> &Header {
        self.reader.header()
    }

    /// The present tick.
    pub fn tick(&self) -> Tick {
        self.simulation().tick()
    }

    /// The match at the present tick.
    pub fn simulation(&self) -> &dyn Simulation {
        self.present.simulation.as_ref()
    }

    /// The world at the present tick, unless a module plays it.
    pub fn world(&self) -> Option<&World> {
        self.simulation().as_world()
    }

    /// The era of the present tick, as the replay has it.
    pub fn era(&self) -> &Era {
        &self.present.era
    }

    /// Tells the eras of one replay apart. It rises from each to the next.
    pub fn era_id(&self) -> u64 {
        self.present.upgrade_offset
    }

    /// That era with the schema of the rules that play it, which fits the simulation's state.
    pub fn era_as_played(&self) -> Era {
        self.present.era_as_played()
    }

    /// The rules that play the present tick.
    pub fn ruleset(&self) -> &dyn Ruleset {
        self.present.ruleset.as_ref()
    }

    /// The present tick as a world of this build's game, to play on with.
    ///
    /// # Errors
    ///
    /// If it is of older rules, and cannot be migrated.
    pub fn into_world(self) -> Result<Migrated, ReplayError> {
        self.present.into_world(&self.game, &self.runtime)
    }

    /// The end, once it has been read and verified. A replay that was cut short has none.
    pub fn end(&self) -> Option<&End> {
        let end = self.end.as_ref()?;
        ReplayError::check_tick(self.simulation(), end.hash, end.verdict()).ok()?;
        Some(end)
    }

    fn read_ahead(&mut self) -> Result<(), ReplayError> {
        while self.next_turn.is_none() && self.end.is_none() {
            match self.reader.next_record()? {
                Some(Record::Turn(turn)) => self.next_turn = Some(turn),
                Some(Record::End(end)) => self.end = Some(end),
                Some(Record::Upgrade(upgrade)) => {
                    self.upgrade(*upgrade, self.reader.position.era())?;
                }
                Some(_) => {}
                None => break,
            }
        }
        Ok(())
    }

    fn upgrade(&mut self, upgrade: Upgrade, offset: u64) -> Result<(), ReplayError> {
        self.present = self
            .present
            .after(upgrade, offset, &self.game, &self.runtime)?;
        Ok(())
    }
}

fn keyframe_for(
    reader: &mut Reader<impl Read + Seek>,
    tick: Tick,
) -> Result<Option<KeyframeInfo>, ReplayError> {
    match reader.header().start {
        nearest if tick < nearest => Err(ReplayError::NoTick { tick, nearest }),
        _ => reader.find_keyframe(tick),
    }
}
