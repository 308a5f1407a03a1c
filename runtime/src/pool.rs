//! Threads that share a parallel loop with its caller.
//!
//! Each thread has a lane: a mailbox, and a cursor into its own contiguous share of the loop. The
//! caller offers the job to each mailbox and starts on the first share. A thread that finishes its
//! share goes on to the others'. When no units are left, the caller withdraws the offers that
//! nobody took, so a sleeping or descheduled worker never delays it.
//!
//! A cache line can take 200 ns from one core to another. So a lane holds all that its thread needs,
//! and in a brief job no thread looks at another's lane before it must.
#![expect(unsafe_code, reason = "lends a job on the caller's stack to other threads")]

use std::cell::UnsafeCell;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{hint, io};

use crate::abi::Kernel;

/// More than any machine has cores, and few enough that asking for them exhausts nothing.
const MAX_THREADS: usize = 4096;
/// Several times what kernels take. The default would follow `RUST_MIN_STACK`.
const STACK_BYTES: usize = 8 << 20;
/// A thread must get this many grains to be worth involving: one and a half.
const HALF_GRAINS_PER_THREAD: usize = 3;
/// Bounds the number of chunks per share. Threads finish within about one chunk of each other.
const SMALLEST_CHUNKS_PER_SHARE: usize = 32;
/// Shares of up to this many grains end too close together for one thread to help another.
const BRIEF_GRAINS: usize = 8;
/// How long an idle worker polls before it sleeps. Waking it from sleep takes tens of microseconds.
const POLLING_TIME: Duration = Duration::from_micros(200);
/// Polls between offers to give the core away, which matter when threads outnumber cores.
const POLLS_PER_YIELD: usize = 512;

// The states of a mailbox. Only the worker enters and leaves `WORKING`.
const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const WORKING: u8 = 2;
const STOPPED: u8 = 3;

/// Persistent worker threads for parallel loops.
///
/// Any number of threads may use one pool. While it serves one of them, the others run their
/// loops alone.
pub struct ThreadPool {
    /// The caller's lane, then one for each worker.
    lanes: Arc<[Lane]>,
    workers: Vec<JoinHandle<()>>,
    busy: AtomicBool,
}

/// Aligned to two cache lines, since processors fetch them in pairs.
#[derive(Default)]
#[repr(align(128))]
struct Lane {
    state: AtomicU8,
    job: UnsafeCell<Option<Job>>,
    /// `next..end` is what nobody has claimed of this lane's share.
    next: AtomicUsize,
    end: AtomicUsize,
    has_started: AtomicBool,
}

// SAFETY: the caller writes `job` only before an offer, and the worker reads it only while `WORKING`.
unsafe impl Sync for Lane {}
// SAFETY: whoever starts a job vouches for its arguments on any thread.
unsafe impl Send for Job {}

#[derive(Clone, Copy)]
struct Job {
    kernel: Kernel,
    arguments: *const u8,
    threads: usize,
    smallest_chunk: usize,
    is_brief: bool,
}

impl ThreadPool {
    /// A pool that runs loops on `threads` threads, the caller included.
    pub fn new(threads: NonZeroUsize) -> io::Result<Self> {
        if threads.get() > MAX_THREADS {
            return Err(io::Error::other(format!("{threads} is more than {MAX_THREADS}")));
        }
        let lanes = (0..threads.get()).map(|_| Lane::default()).collect();
        let mut pool = Self { lanes, workers: Vec::new(), busy: AtomicBool::new(false) };
        for index in 1..threads.get() {
            let lanes = Arc::clone(&pool.lanes);
            let builder = thread::Builder::new().name(format!("ferrolect-{index}"));
            pool.workers.push(builder.stack_size(STACK_BYTES).spawn(move || serve(&lanes, index))?);
        }
        // A thread allocates as it starts, which must not fall into a call.
        while !poll(|| pool.lanes[1..].iter().all(|lane| lane.has_started.load(Acquire))) {}
        Ok(pool)
    }

    /// The number of cores that this process may use.
    pub fn default_threads() -> NonZeroUsize {
        thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
    }

