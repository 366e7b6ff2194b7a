//! What differs between the modes: what each knows of a tick, and writes to the output files.

use std::fmt;

use phalanx_client::{Logic, Replica, Thin, Watcher};
use phalanx_protocol::{End, Pulse};
use phalanx_sim::{StateHash, Tick};
use serde_json::{Value, json};

use crate::cli::outputs::{OutputFileOptions, OutputFiles};
use crate::cli::{Failure, Fields};

/// What the play loop needs of a replica, a thin client or a watcher, beyond its logic.
pub(super) trait ClientMode: Logic {
    /// Its present tick, once it has a world, a view or a hash.
    fn summary(&self) -> Option<TickSummary>;

    /// Records the tick that it has just loaded or reached.
    fn record_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure>;

    /// Records its last tick, unless the files are ahead of it.
    fn record_last_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure>;

    /// How the players stand, if the server tells this mode.
    fn last_pulse(&self) -> Option<&Pulse> {
        None
    }

    /// What it adds to the summary, as fields and as a line for a match that has ended.
    fn remarks(&self, recorder: &Recorder<'_>) -> (Value, String);
}

/// A tick, with its hash and its number of units as far as the mode knows them.
#[derive(Clone, Copy)]
pub(super) struct TickSummary {
    pub(super) tick: Tick,
    hash: Option<StateHash>,
    units: Option<u64>,
    /// The ticks of a second, if the mode can give orders.
    pub(super) tick_rate: Option<u16>,
}

/// Writes each tick once and in order, though the client's tick may jump or go back.
pub(super) struct Recorder<'a> {
    options: &'a OutputFileOptions,
    outputs: OutputFiles,
    /// The last tick in the file of hashes.
    hashed: Option<(Tick, StateHash)>,
    /// The last tick whose view is in the files.
    viewed: Option<Tick>,
    /// The number of views or hashes that it was given.
    given: u64,
}

impl TickSummary {
    /// The end has a hash even for a client that no view gives one, or that came after the last.
    pub(super) fn of(logic: &impl ClientMode) -> Option<Self> {
        let summary = logic.summary();
        let at_end = |end: &End| Self {
            tick: end.tick,
            hash: Some(end.hash),
            units: summary.and_then(|summary| summary.units),
            tick_rate: None,
        };
        logic.end().map(at_end).or(summary)
    }

    pub(super) fn fields(self) -> Fields {
        Fields::of(json!({ "ticks": self.tick, "hash": self.hash })).and_some("units", self.units)
    }
}

impl fmt::Display for TickSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}", self.tick)?;
        self.units
            .map_or(Ok(()), |units| write!(f, ", {units} units"))?;
        self.hash.map_or(Ok(()), |hash| write!(f, ", hash {hash}"))
    }
}

impl<'a> Recorder<'a> {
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
}

impl ClientMode for Replica {
    fn summary(&self) -> Option<TickSummary> {
        self.world().map(|world| TickSummary {
            tick: world.tick(),
            hash: Some(world.hash()),
            units: Some(world.unit_count() as u64),
            tick_rate: Some(world.setup().tick_rate),
        })
    }

    fn record_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure> {
        let Some(world) = self.world() else {
            return Ok(());
        };
        match recorder.hashed {
            // New teams in the lobby make a new tick 0, and the match starts from that one.
            Some((Tick(0), hash)) if world.tick() == Tick(0) && world.hash() != hash => {
                *recorder = Recorder::create(recorder.options)?;
            }
            Some((tick, _)) if world.tick() <= tick => return Ok(()),
            _ => {}
        }
        recorder.hashed = Some((world.tick(), world.hash()));
        recorder.outputs.add_live(world)
    }

    fn record_last_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure> {
        match self.world().zip(recorder.hashed) {
            Some((world, (tick, _))) if world.tick() >= tick => recorder.outputs.finish(world),
            _ => Ok(()),
        }
    }

    fn remarks(&self, _: &Recorder<'_>) -> (Value, String) {
        let agreement = match self.desyncs() {
            0 => "Every hash agreed.".to_owned(),
            desyncs => format!("Desyncs that were repaired: {desyncs}."),
        };
        (json!({ "desyncs": self.desyncs() }), agreement)
    }
}

impl ClientMode for Thin {
    fn summary(&self) -> Option<TickSummary> {
        self.observation().map(|seen| TickSummary {
            tick: seen.tick,
            hash: self.hash(),
            units: Some(seen.units.len() as u64),
            tick_rate: Some(seen.tick_rate),
        })
    }

    fn record_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure> {
        recorder.given += 1;
        let seen = self.observation();
        let Some(seen) = seen.filter(|seen| Some(seen.tick) > recorder.viewed) else {
            return Ok(());
        };
        recorder.viewed = Some(seen.tick);
        let hashed = recorder.add_hash(self.hash().map(|hash| (seen.tick, hash)));
        hashed.and(recorder.outputs.add_view(seen))
    }

    fn record_last_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure> {
        let seen = self.observation();
        let last = seen.filter(|seen| Some(seen.tick) == recorder.viewed);
        let dumped = last.map_or(Ok(()), |seen| recorder.outputs.finish_views(seen));
        dumped.and(recorder.add_hash(self.end().map(|end| (end.tick, end.hash))))
    }

    fn last_pulse(&self) -> Option<&Pulse> {
        self.pulse()
    }

    fn remarks(&self, recorder: &Recorder<'_>) -> (Value, String) {
        let views = recorder.given;
        (json!({ "views": views }), format!("Views: {views}."))
    }
}

impl ClientMode for Watcher {
    fn summary(&self) -> Option<TickSummary> {
        self.last().map(|(tick, hash)| TickSummary {
            tick,
            hash: Some(hash),
            units: None,
            tick_rate: None,
        })
    }

    fn record_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure> {
        recorder.given += 1;
        recorder.add_hash(self.last())
    }

    fn record_last_tick(&self, recorder: &mut Recorder<'_>) -> Result<(), Failure> {
        recorder.add_hash(self.end().map(|end| (end.tick, end.hash)))
    }

    fn last_pulse(&self) -> Option<&Pulse> {
        self.pulse()
    }

    fn remarks(&self, recorder: &Recorder<'_>) -> (Value, String) {
        let hashes = recorder.given;
        (json!({ "hashes": hashes }), format!("Hashes: {hashes}."))
    }
}
