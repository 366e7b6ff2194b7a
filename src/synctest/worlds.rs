//! The twins' worlds: makes them, steps each on the thread that it belongs on, and compares them.
//!
//! They step one after the other, so a static that they share gives the same finding on every run.

use std::sync::Arc;
use std::thread;

use phalanx_protocol::Turn;
use phalanx_replay::{Differences, catch};
use phalanx_sim::setup::Setup;
use phalanx_sim::trace::Trace;
use phalanx_sim::{Game, Tick, World};
use tracing::Dispatch;
use tracing::dispatcher::with_default;
use tracing::subscriber::NoSubscriber;

use super::finding::SIDES;
use super::twin::{Twin, Variation};
use super::{FindingKind, Stop, SynctestError};

/// The stack of the restored twin's thread: as much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct TwinWorlds<'a> {
    twins: &'a [Twin],
    /// Each twin's world, by the twin's index.
    worlds: Vec<World>,
    /// Swallows the logs of all but the reference, since they would only repeat the reference's.
    silence: Dispatch,
}

impl<'a> TwinWorlds<'a> {
    /// Restores each twin's world from `origin`, or else makes it from the setup, and compares them.
    pub(super) fn start(
        twins: &'a [Twin],
        game: &Game,
        setup: &Arc<Setup>,
        origin: Option<World>,
    ) -> Result<Self, Stop> {
        let mut started = Self {
            twins,
            worlds: Vec::new(),
            silence: Dispatch::new(NoSubscriber::default()),
        };
        let tick = origin.as_ref().map_or(Tick(0), World::tick);
        for twin in twins {
            let make = || match &origin {
                Some(origin) => restore(origin, twin),
                None => Ok(World::new_traced(game, setup.clone(), &twin.runtime)?),
            };
            let world = run(twin, &started.silence, make)?
                .map_err(|message| Stop::panic(tick, twin, None, message))??;
            started.worlds.push(world);
        }
        started.compare()?;
        Ok(started)
    }

    pub(super) fn reference(&self) -> &World {
        &self.worlds[0]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &World> {
        self.worlds.iter()
    }

    /// Steps every world by `turn`, and compares them.
    pub(super) fn step(&mut self, turn: &Turn) -> Result<(), Stop> {
        for (twin, world) in self.twins.iter().zip(&mut self.worlds) {
            let before = world.tick();
            let stepped = run(twin, &self.silence, || {
                if twin.variation == Variation::Restored {
                    *world = restore(world, twin)?;
                }
                turn.apply(world);
                Ok::<_, Stop>(())
            })?;
            stepped.map_err(|message| {
                let stage = world.trace().and_then(Trace::panicked_in);
                let tick = stage.as_ref().map_or(before, |_| turn.tick);
                Stop::panic(tick, twin, stage, message)
            })??;
        }
        self.compare()
    }

    fn compare(&self) -> Result<(), Stop> {
        let reference = self.reference();
        let others = self.twins.iter().zip(&self.worlds).skip(1);
        let mut diverged = others.filter_map(|(twin, world)| {
            let blame = reference
                .trace()?
                .compare(world.trace()?, Differences::LIMIT)?;
            Some((twin, world, blame))
        });
        let Some((twin, world, blame)) = diverged.next() else {
            return Ok(());
        };
        let kind = FindingKind::Difference {
            effect: blame.effect,
            consequences: Differences::new(reference.diff(world, Differences::LIMIT), SIDES),
            other_twins: diverged.map(|(twin, ..)| twin.name.clone()).collect(),
        };
        let tick = world.tick();
        let stage = Some(blame.stage);
        Err(Stop::found(tick, twin, stage, blame.differences, kind))
    }
}

/// A game's tear-down may trip over a step that panicked, and must not hide that finding.
impl Drop for TwinWorlds<'_> {
    fn drop(&mut self) {
        for world in self.worlds.drain(..) {
            let _ = with_default(&self.silence, || catch(|| drop(world)));
        }
    }
}

/// Runs `work` on the twin's thread, and gives its result or the message of its panic.
fn run<T: Send>(
    twin: &Twin,
    silence: &Dispatch,
    work: impl FnOnce() -> T + Send,
) -> Result<Result<T, String>, SynctestError> {
    if twin.variation == Variation::Reference {
        return Ok(catch(work));
    }
    let quietly = || with_default(silence, || catch(work));
    if twin.variation != Variation::Restored {
        return Ok(twin.runtime.install(quietly));
    }
    // A thread's own variables are lost with it, as they are for a client that joins late.
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .name("phalanx-restored".to_owned())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, quietly)
            .map_err(SynctestError::Thread)?;
        Ok(worker.join().expect("its panics are caught"))
    })
}

fn restore(world: &World, twin: &Twin) -> Result<World, Stop> {
    let bytes = world.snapshot().encode();
    let restored = World::restore(world.game(), world.setup().clone(), &twin.runtime, &bytes);
    let mut restored = restored.map_err(|error| {
        let lost = world.diff_snapshot(&bytes, Differences::LIMIT);
        let kind = FindingKind::Restore(error);
        Stop::found(world.tick(), twin, None, lost.unwrap_or_default(), kind)
    })?;
    restored.start_tracing();
    Ok(restored)
}
