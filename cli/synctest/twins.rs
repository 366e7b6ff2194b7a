//! The twins' worlds: makes them, steps each on the thread that it belongs on, and compares them.
//!
//! They step one after the other, so a static that they share gives the same finding on every run.

use std::sync::Arc;
use std::thread;

use phalanx_protocol::Turn;
use phalanx_sim::setup::{Setup, SetupError};
use phalanx_sim::{Game, Tick, Trace, World};
use tracing::Dispatch;
use tracing::dispatcher::with_default;
use tracing::subscriber::NoSubscriber;

use super::finding::{Finding, Stop};
use super::plan::{Plan, Way};
use crate::cli::differences::MOST_DIFFERENCES;
use crate::cli::failure::Failure;
use crate::cli::panics::catch;

/// As much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// What the twins start from.
pub(super) enum Origin {
    Setup(Arc<Setup>),
    State(Box<World>),
}

pub(super) struct Twins<'a> {
    plans: &'a [Plan],
    /// By plan.
    worlds: Vec<World>,
    /// Takes the logs of all but the reference, which would only repeat its own.
    silence: Dispatch,
}

impl<'a> Twins<'a> {
    pub(super) fn new(plans: &'a [Plan]) -> Self {
        Self {
            plans,
            worlds: Vec::new(),
            silence: Dispatch::new(NoSubscriber::default()),
        }
    }

    pub(super) fn start(
        &mut self,
        game: &Game,
        origin: &Origin,
        explain: impl Fn(SetupError) -> Failure,
    ) -> Result<(), Stop> {
        for plan in self.plans {
            let world = match origin {
                Origin::Setup(setup) => {
                    let make = || World::new_traced(game, setup.clone(), &plan.runtime);
                    run(plan, &self.silence, make)?
                        .map_err(|message| Finding::panic(Tick(0), plan, None, message))?
                        .map_err(&explain)?
                }
                Origin::State(world) => {
                    let source = &**world;
                    run(plan, &self.silence, || restore(source, plan))?
                        .map_err(|message| Finding::panic(world.tick(), plan, None, message))??
                }
            };
            self.worlds.push(world);
        }
        self.compare()
    }

    pub(super) fn reference(&self) -> &World {
        &self.worlds[0]
    }

    pub(super) fn worlds(&self) -> impl Iterator<Item = &World> {
        self.worlds.iter()
    }

    pub(super) fn step(&mut self, turn: &Turn) -> Result<(), Stop> {
        for (plan, world) in self.plans.iter().zip(&mut self.worlds) {
            let before = world.tick();
            let stepped = run(plan, &self.silence, || {
                if plan.way == Way::Restored {
                    *world = restore(world, plan)?;
                }
                turn.apply(world);
                Ok::<_, Box<Finding>>(())
            });
            stepped?.map_err(|message| {
                let stage = world.trace().and_then(Trace::panicked_in);
                let tick = stage.map_or(before, |_| turn.tick);
                Finding::panic(tick, plan, stage, message)
            })??;
        }
        self.compare()
    }

    fn compare(&self) -> Result<(), Stop> {
        let reference = self.reference();
        let others = self.plans.iter().zip(&self.worlds).skip(1);
        let mut parted = others.filter_map(|(plan, world)| {
            let (ours, theirs) = reference.trace().zip(world.trace())?;
            Some((plan, world, ours.compare(theirs, MOST_DIFFERENCES)?))
        });
        let Some((plan, world, blame)) = parted.next() else {
            return Ok(());
        };
        let also = Vec::from_iter(parted.map(|(plan, ..)| plan));
        Err(Finding::difference([reference, world], plan, &also, &blame).into())
    }
}

/// A game's tear-down may trip over a step that panicked, and must not hide that finding.
impl Drop for Twins<'_> {
    fn drop(&mut self) {
        for world in self.worlds.drain(..) {
            let _ = with_default(&self.silence, || catch(|| drop(world)));
        }
    }
}

/// What `work` gives on the twin's thread, or the message of its panic.
fn run<T: Send>(
    plan: &Plan,
    silence: &Dispatch,
    work: impl FnOnce() -> T + Send,
) -> Result<Result<T, String>, Failure> {
    if plan.way == Way::Reference {
        return Ok(catch(work));
    }
    let quietly = || with_default(silence, || catch(work));
    if plan.way != Way::Restored {
        return Ok(plan.runtime.install(quietly));
    }
    // A thread's own variables are lost with it, as they are for a client that joins late.
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("phalanx-restored".to_owned());
        let started = builder.stack_size(STACK_BYTES).spawn_scoped(scope, quietly);
        let worker = started.map_err(Failure::system("start a twin's thread"))?;
        Ok(worker.join().expect("its panics are caught"))
    })
}

fn restore(world: &World, plan: &Plan) -> Result<World, Box<Finding>> {
    let bytes = world.snapshot().encode();
    let mut restored = World::restore(world.game(), world.setup().clone(), &plan.runtime, &bytes)
        .map_err(|error| {
        let lost = world.diff_snapshot(&bytes, MOST_DIFFERENCES);
        Finding::restore(world.tick(), plan, &error, &lost.unwrap_or_default())
    })?;
    restored.start_tracing();
    Ok(restored)
}
