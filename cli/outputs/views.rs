//! The files of a client that simulates nothing: what it was shown, and the hashes it was told.

use phalanx_sim::view::{Observation, ObservedUnit};
use phalanx_sim::{StateHash, Tick};
use serde_json::Value;

use super::{OutputFiles, events};
use crate::cli::Failure;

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
        if self.dumped.map(period) != Some(period(view.tick)) {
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
        let mut lines = view.units.values().map(|unit| unit_line(view, unit));
        lines.try_for_each(|line| dump.write(line))
    }
}

/// A unit of a view as a line of `--dump`.
fn unit_line(view: &Observation, unit: &ObservedUnit) -> String {
    let kind = Value::from(view.kind(unit.kind).map(|kind| kind.name.as_str()));
    let mut line = format!(
        r#"{{"tick":{},"id":{},"player":{},"kind":{kind},"x":{},"y":{},"radius":{}"#,
        view.tick, unit.id, unit.player, unit.position.x, unit.position.y, unit.radius
    );
    for (name, value) in unit.details() {
        if !FIXED_MEMBERS.contains(&name) {
            line += &format!(",{}:{value}", Value::from(name));
        }
    }
    line + "}"
}
