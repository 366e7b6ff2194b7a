//! How a world is computed: threads, vector kernel and tuning. None of it changes a hash.

mod pool;

use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use crate::{Kernel, Supervisor, Tuning, supervisor};
use pool::Pool;

/// The most worker threads.
const THREADS: usize = 1024;

/// Threads, kernel and tuning. Clones share one pool of workers.
#[derive(Clone, Debug)]
pub struct Runtime {
    pool: Option<Arc<Pool>>,
    kernel: Kernel,
    pub(crate) tuning: Arc<Tuning>,
    clock: fn() -> Duration,
    supervisor: Option<Arc<dyn Supervisor>>,
    pub(crate) is_following: bool,
}

/// A runtime that this machine can't provide.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RuntimeError {
    /// The processor lacks the kernel's instructions.
    #[error("this processor or build has no {0} kernel; use `auto` or `portable`")]
    Kernel(Kernel),
    /// No threads, or too many.
    #[error("threads is {0}, but must be from 1 to {THREADS}")]
    Threads(usize),
    /// The operating system refused the threads.
    #[error("can't start the worker threads: {0}")]
    Pool(String),
}

impl Runtime {
    /// Starts so many worker threads. With one, the caller's thread does all the work.
    ///
    /// # Errors
    /// If the processor lacks the kernel, or the threads can't be had.
    pub fn new(threads: usize, kernel: Kernel, tuning: Tuning) -> Result<Self, RuntimeError> {
        let kernel = kernel.resolve().ok_or(RuntimeError::Kernel(kernel))?;
        let pool = match threads {
            1 => None,
            2..=THREADS => Some(Arc::new(Pool::start(threads)?)),
            _ => return Err(RuntimeError::Threads(threads)),
        };
        Ok(Self {
            pool,
            kernel,
            tuning: Arc::new(tuning),
            clock: Duration::default,
            supervisor: None,
            is_following: false,
        })
    }

    /// Has worlds time their phases, for [`World::diagnostics`](crate::World::diagnostics). `clock`
    /// gives the time since any fixed moment. No system can see it.
    #[must_use]
    pub fn with_clock(self, clock: fn() -> Duration) -> Self {
        Self { clock, ..self }
    }

    /// For worlds that play turns which a server or a recording has accepted already. Their scripts may
    /// take more work and memory, since what those take differs between builds.
    #[must_use]
    pub fn following(mut self) -> Self {
        self.is_following = true;
        self
    }

    /// Lets `supervisor` halt the worlds that have this runtime.
    #[must_use]
    pub fn with_supervisor(mut self, supervisor: Arc<dyn Supervisor>) -> Self {
        self.supervisor = Some(supervisor);
        self
    }

    /// Answers to the supervisor for work outside a world, which takes `more_bytes` of memory.
    /// It unwinds if the supervisor has halted the work.
    pub fn supervise(&self, more_bytes: u64) {
        if let Some(supervisor) = &self.supervisor {
            supervisor.claim(more_bytes);
            if supervisor.is_halted() {
                crate::supervisor::unwind();
            }
        }
    }

    /// The same kernel, tuning and clock, with workers of its own and no supervisor.
    ///
    /// # Errors
    /// If the threads can't be had.
    pub fn with_threads(&self, threads: usize) -> Result<Self, RuntimeError> {
        let tuning = Tuning::clone(&self.tuning);
        Ok(Self::new(threads, self.kernel, tuning)?.with_clock(self.clock))
    }

    pub(crate) fn now(&self) -> Duration {
        (self.clock)()
    }

    /// How many threads work on a tick.
    pub fn threads(&self) -> usize {
        self.pool
            .as_ref()
            .map_or(1, |pool| pool.current_num_threads())
    }

    /// The kernel in use; never [`Kernel::Auto`].
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// Runs `work` on one of the workers. A loop of steps inside it saves handing each step over.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Runs `work`, with the pool if a world of this many entities gains by it.
    pub(crate) fn enter<T: Send>(
        &self,
        entities: usize,
        work: impl FnOnce(Workers) -> T + Send,
    ) -> T {
        let workers = Workers {
            parallel: self.pool.is_some() && entities >= self.tuning.parallel_from as usize,
            kernel: self.kernel,
            supervisor: self.supervisor.as_ref(),
        };
        if workers.parallel {
            self.install(|| work(workers))
        } else {
            work(workers)
        }
    }
}

