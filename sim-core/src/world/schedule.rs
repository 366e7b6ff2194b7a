//! Runs the systems of a phase, flushes their commands, and calls the hooks.

use std::ops::Range;

use super::Core;
use crate::commands::{Buffer, Flush};
use crate::context::Access;
use crate::entity::Allocator;
use crate::game::Rules;
use crate::runtime::Workers;
use crate::{Commands, Context, Phase};

/// How often hooks may set off further hooks within one flush, besides a few times for each entity, as
/// in a chain of despawns. More is taken for a loop in the game's rules.
const HOOK_ROUNDS: usize = 256;

pub(super) struct Schedule {
    /// By phase: runs of systems of which none writes what another uses.
    batches: [Vec<Range<usize>>; 5],
    /// By system.
    buffers: Vec<Buffer>,
    /// For whatever runs alone: orders, hooks and the setup.
    alone: Buffer,
    pub flush: Flush,
}

impl Schedule {
    pub fn new(rules: &Rules) -> Self {
        let mut batches: [Vec<Range<usize>>; 5] = Default::default();
        for (number, system) in rules.systems.iter().enumerate() {
            let batches = &mut batches[system.phase as usize];
            match batches.last_mut() {
                Some(batch)
                    if !rules.systems[batch.clone()]
                        .iter()
                        .any(|s| s.conflicts_with(system)) =>
                {
                    batch.end += 1
                }
                _ => batches.push(number..number + 1),
            }
        }
        let buffers = (0..rules.systems.len())
            .map(|number| Buffer::new(rules, number))
            .collect();
        Self {
            batches,
            buffers,
            alone: Buffer::new(rules, rules.systems.len()),
            flush: Flush::default(),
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
        let (all, rules) = (first.start..last.end, &*core.game.0);
        let run = |number: usize, buffer: &mut Buffer, allocator: Option<&mut Allocator>| {
            let system = &rules.systems[number];
            let allocator = allocator.map(|allocator| (allocator, core.setup.max_entities));
            let context = Context {
                core,
                access: Access::Declared(system),
            };
            (system.run)(
                &context,
                &mut Commands::new(rules, buffer, allocator, workers),
            );
        };
        if phase.is_parallel() {
            for batch in batches {
                workers.each(&mut self.buffers[batch.clone()], |index, buffer| {
                    run(batch.start + index, buffer, None)
                });
            }
        } else {
            all.clone()
                .for_each(|number| run(number, &mut self.buffers[number], Some(allocator)));
        }
        self.flush.apply(&mut self.buffers[all], core, allocator);
        self.run_hooks(core, allocator, workers);
        core.space.settle(workers);
    }

    /// Runs something that may touch all of the state, then flushes. The index is left unsettled.
    pub fn run_alone(
        &mut self,
        core: &mut Core,
        allocator: &mut Allocator,
        workers: Workers,
        work: impl FnOnce(&Context<'_>, &mut Commands<'_>),
    ) {
        self.queue(core, allocator, workers, work);
        self.flush
            .apply(std::slice::from_mut(&mut self.alone), core, allocator);
        self.run_hooks(core, allocator, workers);
    }

    fn queue(
        &mut self,
        core: &Core,
        allocator: &mut Allocator,
        workers: Workers,
        work: impl FnOnce(&Context<'_>, &mut Commands<'_>),
    ) {
        let mut commands = Commands::new(
            &core.game.0,
            &mut self.alone,
            Some((allocator, core.setup.max_entities)),
            workers,
        );
        work(
            &Context {
                core,
                access: Access::All,
            },
            &mut commands,
        );
    }

    fn run_hooks(&mut self, core: &mut Core, allocator: &mut Allocator, workers: Workers) {
        let rounds = HOOK_ROUNDS + 4 * core.alive.len();
        for _ in 0..rounds {
            let mut quiet = true;
            for number in 0..core.game.0.directory.watched.len() {
                let table = usize::from(core.game.0.directory.watched[number]);
                if core.tables[table].has_changes() {
                    quiet = false;
                    self.queue(
                        core,
                        allocator,
                        workers,
                        core.game.0.tables[table].run_hooks,
                    );
                }
            }
            if quiet {
                return;
            }
            self.flush
                .apply(std::slice::from_mut(&mut self.alone), core, allocator);
        }
        panic!("the game's hooks still set each other off after {rounds} rounds");
    }
}
