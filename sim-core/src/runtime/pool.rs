//! Worker threads that have ended once their pool is dropped, so that a game engine can unload the library.

use std::ops::Deref;
use std::thread::{self, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::RuntimeError;

#[derive(Debug)]
pub(super) struct Pool {
    /// It is dropped first, which tells the threads to end.
    pool: ThreadPool,
    _threads: Threads,
}

#[derive(Debug, Default)]
struct Threads(Vec<JoinHandle<()>>);

impl Pool {
    pub fn start(count: usize) -> Result<Self, RuntimeError> {
        let mut threads = Threads::default();
        let builder = ThreadPoolBuilder::new().num_threads(count);
        let builder = builder.spawn_handler(|worker| {
            let name = format!("phalanx-sim-{}", worker.index());
            let thread = thread::Builder::new().name(name).spawn(|| worker.run())?;
            threads.0.push(thread);
            Ok(())
        });
        let pool = builder.build();
        Ok(Self {
            pool: pool.map_err(|error| RuntimeError::Pool(error.to_string()))?,
            _threads: threads,
        })
    }
}

impl Deref for Pool {
    type Target = ThreadPool;

    fn deref(&self) -> &ThreadPool {
        &self.pool
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        let own = thread::current().id();
        // A worker that drops the pool is still at work, and the others may be waiting for it.
        if self.0.iter().all(|it| it.thread().id() != own) {
            self.0.drain(..).for_each(|it| _ = it.join());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::sync::Arc;

    use super::*;

    #[test]
    fn the_threads_have_ended_when_their_pool_is_dropped() {
        thread_local!(static HELD: RefCell<Option<Arc<()>>> = const { RefCell::new(None) });
        let token = Arc::new(());
        let pool = Pool::start(3).unwrap();
        pool.broadcast(|_| HELD.set(Some(token.clone())));
        assert_eq!(Arc::strong_count(&token), 4);
        drop(pool);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}
