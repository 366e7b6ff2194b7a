//! The files of a client that simulates nothing: what it was shown, and the hashes it was told.

use std::fmt::{self, Display};

use phalanx_sim::view::{Observation, ObservedUnit};
use phalanx_sim::{StateHash, Tick};
use serde_json::Value;

use super::{OutputFiles, events};
use crate::cli::failure::Failure;

/// The members that every record starts with. No component of a game has one of these names.
const FIXED_MEMBERS: [&str; 7] = ["tick", "id", "player", "kind", "x", "y", "radius"];

impl OutputFiles {
    /// Notes a tick's hash. Call it once for each tick.
    pub(crate) fn add_hash(&mut self, tick: Tick, hash: StateHash) -> Result<(), Failure> {
        match &mut self.hashes {
            Some(file) => file.write(format_args!("{tick} {hash}")).and(file.flush()),
            None => Ok(()),
        }
    }

    /// Notes a view. Call it once for each tick that has one.
    pub(crate) fn add_view(&mut self, view: &Observation) -> Result<(), Failure> {
        let mut outcome = Ok(());
        if let Some(file) = &mut self.events {
            for event in &view.events {
                let line = events::line_of_json(event.tick, &event.name, &event.value);
                outcome = outcome.and(file.write(line));
            }
        }
        let period = |tick: Tick| self.dump_every.map(|every| tick.0 / every);
        if self
            .dumped
            .is_none_or(|dumped| period(dumped) != period(view.tick))
        {
            outcome = outcome.and(self.dump_view(view));
        }
        outcome.and(self.flush())
    }

    /// Notes that the view which was added last stays the last.
    pub(crate) fn finish_views(&mut self, view: &Observation) -> Result<(), Failure> {
        match self.dumped == Some(view.tick) {
            true => Ok(()),
            false => self.dump_view(view).and(self.flush()),
        }
    }

    fn dump_view(&mut self, view: &Observation) -> Result<(), Failure> {
        self.dumped = Some(view.tick);
        let Some(dump) = &mut self.dump else {
            return Ok(());
        };
        if view.overview.is_some() {
            let tick = view.tick.0;
            tracing::warn!(
                tick,
                "too many units are in view to dump; narrow --viewport"
            );
        }
        view.units
            .values()
            .try_for_each(|unit| dump.write(UnitLine(view, unit)))
    }
}

/// A unit of a view as a line of `--dump`.
struct UnitLine<'a>(&'a Observation, &'a ObservedUnit);

impl Display for UnitLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(view, unit) = self;
        let kind = Value::from(view.kind(unit.kind).map(|kind| kind.name.as_str()));
        let tick = view.tick;
        let id = unit.id;
        let player = unit.player;
        let x = unit.position.x;
        let y = unit.position.y;
        let radius = unit.radius;
        write!(f, r#"{{"tick":{tick},"id":{id},"player":{player},"#)?;
        write!(f, r#""kind":{kind},"x":{x},"y":{y},"radius":{radius}"#)?;
        for (name, value) in unit
            .details()
            .filter(|(name, _)| !FIXED_MEMBERS.contains(name))
        {
            write!(f, ",{}:{value}", Value::from(name))?;
        }
        f.write_str("}")
    }
}
