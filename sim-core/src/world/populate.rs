//! Fills a new world with the setup's obstacles and spawns, through the command buffer.

use std::cell::Cell;

use super::{World, placement};
use crate::game::Run;
use crate::lookup::Lookup;
use crate::runtime::Workers;
use crate::setup::{Place, Setup, SetupError};
use crate::trace::Stage;
use crate::{Entity, KindId, PlayerId, Unit, Vec2, limits};

/// Spawns are flushed in batches of this many, so that the buffer stays small.
const BATCH: usize = 16_384;

/// The entities of each spawn. They follow the obstacles', so they are known without placing anything.
pub(super) fn runs_of(setup: &Setup) -> impl Iterator<Item = Run> {
    setup
        .spawns
        .iter()
        .scan(setup.obstacles.len() as u32, |next, spawn| {
            let run = Run {
                first: Entity::first(*next),
                length: spawn.count,
            };
            *next += spawn.count;
            Some(run)
        })
}

/// Counts scattered units by square of 4 world units. The setup's check can't know how little of a
/// spread is free.
#[derive(Default)]
struct Stacks(Lookup<(i32, i32), u32>);

impl Stacks {
    /// Returns a point at which too many stand now.
    fn add(&mut self, points: &[Vec2]) -> Option<Vec2> {
        points.iter().copied().find(|point| {
            let count = self.0.entry((point.x.floor() >> 2, point.y.floor() >> 2));
            *count += 1;
            *count > limits::STACK
        })
    }
}

impl World {
    pub(super) fn populate(&mut self, workers: Workers) -> Result<(), SetupError> {
        let setup = self.core.setup.clone();
        let count = setup.obstacles.len() as u32
            + setup.spawns.iter().map(|spawn| spawn.count).sum::<u32>();
        self.allocator.next = count;
        self.allocator.taken = count;

        self.spawn_all(0, &setup.obstacles, workers, |obstacle| {
            Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, obstacle.at).with_radius(obstacle.radius)
        });
        let mut stacks = Stacks::default();
        let tries = Cell::new(limits::PLACEMENT_TRIES + limits::TRIES_PER_UNIT * u64::from(count));
        for (index, (spawn, run)) in setup.spawns.iter().zip(runs_of(&setup)).enumerate() {
            let points = placement::place(&self.core, spawn, run.first, &tries, workers);
            let points =
                points.map_err(|(field, message)| Place::Spawn(index).error(field, message))?;
            if let Some(spot) = spawn.spread.and_then(|_| stacks.add(&points)) {
                let most = limits::STACK;
                let message = format!(
                    "count {} stacks over {most} units on the free ground at {spot}",
                    spawn.count
                );
                return Err(Place::Spawn(index).error("count", message));
            }
            self.spawn_all(run.first.index, &points, workers, |&at| {
                Unit::new(spawn.kind, spawn.player, at)
            });
        }
        let game = self.core.game.clone();
        for system in &game.0.systems {
            if let Some(set_up) = &system.set_up {
                self.schedule.announce(|| Stage::SetUp(system.name));
                self.schedule
                    .run_alone(&mut self.core, &mut self.allocator, workers, &**set_up);
            }
        }
        self.core.space.rebuild_misfiled(workers);
        self.core.update_path_graphs(workers);
        self.report();
        Ok(())
    }

    fn spawn_all<T>(
        &mut self,
        first: u32,
        items: &[T],
        workers: Workers,
        unit: impl Fn(&T) -> Unit,
    ) {
        let mut entities = (first..).map(Entity::first);
        for batch in items.chunks(BATCH) {
            self.schedule.run_alone(
                &mut self.core,
                &mut self.allocator,
                workers,
                |_, commands| {
                    batch
                        .iter()
                        .zip(&mut entities)
                        .for_each(|(item, entity)| commands.spawn_as(entity, (unit(item),)));
                },
            );
        }
        self.core.space.rebuild_misfiled(workers);
    }
}
