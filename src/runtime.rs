//! Threads, cancellation and progress: the only user of rayon.
//!
//! The calling thread works beside the helpers, so a small job never waits for a hand-over, and
//! it is the one that calls the watcher, because Python sees signals on that thread alone.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, memory};

const MAX_THREADS: usize = 512;
const WATCH_EVERY_MS: u64 = 25;

/// Is told the finished share of a job, and returns whether to go on.
pub type Watcher<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// How one call is carried out. No result depends on the thread count.
pub struct Runtime<'a> {
    threads: usize,
    level: Level,
    watcher: Option<Watcher<'a>>,
    caller: ThreadId,
    started: Instant,
    watched_at_ms: AtomicU64,
    cancelled: AtomicBool,
    fanned_out: AtomicBool,
    steps_done: AtomicU64,
    steps_expected: AtomicU64,
}

impl Default for Runtime<'_> {
    /// Every core, at the best SIMD level of this machine.
    fn default() -> Self {
        Self::new(thread::available_parallelism().map_or(1, usize::from))
    }
}

impl<'a> Runtime<'a> {
    /// A runtime that uses `threads` threads, the calling one included.
    pub fn new(threads: usize) -> Self {
        Self {
            threads: threads.clamp(1, MAX_THREADS),
            level: Level::new(),
            watcher: None,
            caller: thread::current().id(),
            started: Instant::now(),
            watched_at_ms: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            fanned_out: AtomicBool::new(false),
            steps_done: AtomicU64::new(0),
            steps_expected: AtomicU64::new(0),
        }
    }

    /// Uses one of [`simd_levels`](crate::simd_levels) instead of the best.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Calls `watcher` every 25 ms, on the thread that made the runtime.
    pub fn with_watcher(self, watcher: Watcher<'a>) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    pub(crate) fn level(&self) -> Level {
        self.level
    }

    /// Starts a stage of `steps` steps for the progress figure.
    pub(crate) fn expect(&self, steps: usize) {
        self.steps_done.store(0, Relaxed);
        self.steps_expected.store(steps as u64, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) {
        self.steps_done.fetch_add(steps as u64, Relaxed);
    }

    /// Fails once the job is cancelled. Long loops call this every few milliseconds.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(watcher) = self.watcher
            && !self.cancelled.load(Relaxed)
            && thread::current().id() == self.caller
        {
            let now = self.started.elapsed().as_millis() as u64;
            if now >= self.watched_at_ms.load(Relaxed) + WATCH_EVERY_MS {
                self.watched_at_ms.store(now, Relaxed);
                let expected = self.steps_expected.load(Relaxed).max(1);
                let share = self.steps_done.load(Relaxed) as f64 / expected as f64;
                if !watcher(share.min(1.0)) {
                    self.cancelled.store(true, Relaxed);
                }
            }
        }
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    /// Runs `work` on every task and returns the results in task order.
    ///
    /// A `map` inside a parallel `map` stays on its own thread.
    pub(crate) fn map<I, T>(
        &self,
        tasks: I,
        work: impl Fn(I::Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
        T: Send,
    {
        let tasks = tasks.into_iter();
        let count = tasks.len();
        let mut results = memory::collect((0..count).map(|_| None))?;
        let queue = Mutex::new(tasks.zip(&mut results));
        self.repeat(count, &|| {
            let Some((task, result)) = lock(&queue).next() else { return Ok(false) };
            *result = Some(work(task)?);
            Ok(true)
        })?;
        drop(queue);
        memory::collect(results.into_iter().map_while(|result| result))
    }

    /// Has the threads call `step` until it says that none of the `tasks` is left. It is not
    /// generic, so it is compiled once.
    fn repeat(&self, tasks: usize, step: &(dyn Fn() -> Result<bool> + Sync)) -> Result<()> {
        let drain = || {
            while self.check().and_then(|()| step())? {}
            Ok(())
        };
        let helpers = self.threads.min(tasks).saturating_sub(1);
        if helpers == 0 || self.fanned_out.swap(true, Relaxed) {
            return drain();
        }
        let failure = Mutex::new(None);
        self.fan_out(helpers, &|| {
            if let Err(error) = drain() {
                lock(&failure).get_or_insert(error);
                self.cancelled.store(true, Relaxed);
            }
        });
        self.fanned_out.store(false, Relaxed);
        if let Some(error) = lock(&failure).take() {
            // The flag only stopped the other threads: the runtime can be used again.
            self.cancelled.store(matches!(error, Error::Cancelled), Relaxed);
            return Err(error);
        }
        self.check()
    }

    /// Like [`Self::map`], for work with no result.
    pub(crate) fn for_each<I>(
        &self,
        tasks: I,
        work: impl Fn(I::Item) -> Result<()> + Sync,
    ) -> Result<()>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
    {
        self.map(tasks, work).map(drop)
    }

    fn fan_out(&self, helpers: usize, drain: &(dyn Fn() + Sync)) {
        // Without threads to be had, the caller does all the work.
        let Some(pool) = pool_of_this_thread(self.threads - 1) else {
            return drain();
        };
        let running = Arc::new(());
        pool.in_place_scope(|scope| {
            for _ in 0..helpers {
                let token = Arc::clone(&running);
                scope.spawn(move |_| {
                    drain();
                    drop(token);
                });
            }
            drain();
            let idle_since = Instant::now();
            while Arc::strong_count(&running) > 1 && self.check().is_ok() {
                if idle_since.elapsed() < Duration::from_millis(1) {
                    thread::yield_now();
                } else {
                    thread::sleep(Duration::from_micros(200));
                }
            }
        });
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pool and the process whose threads it owns.
struct OwnedPool {
    process: u32,
    pool: Arc<ThreadPool>,
}

impl Drop for OwnedPool {
    fn drop(&mut self) {
        // A forked child has none of the pool's threads, and shutting them down could hang.
        if self.process != std::process::id() {
            std::mem::forget(Arc::clone(&self.pool));
        }
    }
}

/// One pool per calling thread: no lock can be held across a `fork`, and no caller queues
/// behind another's job.
fn pool_of_this_thread(size: usize) -> Option<Arc<ThreadPool>> {
    thread_local!(static POOL: RefCell<Option<OwnedPool>> = const { RefCell::new(None) });
    POOL.with_borrow_mut(|slot| {
        let process = std::process::id();
        let fits = |owned: &OwnedPool| {
            owned.process == process && owned.pool.current_num_threads() == size
        };
        if !slot.as_ref().is_some_and(fits) {
            let pool = Arc::new(ThreadPoolBuilder::new().num_threads(size).build().ok()?);
            *slot = Some(OwnedPool { process, pool });
        }
        slot.as_ref().map(|owned| Arc::clone(&owned.pool))
    })
}

/// `0..len` in consecutive ranges of at most `size`.
pub(crate) fn chunks(
    len: usize,
    size: usize,
) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + Send {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}
