//! The tick.

use super::{Input, World};
use crate::Phase;
use crate::runtime::Workers;

/// Is told when each phase begins and ends, so that a driver can time them with its own clock.
pub trait Probe: Send {
    /// A phase is about to run.
    fn begin(&mut self, phase: Phase);
    /// It has run and been flushed. The last includes the hash.
    fn end(&mut self, phase: Phase);
}

struct Untimed;

impl Probe for Untimed {
    fn begin(&mut self, _phase: Phase) {}
    fn end(&mut self, _phase: Phase) {}
}

impl World {
    /// Takes one step, with the script's orders for this tick and then these inputs.
    ///
    /// [`outcomes`](Self::outcomes) then tells which inputs applied.
    pub fn step(&mut self, inputs: &[Input<'_>]) {
        self.step_probed(inputs, &mut Untimed);
    }

    /// The same, telling a probe about each phase.
    pub fn step_probed(&mut self, inputs: &[Input<'_>], probe: &mut dyn Probe) {
        let runtime = self.runtime.clone();
        runtime.enter(self.core.alive.len(), |workers| {
            self.run_tick(inputs, probe, workers)
        });
    }

    fn run_tick(&mut self, inputs: &[Input<'_>], probe: &mut dyn Probe, workers: Workers) {
        self.core
            .tables
            .iter_mut()
            .for_each(|table| table.begin_tick());
        self.schedule.flush.errors.clear();
        for phase in Phase::ALL {
            probe.begin(phase);
            match phase {
                Phase::Early => self.apply_orders(inputs, workers),
                Phase::Collision => self.crowd.step(&mut self.core, workers),
                _ => {}
            }
            self.schedule
                .run(phase, &mut self.core, &mut self.allocator, workers);
            if phase == Phase::Cleanup {
                self.log_errors();
                self.core.tick = self.core.tick.after(1);
                self.rehash();
            }
            probe.end(phase);
        }
    }

    pub(super) fn log_errors(&self) {
        if let errors @ [first, ..] = self.command_errors() {
            tracing::warn!(tick = self.tick().0, count = errors.len(), %first, "commands could not apply");
        }
    }
}