/// One thread and the best kernel.
impl Default for Runtime {
    fn default() -> Self {
        Self {
            pool: None,
            kernel: Kernel::best(),
            tuning: Arc::default(),
            clock: Duration::default,
            supervisor: None,
            is_following: false,
        }
    }
}

/// Whether the current call may spread its work over the pool, and who may halt it. Each piece of
/// work that it hands out begins with a [check](Self::check_halt).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workers<'a> {
    parallel: bool,
    pub kernel: Kernel,
    supervisor: Option<&'a Arc<dyn Supervisor>>,
}

impl Workers<'_> {
    #[cfg(test)]
    pub const ALONE: Self = Self {
        parallel: false,
        kernel: Kernel::Portable,
        supervisor: None,
    };

    /// Unwinds if the supervisor has halted the world. It belongs in each loop whose steps can
    /// cost as much as a look at every unit.
    #[inline]
    pub fn check_halt(self) {
        if self.supervisor.is_some_and(|it| it.is_halted()) {
            supervisor::unwind();
        }
    }

    /// Asks the supervisor for more memory. It belongs wherever one step can take far more than
    /// the units do.
    #[cold]
    pub fn claim(self, bytes: usize) {
        if let Some(supervisor) = self.supervisor {
            supervisor.claim(bytes as u64);
            self.check_halt();
        }
    }

    pub fn is_parallel(self) -> bool {
        self.parallel
    }

    /// Calls `work` with each item and its index.
    pub fn each<T: Send>(self, items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
        let work = |(index, item): (usize, &mut T)| {
            self.check_halt();
            work(index, item);
        };
        if self.parallel && items.len() > 1 {
            let items = items.par_iter_mut().with_max_len(1);
            items.enumerate().for_each(work);
        } else {
            items.iter_mut().enumerate().for_each(work);
        }
    }

    /// Calls `work` with each run of so many items.
    pub fn chunks<T: Send>(self, items: &mut [T], length: usize, work: impl Fn(&mut [T]) + Sync) {
        let work = |chunk: &mut [T]| {
            self.check_halt();
            work(chunk);
        };
        if self.parallel && items.len() > length {
            items.par_chunks_mut(length).with_max_len(1).for_each(work);
        } else {
            items.chunks_mut(length).for_each(work);
        }
    }

    /// Calls `work` with each number below a count. A worker mostly gets them in a row.
    pub fn range(self, count: usize, work: impl Fn(usize) + Sync + Send) {
        let work = |index: usize| {
            self.check_halt();
            work(index);
        };
        if self.parallel && count > 1 {
            (0..count).into_par_iter().with_max_len(1).for_each(work);
        } else {
            (0..count).for_each(work);
        }
    }

    /// Calls `work` with the items of two lists, pair by pair.
    pub fn zip<A: Send, B: Send>(
        self,
        a: &mut [A],
        b: &mut [B],
        work: impl Fn(&mut A, &mut B) + Sync,
    ) {
        let work = |(a, b): (&mut A, &mut B)| {
            self.check_halt();
            work(a, b);
        };
        if self.parallel && a.len() > 1 {
            a.par_iter_mut().zip(b).with_max_len(1).for_each(work);
        } else {
            a.iter_mut().zip(b).for_each(work);
        }
    }

    /// Sorts, but not stably, so equal items must be indistinguishable.
    pub fn sort<T: Ord + Send>(self, items: &mut [T]) {
        if self.parallel {
            items.par_sort_unstable()
        } else {
            items.sort_unstable()
        }
    }

    /// Which worker this is: below [`Runtime::threads`].
    pub fn index(self) -> usize {
        if self.parallel {
            rayon::current_thread_index().unwrap_or(0)
        } else {
            0
        }
    }
}
