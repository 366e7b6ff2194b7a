//! What each mode knows and keeps: each tick once and in order, though it may jump or go back.

use std::fmt;

use phalanx_client::{Logic, Replica, Thin, Watcher};
use phalanx_protocol::{End, Pulse};
use phalanx_sim::{StateHash, Tick};
use serde_json::{Value, json};

use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::outputs::{OutputFileOptions, OutputFiles};

/// What the session needs of a mode, beyond its logic.
pub(super) trait Part: Logic {
    /// Where it stands, once it has a world, a view or a hash.
    fn state(&self) -> Option<State>;

    /// Notes the tick that it has just loaded or reached.
    fn add_to(&self, record: &mut Record<'_>) -> Result<(), Failure>;

    /// Notes its last tick, unless the files are ahead of it.
    fn complete(&self, record: &mut Record<'_>) -> Result<(), Failure>;

    /// Ticks a second, if it has a seat.
    fn tick_rate(&self) -> Option<u16>;

    fn last_pulse(&self) -> Option<&Pulse>;

    /// What it adds to the summary, as fields and as a line for a match that has ended.
    fn remarks(&self, record: &Record<'_>) -> (Value, String);
}

#[derive(Clone, Copy)]
pub(super) struct State {
    pub(super) tick: Tick,
    hash: Option<StateHash>,
    units: Option<u64>,
}

pub(super) struct Record<'a> {
    options: &'a OutputFileOptions,
    outputs: OutputFiles,
    /// The last tick in the file of hashes.
    hashed: Option<(Tick, StateHash)>,
    /// The last tick whose view is in the files.
    viewed: Option<Tick>,
    /// The views or hashes that it was given.
    given: u64,
}

impl State {
    /// The end has a hash even for a client that no view gives one, or that came after the last.
    pub(super) fn of(part: &impl Part) -> Option<Self> {
        let state = part.state();
        let at_end = |end: &End| Self {
            tick: end.tick,
            hash: Some(end.hash),
            units: state.and_then(|state| state.units),
        };
        part.end().map(at_end).or(state)
    }

    pub(super) fn fields(self) -> Fields {
        let hash = self.hash.map(|hash| hash.to_string());
        let fields = Fields::of(json!({ "ticks": self.tick.0, "hash": hash }));
        fields.and(
            self.units
                .map_or(json!({}), |units| json!({ "units": units })),
        )
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}", self.tick)?;
        self.units
            .map_or(Ok(()), |units| write!(f, ", {units} units"))?;
        self.hash.map_or(Ok(()), |hash| write!(f, ", hash {hash}"))
    }
}

impl<'a> Record<'a> {
    pub(super) fn create(options: &'a OutputFileOptions) -> Result<Self, Failure> {
        Ok(Self {
            options,
            outputs: options.create(&[])?,
            hashed: None,
            viewed: None,
            given: 0,
        })
    }

    fn add_hash(&mut self, told: Option<(Tick, StateHash)>) -> Result<(), Failure> {
        let is_new = |&(tick, _): &(Tick, _)| self.hashed.is_none_or(|(last, _)| tick > last);
        let Some((tick, hash)) = told.filter(is_new) else {
            return Ok(());
        };
        self.hashed = told;
        self.outputs.add_hash(tick, hash)
    }

    fn add_end(&mut self, end: Option<&End>) -> Result<(), Failure> {
        self.add_hash(end.map(|end| (end.tick, end.hash)))
    }
}

impl Part for Replica {
    fn state(&self) -> Option<State> {
        self.world().map(|world| State {
            tick: world.tick(),
            hash: Some(world.hash()),
            units: Some(world.unit_count() as u64),
        })
    }

    fn add_to(&self, record: &mut Record<'_>) -> Result<(), Failure> {
        let Some(world) = self.world() else {
            return Ok(());
        };
        match record.hashed {
            // New teams in the lobby make a new tick 0, and the match starts from that one.
            Some((Tick(0), hash)) if world.tick() == Tick(0) && world.hash() != hash => {
                *record = Record::create(record.options)?;
            }
            Some((tick, _)) if world.tick() <= tick => return Ok(()),
            _ => {}
        }
        record.hashed = Some((world.tick(), world.hash()));
        record.outputs.add_live(world)
    }

    fn complete(&self, record: &mut Record<'_>) -> Result<(), Failure> {
        match self.world().zip(record.hashed) {
            Some((world, (tick, _))) if world.tick() >= tick => record.outputs.finish(world),
            _ => Ok(()),
        }
    }

    fn tick_rate(&self) -> Option<u16> {
        self.world().map(|world| world.setup().tick_rate)
    }

    fn last_pulse(&self) -> Option<&Pulse> {
        None
    }

    fn remarks(&self, _: &Record<'_>) -> (Value, String) {
        let agreement = match self.desyncs() {
            0 => "Every hash agreed.".to_owned(),
            desyncs => format!("Desyncs that were repaired: {desyncs}."),
        };
        (json!({ "desyncs": self.desyncs() }), agreement)
    }
}

impl Part for Thin {
    fn state(&self) -> Option<State> {
        self.observation().map(|seen| State {
            tick: seen.tick,
            hash: self.hash(),
            units: Some(seen.units.len() as u64),
        })
    }

    fn add_to(&self, record: &mut Record<'_>) -> Result<(), Failure> {
        record.given += 1;
        let Some(seen) = self
            .observation()
            .filter(|seen| Some(seen.tick) > record.viewed)
        else {
            return Ok(());
        };
        record.viewed = Some(seen.tick);
        let hashed = record.add_hash(self.hash().map(|hash| (seen.tick, hash)));
        hashed.and(record.outputs.add_view(seen))
    }

    fn complete(&self, record: &mut Record<'_>) -> Result<(), Failure> {
        let last = self
            .observation()
            .filter(|seen| Some(seen.tick) == record.viewed);
        let dumped = last.map_or(Ok(()), |seen| record.outputs.finish_views(seen));
        dumped.and(record.add_end(self.end()))
    }

    fn tick_rate(&self) -> Option<u16> {
        self.observation().map(|seen| seen.tick_rate)
    }

    fn last_pulse(&self) -> Option<&Pulse> {
        self.pulse()
    }

    fn remarks(&self, record: &Record<'_>) -> (Value, String) {
        let views = record.given;
        (json!({ "views": views }), format!("Views: {views}."))
    }
}

impl Part for Watcher {
    fn state(&self) -> Option<State> {
        self.last().map(|(tick, hash)| State {
            tick,
            hash: Some(hash),
            units: None,
        })
    }

    fn add_to(&self, record: &mut Record<'_>) -> Result<(), Failure> {
        record.given += 1;
        record.add_hash(self.last())
    }

    fn complete(&self, record: &mut Record<'_>) -> Result<(), Failure> {
        record.add_end(self.end())
    }

    fn tick_rate(&self) -> Option<u16> {
        None
    }

    fn last_pulse(&self) -> Option<&Pulse> {
        self.pulse()
    }

    fn remarks(&self, record: &Record<'_>) -> (Value, String) {
        let hashes = record.given;
        (json!({ "hashes": hashes }), format!("Hashes: {hashes}."))
    }
}
