//! Runs the systems of a phase, flushes their commands, and calls the hooks.

use std::ops::Range;

use super::World;
use crate::commands::{Buffer, Flush};
use crate::context::Access;
use crate::entity::Allocator;
use crate::game::Registry;
use crate::runtime::Workers;
use crate::trace::Stage;
use crate::{Commands, Context, Phase, SCRIPT_FAULT, System};

/// How often hooks may set off further hooks within one flush, besides a few times for each entity, as
/// in a chain of despawns. More is taken for a loop in the game's rules.
const HOOK_ROUNDS: usize = 256;

/// The order in which systems run, and their command buffers.
pub(super) struct Schedule {
    /// By phase: runs of systems that go at once, since none writes what another uses.
    batches: [Vec<Range<usize>>; 5],
    /// A command buffer for each system, and a last one for whatever runs alone: orders, hooks and
    /// the setup.
    buffers: Vec<Buffer>,
    pub flush: Flush,
}

impl Schedule {
    pub fn new(registry: &Registry) -> Self {
        let systems = &registry.systems;
        let mut batches: [Vec<Range<usize>>; 5] = Default::default();
        for (number, system) in systems.iter().enumerate() {
            let may_join =
                |other: &System| system.phase.is_parallel() && !other.conflicts_with(system);
            let batches = &mut batches[system.phase as usize];
            match batches.last_mut() {
                Some(batch) if systems[batch.clone()].iter().all(may_join) => batch.end += 1,
                _ => batches.push(number..number + 1),
            }
        }
        let buffers = (0..=systems.len()).map(|number| Buffer::new(registry, number));
        Self {
            batches,
            buffers: buffers.collect(),
            flush: Flush::default(),
        }
    }

    /// The memory that the command buffers keep.
    pub fn bytes(&self) -> u64 {
        self.buffers.iter().map(Buffer::bytes).sum()
    }

    /// The range that holds only the buffer of whatever runs alone.
    fn alone(&self) -> Range<usize> {
        self.buffers.len() - 1..self.buffers.len()
    }
}

impl World {
    pub(super) fn run_systems(&mut self, phase: Phase, workers: Workers) {
        let batches = &self.schedule.batches[phase as usize];
        let (Some(first), Some(last)) = (batches.first(), batches.last()) else {
            return;
        };
        let core = &self.core;
        for batch in batches {
            let systems = &core.game.0.systems[batch.clone()];
            let buffers = &mut self.schedule.buffers[batch.clone()];
            let trace = self.trace.as_deref();
            let run = |system: &System, buffer: &mut Buffer, allocator: Option<&mut Allocator>| {
                let allocator = allocator.map(|allocator| (allocator, core.setup.max_entities));
                let commands = &mut Commands::new(&core.game.0, buffer, allocator, workers);
                let context = &core.context(Access::Declared(system));
                match trace {
                    Some(trace) => trace.watch(system, || (system.run)(context, commands)),
                    None => (system.run)(context, commands),
                }
            };
            if phase.is_parallel() && !systems[0].is_exclusive {
                workers.each(buffers, |index, buffer| run(&systems[index], buffer, None));
            } else {
                run(&systems[0], &mut buffers[0], Some(&mut self.allocator));
            }
            if let Some(trace) = &mut self.trace {
                for (system, buffer) in systems.iter().zip(buffers) {
                    trace.ran_system(system, core, buffer);
                }
            }
        }
        self.flush(first.start..last.end, workers);
        self.run_hooks(workers);
        self.apply_given_orders(workers);
        self.core.space.rebuild_misfiled(workers);
    }

    /// Runs something that may touch all of the state, then flushes. The spatial index may be left
    /// with regions to rebuild.
    pub(super) fn run_alone(
        &mut self,
        workers: Workers,
        work: impl FnOnce(&Context<'_>, &mut Commands<'_>),
    ) {
        self.queue(workers, work);
        self.flush(self.schedule.alone(), workers);
        self.run_hooks(workers);
        self.apply_given_orders(workers);
    }

    /// Carries out the orders that commands have given, each flushed before the next.
    fn apply_given_orders(&mut self, workers: Workers) {
        for _ in 0..HOOK_ROUNDS {
            let orders = std::mem::take(&mut self.schedule.flush.orders);
            if orders.is_empty() {
                return;
            }
            for order in orders {
                let name = self
                    .game()
                    .order_names()
                    .nth(order.action.order.into())
                    .map(Into::into);
                self.begin_stage(Stage::Order { name, player: None });
                self.queue(workers, |context, commands| order.apply(context, commands));
                self.flush(self.schedule.alone(), workers);
                self.run_hooks(workers);
            }
        }
        self.fail_in_loop("orders still give each other", HOOK_ROUNDS);
    }

    fn flush(&mut self, buffers: Range<usize>, workers: Workers) {
        if let Some(trace) = &mut self.trace {
            trace.begin_flush(&self.core, &self.allocator);
        }
        let buffers = &mut self.schedule.buffers[buffers];
        let flush = &mut self.schedule.flush;
        flush.apply(buffers, &mut self.core, &mut self.allocator);
        if !self.core.is_starting {
            self.core.look_for_fresh(&mut self.lookouts, workers);
            // A path query must get the same answer in a world that was just restored.
            self.core.update_path_graphs(workers);
        }
        self.end_stage();
    }

    fn queue(&mut self, workers: Workers, work: impl FnOnce(&Context<'_>, &mut Commands<'_>)) {
        workers.check_halt();
        let buffer = &mut self.schedule.buffers[self.core.game.0.systems.len()];
        let allocator = Some((&mut self.allocator, self.core.setup.max_entities));
        let commands = &mut Commands::new(&self.core.game.0, buffer, allocator, workers);
        work(&self.core.context(Access::All), commands);
        if let Some(trace) = &mut self.trace {
            trace.ran_alone(&self.core, buffer);
        }
    }

    fn run_hooks(&mut self, workers: Workers) {
        let rounds = HOOK_ROUNDS + 4 * self.core.alive.len();
        for _ in 0..rounds {
            let mut quiet = true;
            for number in 0..self.game().0.table_index.watched.len() {
                let table = self.game().0.table_index.watched[number].index();
                if self.core.tables[table].has_changes() {
                    quiet = false;
                    self.begin_stage(Stage::Hooks(self.game().0.tables[table].name.clone()));
                    self.queue(workers, |context, commands| {
                        let hooks = &context.game().0.tables[table].hooks;
                        context.core.tables[table].run_hooks(hooks, context, commands);
                    });
                }
            }
            if quiet {
                return;
            }
            self.flush(self.schedule.alone(), workers);
        }
        self.fail_in_loop("hooks still set each other off", rounds);
    }

    /// In a scripted game, that is the fault of the function that ran last.
    fn fail_in_loop(&self, what: &str, rounds: usize) -> ! {
        let cause = format!("the game's {what} after {rounds} rounds");
        let last_function = self.view().script_meter().last_function();
        match last_function {
            Some(name) => panic!("{SCRIPT_FAULT}{cause}; in {name}, at tick {}", self.tick()),
            None => panic!("{cause}"),
        }
    }
}
