//! Spreads one system's work over the threads, without letting that show.
//!
//! The work is cut into chunks by the state alone. Each chunk has its own buffer, and the flush
//! reads the chunks in order. Provisional ids and runs of marches follow the cuts, so the constants
//! that place them are part of the rules.

use std::cell::Cell;
use std::ops::Range;

use super::{Buffer, Commands, Op};
use crate::entity::PartMut;
use crate::{Body, Context, Entity, State, Store, Tick, Timed};

/// The most chunks. It bounds the threads that one system can use.
pub(super) const CHUNKS: usize = 64;
/// The fewest indices in a chunk: a whole number of the stores' pages.
const SHORTEST: usize = 512;
/// The fewest items of a list in a chunk.
const FEWEST_ITEMS: usize = 16;

thread_local! {
    static IN_CHUNK: Cell<bool> = const { Cell::new(false) };
}

/// Marks this thread as working on a chunk, until it is dropped. Chunks run in no fixed order, so
/// they may not write through the context, even when there is only one thread.
pub(crate) struct InChunk {
    was: bool,
}

impl InChunk {
    pub fn enter() -> Self {
        let was = IN_CHUNK.replace(true);
        Self { was }
    }

    pub fn now() -> bool {
        IN_CHUNK.get()
    }
}

impl Drop for InChunk {
    fn drop(&mut self) {
        IN_CHUNK.set(self.was);
    }
}

/// The indices in a chunk, when all lie below a bound.
fn chunk_length(bound: usize) -> usize {
    bound.div_ceil(CHUNKS).max(1).next_multiple_of(SHORTEST)
}

