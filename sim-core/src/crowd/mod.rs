//! The crowd step: flocking, soft collision, walls and arrival, for every awake region.
//!
//! All that a unit learns from its neighbours is a sum of integers, so the order in which they are
//! visited, the vector width and the way that work is cut up never show.

mod advance;
mod arrival;
mod batch;
mod boids;
mod columns;
mod contacts;
mod direction;
mod gathering;
mod holdup;
mod kernel;
mod lookahead;
mod marks;
mod pair;
mod progress;
#[cfg(test)]
mod reference;
mod region_step;
mod review;
mod scan;
mod solids;
mod steering;
mod way;
mod window;
mod words;
mod xy;

use std::sync::{Mutex, PoisonError, RwLockReadGuard};
use std::time::Duration;

pub(crate) use boids::Boids;
pub use kernel::{Kernel, UnknownKernel};
pub(crate) use pair::Terms;
pub(crate) use progress::Progress;
use region_step::{RegionStep, Scratch};
pub(crate) use steering::{is_steerable, speed_limit};

use crate::collision::Things;
use crate::entity::lock;
use crate::goals::{GoalId, Goals};
use crate::kinds::Kinds;
use crate::paths::{FieldKey, Paths};
use crate::runtime::Workers;
use crate::setup::Map;
use crate::space::{Moves, Space, bytes_of};
use crate::world::Core;
use crate::{Collider, CrowdFigures, Runtime, Store, Tick};

/// The old state, as the step reads it.
struct Scene<'a> {
    tick: Tick,
    map: &'a Map,
    kinds: &'a Kinds,
    space: &'a Space,
    goals: &'a Goals,
    paths: &'a Paths,
    things: Things<'a>,
    colliders: RwLockReadGuard<'a, Store<Collider>>,
    workers: Workers<'a>,
}

impl<'a> Scene<'a> {
    fn of(core: &'a Core, workers: Workers<'a>) -> Self {
        let Core {
            tick,
            setup,
            kinds,
            space,
            goals,
            paths,
            ..
        } = core;
        Self {
            tick: *tick,
            map: &setup.map,
            kinds,
            space,
            goals,
            paths,
            things: core.things(),
            colliders: core.colliders(),
            workers,
        }
    }
}

/// What units have to tell the goals, the paths and the diagnostics.
#[derive(Debug, Default)]
struct Reports {
    /// Each with its footprint, and whether it found room.
    arrivals: Vec<(GoalId, u64, bool)>,
    requests: Vec<FieldKey>,
    figures: CrowdFigures,
}

#[derive(Debug, Default)]
struct Outcome {
    moves: Moves,
    reports: Reports,
    walls: marks::Walls,
}

fn own(outcome: &mut Mutex<Outcome>) -> &mut Outcome {
    outcome.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// The step's working memory. None of it is state.
#[derive(Debug)]
pub(crate) struct Crowd {
    runtime: Runtime,
    pub index_update: Duration,
    pub figures: CrowdFigures,
    /// By region.
    outcomes: Vec<Mutex<Outcome>>,
    awake: Vec<usize>,
    /// By worker.
    scratches: Vec<Mutex<Scratch>>,
    requests: Vec<FieldKey>,
}

impl Crowd {
    pub fn new(runtime: &Runtime) -> Self {
        let scratches = (0..runtime.threads()).map(|_| Mutex::default()).collect();
        Self {
            runtime: runtime.clone(),
            index_update: Duration::ZERO,
            figures: CrowdFigures::default(),
            outcomes: Vec::new(),
            awake: Vec::new(),
            scratches,
            requests: Vec::new(),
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
        core.resurvey(workers);
        core.space.wake(&mut self.awake, core.members.moving_reach);
        self.outcomes
            .resize_with(core.space.regions.len(), Mutex::default);
        let seen = Scene::of(core, workers);
        let scene = &seen;
        workers.range(self.awake.len(), |place| {
            let number = self.awake[place];
            let following = self.awake.get(place + 1).copied();
            let scratch = &mut *lock(&self.scratches[workers.index()]);
            let outcome = &mut *lock(&self.outcomes[number]);
            self.runtime.kernel().run(RegionStep {
                scene,
                number,
                following,
                scratch,
                outcome,
            });
            outcome.reports.requests.sort_unstable();
            outcome.reports.requests.dedup();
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
        self.figures = CrowdFigures::default();
        for &number in &self.awake {
            let reports = &mut own(&mut self.outcomes[number]).reports;
            for (goal, footprint, found_room) in reports.arrivals.drain(..) {
                core.goals
                    .arrive(goal, footprint, found_room.then_some(core.tick));
            }
            self.figures.add(&reports.figures);
            self.requests.append(&mut reports.requests);
        }
        self.requests.sort_unstable();
        self.requests.dedup();
        core.paths.serve(&self.requests, core.tick, workers);
    }
}
