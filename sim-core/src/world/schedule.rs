//! Runs the systems of a phase, flushes their commands, and calls the hooks.

use std::ops::Range;

use super::Core;
use crate::commands::{Buffer, Flush};
use crate::context::Access;
use crate::entity::Allocator;
use crate::game::Registry;
use crate::runtime::Workers;
use crate::trace::{Stage, Trace};
use crate::{Commands, Context, Phase};

/// How often hooks may set off further hooks within one flush, besides a few times for each entity, as
/// in a chain of despawns. More is taken for a loop in the game's rules.
const HOOK_ROUNDS: usize = 256;

/// The order in which systems run, and their command buffers.
pub(super) struct Schedule {
    /// By phase: runs of systems of which none writes what another uses.
    batches: [Vec<Range<usize>>; 5],
    /// A command buffer for each system.
    buffers: Vec<Buffer>,
    /// The command buffer of whatever runs alone: orders, hooks and the setup.
    alone: Buffer,
    pub flush: Flush,
    pub trace: Option<Box<Trace>>,
}

impl Schedule {
    pub fn new(registry: &Registry) -> Self {
        let mut batches: [Vec<Range<usize>>; 5] = Default::default();
        for (number, system) in registry.systems.iter().enumerate() {
            let batches = &mut batches[system.phase as usize];
            match batches.last_mut() {
                Some(batch)
                    if !registry.systems[batch.clone()]
                        .iter()
                        .any(|s| s.conflicts_with(system)) =>
                {
                    batch.end += 1
                }
                _ => batches.push(number..number + 1),
            }
        }
        let buffers = (0..registry.systems.len())
            .map(|number| Buffer::new(registry, number))
            .collect();
        Self {
            batches,
            buffers,
            alone: Buffer::new(registry, registry.systems.len()),
            flush: Flush::default(),
            trace: None,
        }
    }

    pub fn run(
        &mut self,
        phase: Phase,
        core: &mut Core,
        allocator: &mut Allocator,
        workers: Workers,
    ) {
        let batches = &self.batches[phase as usize];
        let (Some(first), Some(last)) = (batches.first(), batches.last()) else {
            return;
        };
        let all = first.start..last.end;
        if phase.is_parallel() {
            for batch in batches {
                let core = &*core;
                let trace = self.trace.as_deref();
                workers.each(&mut self.buffers[batch.clone()], |index, buffer| {
                    run_system(batch.start + index, core, buffer, None, workers, trace)
                });
                trace_systems(&mut self.trace, batch.clone(), core, &self.buffers);
            }
        } else {
            for number in all.clone() {
                let buffer = &mut self.buffers[number];
                let trace = self.trace.as_deref();
                run_system(number, core, buffer, Some(allocator), workers, trace);
                trace_systems(&mut self.trace, number..number + 1, core, &self.buffers);
            }
        }
        self.apply(Some(all), core, allocator);
        self.run_hooks(core, allocator, workers);
        core.space.rebuild_misfiled(workers);
    }

    /// The memory that the command buffers keep.
    pub fn bytes(&self) -> u64 {
        let buffers = self.buffers.iter().chain([&self.alone]);
        buffers.map(Buffer::bytes).sum()
    }

    /// Tells the trace what runs alone next.
    pub fn announce(&mut self, stage: impl FnOnce() -> Stage) {
        if let Some(trace) = &mut self.trace {
            trace.announce(stage());
        }
    }

    /// Runs something that may touch all of the state, then flushes. The spatial index may be left
    /// with regions to rebuild.
    pub fn run_alone(
        &mut self,
        core: &mut Core,
        allocator: &mut Allocator,
        workers: Workers,
        work: impl FnOnce(&Context<'_>, &mut Commands<'_>),
    ) {
        if let Some(trace) = &mut self.trace {
            trace.begin_alone();
        }
        self.queue(core, allocator, workers, work);
        self.apply(None, core, allocator);
        self.run_hooks(core, allocator, workers);
    }

    /// Flushes the buffers of some systems, or else that of whatever ran alone.
    fn apply(&mut self, systems: Option<Range<usize>>, core: &mut Core, allocator: &mut Allocator) {
        let buffers = match systems {
            Some(systems) => &mut self.buffers[systems],
            None => std::slice::from_mut(&mut self.alone),
        };
        if let Some(trace) = &mut self.trace {
            trace.begin_flush(core, allocator);
        }
        self.flush.apply(buffers, core, allocator);
        if let Some(trace) = &mut self.trace {
            trace.end_round(core, allocator);
        }
    }

    fn queue(
        &mut self,
        core: &Core,
        allocator: &mut Allocator,
        workers: Workers,
        work: impl FnOnce(&Context<'_>, &mut Commands<'_>),
    ) {
        workers.check_halt();
        let mut commands = Commands::new(
            &core.game.0,
            &mut self.alone,
            Some((allocator, core.setup.max_entities)),
            workers,
        );
        work(&core.context(Access::All), &mut commands);
        if let Some(trace) = &mut self.trace {
            trace.ran_alone(core, &self.alone);
        }
    }

    fn run_hooks(&mut self, core: &mut Core, allocator: &mut Allocator, workers: Workers) {
        let rounds = HOOK_ROUNDS + 4 * core.alive.len();
        for _ in 0..rounds {
            let mut quiet = true;
            for number in 0..core.game.0.table_index.watched.len() {
                let table = core.game.0.table_index.watched[number].index();
                if core.tables[table].has_changes() {
                    quiet = false;
                    let known = &core.game.0.tables[table];
                    if let Some(trace) = &mut self.trace {
                        trace.begin(Stage::Hooks(known.name));
                    }
                    self.queue(core, allocator, workers, |context, commands| {
                        core.tables[table].run_hooks(&known.hooks, context, commands);
                    });
                }
            }
            if quiet {
                return;
            }
            self.apply(None, core, allocator);
        }
        panic!("the game's hooks still set each other off after {rounds} rounds");
    }
}

fn run_system(
    number: usize,
    core: &Core,
    buffer: &mut Buffer,
    allocator: Option<&mut Allocator>,
    workers: Workers,
    trace: Option<&Trace>,
) {
    let registry = &*core.game.0;
    let limit = core.setup.max_entities;
    let system = &registry.systems[number];
    let allocator = allocator.map(|allocator| (allocator, limit));
    let context = core.context(Access::Declared(system));
    if let Some(trace) = trace {
        trace.system_begins(system);
    }
    (system.run)(
        &context,
        &mut Commands::new(registry, buffer, allocator, workers),
    );
    if let Some(trace) = trace {
        trace.system_returns(system);
    }
}

fn trace_systems(
    trace: &mut Option<Box<Trace>>,
    systems: Range<usize>,
    core: &Core,
    buffers: &[Buffer],
) {
    if let Some(trace) = trace {
        for number in systems {
            trace.ran_system(&core.game.0.systems[number], core, &buffers[number]);
        }
    }
}