    /// Calls `kernel` on disjoint, non-empty ranges that cover `0..count`.
    ///
    /// # Safety
    ///
    /// `kernel` must be safe to call with `arguments` on such ranges, from several threads at once.
    pub(crate) unsafe fn run(&self, kernel: Kernel, arguments: *const u8, count: i64, grain: i64) {
        if count <= 0 {
            return;
        }
        let (units, grain) = (count as usize, grain.max(1) as usize);
        let worthwhile = 2 * units / grain.saturating_mul(HALF_GRAINS_PER_THREAD);
        let threads = worthwhile.min(self.lanes.len());
        if threads < 2 || self.busy.swap(true, Acquire) {
            // SAFETY: the whole loop is one such range.
            return unsafe { kernel(arguments, 0, count) };
        }

        let lanes = &self.lanes[..threads];
        let (share, remainder) = (units / threads, units % threads);
        // The caller starts about a quarter of a grain before the others.
        let head_start = |index: usize| grain / 4 * (threads - index) / threads * index.min(1);
        let boundary = |index: usize| index * share + index.min(remainder) + head_start(index);
        for (index, lane) in lanes.iter().enumerate() {
            lane.next.store(boundary(index), Relaxed);
            lane.end.store(boundary(index + 1), Relaxed);
        }

        let is_brief = share / BRIEF_GRAINS < grain;
        let smallest_chunk =
            if is_brief { units } else { grain.max(share / SMALLEST_CHUNKS_PER_SHARE) };
        let job = Job { kernel, arguments, threads, smallest_chunk, is_brief };
        for (lane, worker) in lanes[1..].iter().zip(&self.workers) {
            // SAFETY: `busy` is ours, and the last job ended with every lane idle.
            unsafe { *lane.job.get() = Some(job) };
            lane.state.store(OFFERED, Release);
            // Makes a system call only if the worker is asleep.
            worker.thread().unpark();
        }
        // SAFETY: the lanes hold this job's shares, and our caller vouches for the kernel.
        unsafe { job.work(lanes, 0) };
        for lane in lanes[1..].iter().filter(|lane| lane.withdraw_or_await()) {
            // SAFETY: as above.
            unsafe { job.finish(lane) };
        }
        self.busy.store(false, Release);
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        for (lane, worker) in self.lanes[1..].iter().zip(&self.workers) {
            lane.state.store(STOPPED, Release);
            worker.thread().unpark();
        }
        for worker in self.workers.drain(..) {
            worker.join().expect("workers run only code that cannot unwind");
        }
    }
}

impl Job {
    /// Runs the share of lane `own`, and unless the job is brief, whatever is left of the others.
    ///
    /// # Safety
    ///
    /// The lanes must hold this job's shares, and the contract of [`ThreadPool::run`] must hold.
    unsafe fn work(&self, lanes: &[Lane], own: usize) {
        let all = lanes[own..self.threads].iter().chain(&lanes[..own]);
        for lane in all.take(if self.is_brief { 1 } else { self.threads }) {
            // SAFETY: our caller vouches for it.
            unsafe { self.finish(lane) };
        }
    }

    /// Runs what is left of one share.
    ///
    /// # Safety
    ///
    /// As for [`Self::work`].
    unsafe fn finish(&self, lane: &Lane) {
        while let Some(chunk) = lane.claim(self.smallest_chunk) {
            // SAFETY: shares are disjoint, and `claim` hands out each unit once.
            unsafe { (self.kernel)(self.arguments, chunk.start as i64, chunk.end as i64) };
        }
    }
}

impl Lane {
    /// Takes half of what is left of the share, or all of it if half would be too little.
    fn claim(&self, smallest_chunk: usize) -> Option<Range<usize>> {
        let end = self.end.load(Relaxed);
        let chunk_end = |start: usize| match (end - start) / 2 {
            half if half >= smallest_chunk => start + half,
            _ => end,
        };
        let advance = |start| (start < end).then(|| chunk_end(start));
        let start = self.next.try_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..chunk_end(start))
    }

    /// Returns once the worker has finished with the job or can no longer start on it, and tells
    /// whether it never did.
    fn withdraw_or_await(&self) -> bool {
        let withdrawal = self.state.compare_exchange(OFFERED, IDLE, Acquire, Acquire);
        if withdrawal == Err(WORKING) {
            while !poll(|| self.state.load(Acquire) == IDLE) {}
        }
        withdrawal.is_ok()
    }

    fn await_mail(&self) {
        loop {
            let start = Instant::now();
            while start.elapsed() < POLLING_TIME {
                if poll(|| self.state.load(Relaxed) != IDLE) {
                    return;
                }
            }
            // The offer that ends this sleep is often withdrawn by the time the thread runs.
            // Polling afresh lets it catch the next one.
            thread::park();
        }
    }
}

/// Spins briefly until `ready`; failing that, yields the core and returns false.
fn poll(ready: impl Fn() -> bool) -> bool {
    for _ in 0..POLLS_PER_YIELD {
        if ready() {
            return true;
        }
        hint::spin_loop();
    }
    thread::yield_now();
    false
}

fn serve(lanes: &[Lane], own: usize) {
    let lane = &lanes[own];
    lane.has_started.store(true, Release);
    loop {
        match lane.state.compare_exchange(OFFERED, WORKING, Acquire, Relaxed) {
            Ok(_) => {
                // SAFETY: `run` published the job and its shares before the offer, and does not
                // return while this lane is `WORKING`.
                unsafe { (*lane.job.get()).expect("an offer has a job").work(lanes, own) };
                lane.state.store(IDLE, Release);
            }
            Err(STOPPED) => return,
            Err(_) => {}
        }
        lane.await_mail();
    }
}
