//! The crowd step: flocking, soft collision, walls and arrival, for every awake region.
//!
//! All that a unit learns from its neighbours is a sum of integers, so the order in which they are
//! visited, the vector width and the way that work is cut up never show.

mod advance;
mod anchor;
mod arrival;
mod batch;
mod boids;
mod columns;
mod contacts;
mod direction;
mod drive;
mod felt;
mod formation;
mod grid;
mod idle;
mod lookahead;
mod marks;
mod pair;
mod progress;
#[cfg(test)]
mod reference;
mod region_step;
mod replan;
mod scan;
mod solids;
mod standing;
mod steering;
mod unit_list;
mod way;
mod words;
mod xy;

use std::sync::{Mutex, PoisonError, RwLockReadGuard};
use std::time::Duration;

pub(crate) use anchor::Anchor;
pub(crate) use boids::Boids;
pub(crate) use pair::PairParams;
pub(crate) use progress::Progress;
use region_step::{RegionStep, Scratch};

use crate::collision::CollisionScene;
use crate::entity::lock;
use crate::goals::{GoalId, Goals};
use crate::kinds::Kinds;
use crate::paths::{Holdup, Requests};
use crate::runtime::Workers;
use crate::setup::Map;
use crate::space::{Moves, Space, bytes_of};
use crate::traits::Drive;
use crate::world::Core;
use crate::{Body, Collider, CrowdFigures, Entity, Runtime, Store, Tick};

/// The old state, as the step reads it.
struct Scene<'a> {
    core: &'a Core,
    tick: Tick,
    map: &'a Map,
    kinds: &'a Kinds,
    space: &'a Space,
    goals: &'a Goals,
    collision: CollisionScene<'a>,
    colliders: RwLockReadGuard<'a, Store<Collider>>,
    workers: Workers<'a>,
}

impl<'a> Scene<'a> {
    fn of(core: &'a Core, workers: Workers<'a>) -> Self {
        Self {
            core,
            tick: core.tick,
            map: core.terrain.map(),
            kinds: &core.kinds,
            space: &core.space,
            goals: &core.goals,
            collision: core.collision(),
            colliders: core.colliders(),
            workers,
        }
    }

    /// Whether a unit knows of terrain that is quicker or slower than the rest.
    fn is_mixed_for(&self, body: &Body) -> bool {
        let survey = self.core.survey_of(body);
        survey.is_some_and(|survey| self.core.paths.is_mixed(survey))
    }

    /// Whether it knows of such terrain, or of tolls.
    fn is_weighted_for(&self, body: &Body) -> bool {
        let guide = self.core.tolled_guide(body);
        guide.is_some_and(|guide| guide.graph.is_weighted())
    }
}

/// What units have to tell the goals, the paths and the diagnostics.
#[derive(Debug, Default)]
struct Reports {
    /// The goal and footprint of each unit that arrived, and whether it found room.
    arrivals: Vec<(GoalId, u64, bool)>,
    requests: Requests,
    holdups: Vec<Holdup>,
    /// The drives that have changed.
    drives: Vec<(Entity, Drive)>,
    stats: CrowdFigures,
}

/// What the step leaves for one region.
#[derive(Debug, Default)]
struct Outcome {
    moves: Moves,
    reports: Reports,
    walls: marks::WallMarks,
}

fn own(outcome: &mut Mutex<Outcome>) -> &mut Outcome {
    outcome.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// The step's working memory. None of it is state.
#[derive(Debug, Default)]
pub(crate) struct Crowd {
    runtime: Runtime,
    pub index_update: Duration,
    pub stats: CrowdFigures,
    /// The results of the step, by region.
    outcomes: Vec<Mutex<Outcome>>,
    awake: Vec<usize>,
    /// Working memory, by worker.
    scratches: Vec<Mutex<Scratch>>,
    requests: Requests,
    holdups: Vec<Holdup>,
}

impl Crowd {
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            runtime: runtime.clone(),
            scratches: (0..runtime.threads()).map(|_| Mutex::default()).collect(),
            ..Self::default()
        }
    }

    /// The memory of the second copy of the bodies.
    pub fn body_bytes(&self) -> u64 {
        self.outcomes
            .iter()
            .map(|outcome| bytes_of(&lock(outcome).moves.next))
            .sum()
    }

    pub fn step(&mut self, core: &mut Core, workers: Workers) {
        core.space
            .wake(&mut self.awake, core.collider_set.moving_reach);
        self.outcomes
            .resize_with(core.space.regions.len(), Mutex::default);
        let seen = Scene::of(core, workers);
        let scene = &seen;
        workers.range(self.awake.len(), |index| {
            let number = self.awake[index];
            let following = self.awake.get(index + 1).copied();
            let scratch = &mut *lock(&self.scratches[workers.index()]);
            let outcome = &mut *lock(&self.outcomes[number]);
            workers.kernel.run(RegionStep {
                scene,
                number,
                following,
                scratch,
                outcome,
            });
            outcome.reports.requests.tidy();
            outcome.reports.holdups.sort_unstable();
        });
        drop(seen);
        let began = self.runtime.now();
        core.space.commit(
            &mut self.outcomes,
            |outcome| &mut own(outcome).moves,
            workers,
        );
        self.index_update = self.runtime.now().saturating_sub(began);

        self.requests.clear();
        self.holdups.clear();
        self.stats = CrowdFigures::default();
        for &number in &self.awake {
            let reports = &mut own(&mut self.outcomes[number]).reports;
            for (goal, footprint, found_room) in reports.arrivals.drain(..) {
                core.goals
                    .arrive(goal, footprint, found_room.then_some(core.tick));
            }
            for (unit, drive) in reports.drives.drain(..) {
                core.set_drive(unit, drive);
            }
            self.stats.add(&reports.stats);
            self.requests.append(&mut reports.requests);
            self.holdups.append(&mut reports.holdups);
        }
        self.stats.censuses = core.update_traffic(&self.holdups, workers);
        anchor::step_anchors(core, workers, &mut self.requests);
        core.paths.serve(&mut self.requests, core.tick, workers);
    }
}
