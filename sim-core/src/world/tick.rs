//! The tick.

use std::time::Duration;

use super::{Input, World};
use crate::diagnostics::{log_routine, log_slow};
use crate::entity::{lock, own_mutex};
use crate::runtime::Workers;
use crate::sight::LOOK_INTERVAL;
use crate::trace::Stage;
use crate::{Diagnostics, Phase};

impl World {
    /// Takes one step, with the scenario orders of this tick and then these inputs.
    ///
    /// [`outcomes`](Self::outcomes) then tells which inputs applied.
    pub fn step(&mut self, inputs: &[Input<'_>]) {
        let runtime = self.runtime.clone();
        runtime.enter(self.core.alive.len(), |workers| {
            self.run_tick(inputs, workers)
        });
        self.report();
    }

    fn run_tick(&mut self, inputs: &[Input<'_>], workers: Workers) {
        for table in &mut self.core.tables {
            table.begin_tick();
        }
        self.core.contacts.reports.clear();
        self.core.traits.departed.clear();
        self.schedule.flush.errors.clear();
        own_mutex(&mut self.core.script_meter).begin_step();
        self.open_trace();
        for phase in Phase::ALL {
            workers.check_halt();
            let began = self.runtime.now();
            match phase {
                Phase::Early => self.apply_orders(inputs, workers),
                Phase::Collision => {
                    self.begin_stage(Stage::CrowdStep);
                    self.crowd.step(&mut self.core, workers);
                    self.core.update_collider_set();
                    self.core.collider_set.follow(&self.core.space);
                    self.look_around(workers);
                    self.end_stage();
                    self.deliver_contacts(workers);
                }
                _ => {}
            }
            self.run_systems(phase, workers);
            if phase == Phase::Cleanup {
                self.core.tick = self.core.tick.after(1);
                self.begin_stage(Stage::Hash);
                for table in &mut self.core.tables {
                    table.hash_ahead(workers);
                }
                self.rehash();
            }
            self.monitor.phases[phase as usize] = self.runtime.now().saturating_sub(began);
        }
        self.close_trace();
    }

    /// Has the teams learn what their units see from where the crowd step has left them.
    fn look_around(&mut self, workers: Workers) {
        let core = &mut self.core;
        let turn = core.tick.0 % u32::from(LOOK_INTERVAL);
        core.look_for_turn(turn as u8, &mut self.lookouts, workers);
        core.update_path_graphs(workers);
        if turn == 0 {
            core.traits.tighten_sight();
        }
    }

    fn deliver_contacts(&mut self, workers: Workers) {
        self.begin_stage(Stage::Contacts);
        let core = &mut self.core;
        let mut contacts = std::mem::take(&mut core.contacts);
        let map = core.terrain.map();
        contacts.update(core.collision(), &core.colliders(), map, workers);
        core.contacts = contacts;
        self.end_stage();

        self.begin_stage(Stage::ContactCallbacks);
        self.run_alone(workers, |context, commands| {
            for &contact in context.contacts() {
                for callback in &context.game().0.on_contact {
                    callback(context, commands, contact);
                }
            }
        });
        self.core.space.rebuild_misfiled(workers);
    }

    /// Statistics about the last step and the index, for finding out why a match is slow.
    ///
    /// They are also logged under `phalanx::diagnostics`: every 100 ticks for debugging, and as a
    /// warning when a phase is slow.
    pub fn diagnostics(&self) -> Diagnostics {
        let mut index = self.core.space.stats();
        index.body_bytes += self.crowd.body_bytes();
        Diagnostics {
            tick: self.tick(),
            phases: self.monitor.phases,
            index_update: self.crowd.index_update,
            crowd: self.crowd.stats,
            index,
            command_errors: self.monitor.command_errors,
            slowest_function: lock(&self.core.script_meter).slowest_of_last_step(),
        }
    }

    pub(super) fn report(&mut self) {
        let now = self.tick();
        let tuning = &self.runtime.tuning;
        self.monitor.record_errors(&self.schedule.flush.errors, now);
        let period = Duration::from_secs(1) / self.core.setup.tick_rate.into();
        if let Some(phase) = self.monitor.slow_phase(tuning.slow.unwrap_or(period), now) {
            log_slow(self.diagnostics(), phase);
        } else if now.0.is_multiple_of(tuning.diagnostics_every) {
            log_routine(|| self.diagnostics());
        }
    }
}
