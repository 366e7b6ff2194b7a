//! Simulates a replay again and compares every tick with the recorded hash and verdict.

use std::io::{Read, Seek};
use std::sync::Arc;

use phalanx_protocol::limits::state_bytes;
use phalanx_protocol::{End, Turn};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Divergence, Game, RestoreError, Runtime, Tick, World};

use crate::keyframe::KeyframeInfo;
use crate::{Header, Reader, Record, ReplayError, Stretch};

/// A replay and the world that it is being played into.
pub struct Playback<R> {
    reader: Reader<R>,
    runtime: Runtime,
    world: World,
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
    /// If the header cannot be read, or holds other rules than `game`'s or an invalid setup.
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
        reader.header().check_rules(game)?;
        let setup = Arc::new(reader.header().unpack_setup()?);
        Ok(Self {
            world: load(&mut reader, game, setup, runtime, info)?,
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
    /// On damage, or on a hash or a verdict that differs: the world stays at the wrong tick.
    pub fn advance(&mut self) -> Result<bool, ReplayError> {
        self.check()?;
        let turn = self.next_turn.take();
        Ok(turn.inspect(|turn| turn.apply(&mut self.world)).is_some())
    }

    /// Checks the present tick, and gives the turn that follows it, if there is one.
    pub fn check(&mut self) -> Result<Option<&Turn>, ReplayError> {
        if let Some(info) = self.until.filter(|info| info.tick == self.world.tick()) {
            ReplayError::check_hash(&self.world, info.hash)?;
            if self.reader.position.turn_end != info.turn_end {
                return Err(info.damaged("it misplaces its turn"));
            }
            return Ok(None);
        }
        self.read_ahead()?;
        if let Some(turn) = &self.next_turn {
            ReplayError::check_tick(&self.world, turn.previous_hash, None)?;
        } else if let Some(end) = &self.end {
            ReplayError::check_tick(&self.world, end.hash, end.verdict())?;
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
        let now = self.world.tick();
        if tick < now || info.is_some_and(|info| info.tick > now) {
            let game = self.world.game();
            let setup = self.world.setup().clone();
            self.world = load(&mut self.reader, game, setup, &self.runtime, info)?;
            self.next_turn = None;
            self.end = None;
        }
        while self.world.tick() < tick {
            if !self.advance()? {
                let nearest = self.world.tick();
                return Err(ReplayError::NoTick { tick, nearest });
            }
        }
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
        let Some(info) = self.reader.find_next_keyframe(self.world.tick())? else {
            return Ok(None);
        };
        while self.world.tick() < info.tick {
            self.read_ahead()?;
            let Some(turn) = self.next_turn.take() else {
                return Ok(None);
            };
            turn.apply(&mut self.world);
        }
        let state = unpack(&mut self.reader, info, self.world.setup())?;
        let differences = self.world.diff_snapshot(&state, most);
        differences.map(Some).map_err(keyframe_error(info))
    }

    /// The header.
    pub fn header(&self) -> &Header {
        self.reader.header()
    }

    /// The world at the present tick.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to play on with.
    pub fn into_world(self) -> World {
        self.world
    }

    /// The end, once it has been read and verified. A replay that was cut short has none.
    pub fn end(&self) -> Option<&End> {
        let end = self.end.as_ref()?;
        ReplayError::check_tick(&self.world, end.hash, end.verdict()).ok()?;
        Some(end)
    }

    fn read_ahead(&mut self) -> Result<(), ReplayError> {
        while self.next_turn.is_none() && self.end.is_none() {
            match self.reader.next_record()? {
                Some(Record::Turn(turn)) => self.next_turn = Some(turn),
                Some(Record::End(end)) => self.end = Some(end),
                Some(_) => {}
                None => break,
            }
        }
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

/// Builds the world of a keyframe, or without one of the first tick. The reader goes on from there.
fn load(
    reader: &mut Reader<impl Read + Seek>,
    game: &Game,
    setup: Arc<Setup>,
    runtime: &Runtime,
    mut info: Option<KeyframeInfo>,
) -> Result<World, ReplayError> {
    if info.is_none() && reader.header().start > Tick(0) {
        reader.go_to(None)?;
        reader.next_record()?;
        info = reader.position.keyframe;
    }
    let world = match info {
        None => World::new(game, setup, runtime).map_err(ReplayError::Setup)?,
        Some(info) => {
            let state = unpack(reader, info, &setup)?;
            let world =
                World::restore(game, setup, runtime, &state).map_err(keyframe_error(info))?;
            if world.tick() != info.tick || world.hash() != info.hash {
                let cause = RestoreError::Impossible("contents for its tick and hash");
                return Err(keyframe_error(info)(cause));
            }
            world
        }
    };
    reader.go_to(info)?;
    Ok(world)
}

fn unpack(
    reader: &mut Reader<impl Read + Seek>,
    info: KeyframeInfo,
    setup: &Setup,
) -> Result<Vec<u8>, ReplayError> {
    let state = reader.keyframe_at(info)?.state.unpack(state_bytes(setup));
    state.map_err(|error| info.damaged(error))
}

fn keyframe_error(info: KeyframeInfo) -> impl Fn(RestoreError) -> ReplayError {
    move |cause| match cause {
        RestoreError::Setup(error) => ReplayError::Setup(error),
        cause => ReplayError::Keyframe {
            tick: info.tick,
            cause,
        },
    }
}
