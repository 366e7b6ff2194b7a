//! Simulates a replay again and compares every tick with the recorded hash and verdict.

use std::io::Read;
use std::sync::Arc;

use phalanx_sim::{Game, Runtime, StateHash, World};

use super::{Reader, Record, ReplayError};
use crate::{End, Rules, WrongVerdict};

/// A replay and the world that it is being played into.
pub struct Playback<R> {
    reader: Reader<R>,
    world: World,
    end: Option<End>,
}

impl<R: Read> Playback<R> {
    /// Reads the header from `source` and builds tick 0.
    ///
    /// # Errors
    ///
    /// If the header cannot be read, or holds other rules than `game`'s or an invalid setup.
    pub fn open(source: R, game: &Game, runtime: &Runtime) -> Result<Self, ReplayError> {
        let reader = Reader::open(source)?;
        let (header, ours) = (reader.header(), Rules::of(game));
        if header.rules != ours {
            return Err(ReplayError::Rules {
                recorded: header.rules.clone(),
                ours,
            });
        }
        let setup = header.setup.unpack().map_err(ReplayError::Unpack)?;
        let world = World::new(game, Arc::new(setup), runtime).map_err(ReplayError::Setup)?;
        Ok(Self {
            reader,
            world,
            end: None,
        })
    }

    /// Checks the present tick, then steps to the next. Returns `false` if there is none.
    ///
    /// # Errors
    ///
    /// On damage, or on a hash or a verdict that differs: the world stays at the wrong tick.
    pub fn advance(&mut self) -> Result<bool, ReplayError> {
        while let Some(record) = self.reader.next_record()? {
            match record {
                Record::Turn(turn) => {
                    self.compare(turn.previous_hash)?;
                    WrongVerdict::check(&self.world, None)?;
                    turn.apply(&mut self.world);
                    return Ok(true);
                }
                Record::End(end) => {
                    self.compare(end.hash)?;
                    WrongVerdict::check(&self.world, end.verdict())?;
                    self.end = Some(end);
                }
                Record::Seats(_) | Record::Chat(_) => {}
            }
        }
        Ok(false)
    }

    /// The world at the present tick.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The end, once it has been read and verified. A replay that was cut short has none.
    pub fn end(&self) -> Option<&End> {
        self.end.as_ref()
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.reader.position()
    }

    fn compare(&self, recorded: StateHash) -> Result<(), ReplayError> {
        let (tick, computed) = (self.world.tick(), self.world.hash());
        if computed != recorded {
            return Err(ReplayError::Mismatch {
                tick,
                recorded,
                computed,
            });
        }
        Ok(())
    }
}
