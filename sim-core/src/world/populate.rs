//! Fills a new world with the setup's obstacles and spawns, through the command buffer.

use std::cell::Cell;

use super::{World, placement};
use crate::game::Run;
use crate::lookup::Lookup;
use crate::runtime::Workers;
use crate::setup::{Place, Setup, SetupError};
use crate::trace::Stage;
use crate::{Angle, Entity, KindId, PlayerId, Unit, Vec2, limits};

/// Spawns are flushed in batches of this many, so that the buffer stays small.
const BATCH: usize = 16_384;

/// The entities of each spawn. They follow the obstacles', so they are known without placing anything.
pub(super) fn runs_of(setup: &Setup) -> impl Iterator<Item = Run> {
    let mut next = setup.obstacles.len() as u32;
    setup.spawns.iter().map(move |spawn| {
        let first = Entity::first(next);
        let length = spawn.count;
        next += length;
        Run { first, length }
    })
}

/// Counts scattered units by square of 4 world units, and returns a point at which too many stand
/// now. The setup's check can't know how little of a spread is free.
fn overfull(stacks: &mut Lookup<(i32, i32), u32>, points: &[Vec2]) -> Option<Vec2> {
    points.iter().copied().find(|point| {
        let count = stacks.entry((point.x.floor() >> 2, point.y.floor() >> 2));
        *count += 1;
        *count > limits::STACK
    })
}

impl World {
    pub(super) fn populate(&mut self, workers: Workers) -> Result<(), SetupError> {
        let setup = self.core.setup.clone();
        let count = setup.obstacles.len() as u32
            + setup.spawns.iter().map(|spawn| spawn.count).sum::<u32>();
        self.core.is_starting = true;
        self.allocator.next = count;
        self.allocator.taken = count;

        let obstacles = setup.obstacles.iter().map(|obstacle| {
            Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, obstacle.at).with_radius(obstacle.radius)
        });
        self.spawn_all(0, obstacles, None, workers);
        let mut stacks = Lookup::default();
        let tries = Cell::new(limits::PLACEMENT_TRIES + limits::TRIES_PER_UNIT * u64::from(count));
        for (index, (spawn, run)) in setup.spawns.iter().zip(runs_of(&setup)).enumerate() {
            let points = placement::place(&self.core, spawn, run.first, &tries, workers);
            let points =
                points.map_err(|(field, message)| Place::Spawn(index).error(field, message))?;
            if let Some(spot) = spawn.spread.and_then(|_| overfull(&mut stacks, &points)) {
                let most = limits::STACK;
                let count = spawn.count;
                let message =
                    format!("count {count} stacks over {most} units on the free ground at {spot}");
                return Err(Place::Spawn(index).error("count", message));
            }
            let unit_at = |at| Unit::new(spawn.kind, spawn.player, at);
            self.spawn_all(
                run.first.index,
                points.into_iter().map(unit_at),
                spawn.facing,
                workers,
            );
        }
        let game = self.core.game.clone();
        for system in &game.0.systems {
            if let Some(set_up) = &system.set_up {
                self.core.update_path_graphs(workers);
                self.begin_stage(Stage::SetUp(system.name.clone()));
                self.run_alone(workers, &**set_up);
            }
        }
        self.core.is_starting = false;
        self.core.terrain.begin(&setup.map);
        self.core.space.rebuild_misfiled(workers);
        self.core.look_for_fresh(&mut self.lookouts, workers);
        self.core.update_path_graphs(workers);
        self.report();
        Ok(())
    }

    fn spawn_all(
        &mut self,
        first: u32,
        units: impl Iterator<Item = Unit>,
        facing: Option<Angle>,
        workers: Workers,
    ) {
        let mut numbered = units.zip(first..).peekable();
        while numbered.peek().is_some() {
            self.begin_stage(Stage::Placement);
            self.run_alone(workers, |_, commands| {
                for (unit, index) in numbered.by_ref().take(BATCH) {
                    let entity = Entity::first(index);
                    commands.spawn_as(entity, (unit,));
                    if let Some(facing) = facing {
                        commands.set_facing(entity, facing);
                    }
                }
            });
        }
        self.core.space.rebuild_misfiled(workers);
    }
}