impl Commands<'_> {
    /// Calls `work` for every component of a store, in parallel.
    ///
    /// The commands apply in the order of the entities, and `spawn` gives provisional ids there in any phase.
    /// `work` may read through the context, but writing through it panics: use [`emit`](Self::emit).
    ///
    /// ```
    /// use phalanx_sim::{Commands, Context, State, Tick};
    ///
    /// #[derive(Clone, State)]
    /// struct Fuse(Tick);
    ///
    /// fn burn(context: &Context<'_>, commands: &mut Commands<'_>) {
    ///     commands.for_each(&context.read::<Fuse>(), |commands, entity, fuse| {
    ///         if fuse.0 <= context.tick() {
    ///             commands.despawn(entity);
    ///         }
    ///     });
    /// }
    /// ```
    pub fn for_each<T: State>(
        &mut self,
        store: &Store<T>,
        work: impl Fn(&mut Commands<'_>, Entity, &T) + Sync,
    ) {
        let bound = store.bound();
        self.fork_ranges(bound, chunk_length(bound), |commands, indices| {
            store.range(indices).for_each(|(entity, value)| {
                commands.workers.check_halt();
                work(commands, entity, value);
            });
        });
    }

    /// Like [`for_each`](Self::for_each), for every body, active or not.
    pub fn for_each_body(
        &mut self,
        context: &Context<'_>,
        work: impl Fn(&mut Commands<'_>, &Body) + Sync,
    ) {
        let space = &context.core.space;
        let bound = context.core.alive.bound();
        self.fork_ranges(bound, chunk_length(bound), |commands, indices| {
            space.range(indices).for_each(|body| {
                commands.workers.check_halt();
                work(commands, body);
            });
        });
    }

    /// Like [`for_each`](Self::for_each), for the items of any list, such as this tick's events.
    pub fn for_each_of<T: Sync>(
        &mut self,
        items: &[T],
        work: impl Fn(&mut Commands<'_>, &T) + Sync,
    ) {
        let length = items.len().div_ceil(CHUNKS).max(FEWEST_ITEMS);
        self.fork_ranges(items.len(), length, |commands, indices| {
            for item in &items[indices.start..indices.end.min(items.len())] {
                commands.workers.check_halt();
                work(commands, item);
            }
        });
    }

    /// Like [`for_each`](Self::for_each), with each component to change. All of them are hashed
    /// again.
    pub fn for_each_mut<T: State>(
        &mut self,
        store: &mut Store<T>,
        work: impl Fn(&mut Commands<'_>, Entity, &mut T) + Sync,
    ) {
        self.for_each_where(store, |_, _| true, work);
    }

    /// Like [`for_each_mut`](Self::for_each_mut), for the components that pass a test, such as a
    /// deadline. The others cost only the test.
    pub fn for_each_where<T: State>(
        &mut self,
        store: &mut Store<T>,
        test: impl Fn(Entity, &T) -> bool + Sync,
        work: impl Fn(&mut Commands<'_>, Entity, &mut T) + Sync,
    ) {
        self.for_each_in_turn(store, Tick(0), 1, test, work);
    }

    /// Like [`for_each_where`](Self::for_each_where), for what needs a look only once in a `period` of
    /// ticks. Blocks of 256 entities take turns, and the others are not even read.
    pub fn for_each_in_turn<T: State>(
        &mut self,
        store: &mut Store<T>,
        now: Tick,
        period: u32,
        test: impl Fn(Entity, &T) -> bool + Sync,
        work: impl Fn(&mut Commands<'_>, Entity, &mut T) + Sync,
    ) {
        let period = period.max(1);
        let has_turn = |page: u32| page % period == now.0 % period;
        self.fork_parts(store, |commands, part| {
            part.each(has_turn, &test, |entity, value| {
                commands.workers.check_halt();
                work(commands, entity, value);
            });
        });
    }

    /// Like [`for_each_mut`](Self::for_each_mut), for the components that are [due](Timed) at a tick
    /// or before it. The others cost next to nothing, however many they are.
    ///
    /// ```
    /// use phalanx_sim::{Commands, Context, State, Tick, Timed};
    ///
    /// #[derive(Clone, State)]
    /// struct Tree {
    ///     rings: u32,
    ///     grows: Tick,
    /// }
    ///
    /// impl Timed for Tree {
    ///     fn due(&self) -> Tick {
    ///         self.grows
    ///     }
    /// }
    ///
    /// fn grow(context: &Context<'_>, commands: &mut Commands<'_>) {
    ///     let now = context.tick();
    ///     commands.for_each_due(&mut context.write::<Tree>(), now, |_, _, tree| {
    ///         tree.rings += 1;
    ///         tree.grows = now.after(900);
    ///     });
    /// }
    /// ```
    pub fn for_each_due<T: State + Timed>(
        &mut self,
        store: &mut Store<T>,
        now: Tick,
        work: impl Fn(&mut Commands<'_>, Entity, &mut T) + Sync,
    ) {
        self.fork_parts(store, |commands, part| {
            part.each_due(now, |entity, value| {
                commands.workers.check_halt();
                work(commands, entity, value);
            });
        });
    }

    fn fork_parts<T: State>(
        &mut self,
        store: &mut Store<T>,
        work_on: impl Fn(&mut Commands<'_>, &mut PartMut<'_, T>) + Sync,
    ) {
        let registry = self.registry;
        let workers = self.workers;
        let mut parts = store.parts_mut(CHUNKS);
        let mut parts: [_; CHUNKS] = std::array::from_fn(|_| parts.next());
        let count = parts.iter().flatten().count();
        let Some(chunks) = self.buffer.fork(registry, count) else {
            return parts
                .iter_mut()
                .flatten()
                .for_each(|part| work_on(self, part));
        };
        workers.zip(chunks, &mut parts[..count], |chunk, part| {
            let _in_chunk = InChunk::enter();
            let commands = &mut Commands::new(registry, chunk, None, workers);
            part.iter_mut().for_each(|part| work_on(commands, part));
            chunk.ops.push(Op::Join);
        });
    }

    fn fork_ranges(
        &mut self,
        bound: usize,
        length: usize,
        work: impl Fn(&mut Commands<'_>, Range<usize>) + Sync,
    ) {
        let registry = self.registry;
        let workers = self.workers;
        let Some(chunks) = self.buffer.fork(registry, bound.div_ceil(length)) else {
            return work(self, 0..bound);
        };
        workers.each(chunks, |number, chunk: &mut Buffer| {
            let _in_chunk = InChunk::enter();
            let commands = &mut Commands::new(registry, chunk, None, workers);
            work(commands, number * length..(number + 1) * length);
            chunk.ops.push(Op::Join);
        });
    }
}
