//! Measures what this machine can do at best, with code that owes nothing to the compiler's.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

/// From what fits every L1 cache to what fits no cache, as powers of two.
const FOOTPRINTS: std::ops::RangeInclusive<u32> = 14..=28;
const TRIAL: Duration = Duration::from_millis(1);
const TRIALS: usize = 5;

/// The best rates that some threads reach together.
#[derive(Clone, Debug)]
pub struct Peaks {
    /// Fused multiply-adds of `f32`, each counted as two operations.
    pub gflops: f64,
    /// By the number of bytes that are touched over and over, ascending: the GB/s of copying or of
    /// reading them, whichever is faster.
    pub bandwidths: Vec<(u64, f64)>,
}

impl Peaks {
    /// Takes about half a second.
    pub fn measure(threads: NonZeroUsize) -> Self {
        let threads = threads.min(crate::ThreadPool::default_threads()).get();
        let barrier = Barrier::new(threads);
        let own: Vec<_> = thread::scope(|scope| {
            let measure = || Self::of_one_thread(threads, &barrier);
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(measure)).collect();
            workers.into_iter().map(|worker| worker.join().expect("it cannot panic")).collect()
        });
        let together = |index: usize| own.iter().map(|own| own.bandwidths[index].1).sum();
        // What is reached on more bytes can be reached on fewer, whatever a short loop measured.
        let bandwidths = FOOTPRINTS.enumerate().map(|(index, power)| {
            (1 << power, (index..FOOTPRINTS.count()).map(together).fold(0.0, f64::max))
        });
        Self { gflops: own.iter().map(|own| own.gflops).sum(), bandwidths: bandwidths.collect() }
    }

    /// The GB/s of the largest footprint that is at most `bytes`, or else of the smallest.
    pub fn bandwidth(&self, bytes: u64) -> f64 {
        let within = self.bandwidths.iter().rfind(|(footprint, _)| *footprint <= bytes);
        within.or(self.bandwidths.first()).map_or(f64::NAN, |(_, rate)| *rate)
    }

    fn of_one_thread(threads: usize, barrier: &Barrier) -> Self {
        let mut memory = vec![1u64; (1 << FOOTPRINTS.end()) / size_of::<u64>() / threads];
        let bandwidths = FOOTPRINTS.map(|power| {
            let words = &mut memory[..(1 << power) / size_of::<u64>() / threads];
            let bytes = size_of_val(words);
            let reading = best_rate(barrier, || widest(|_| read(black_box(words))));
            let (source, target) = words.split_at_mut(words.len() / 2);
            let copying = best_rate(barrier, || {
                black_box(&mut target[..source.len()]).copy_from_slice(source);
                bytes
            });
            (1 << power, reading.max(copying))
        });
        let bandwidths = bandwidths.collect();
        Self { gflops: best_rate(barrier, || widest(multiply_add)), bandwidths }
    }
}

/// Billions a second of whatever `work` returns the number of, in the best of a few trials.
fn best_rate(barrier: &Barrier, mut work: impl FnMut() -> usize) -> f64 {
    let trial = |_| {
        barrier.wait();
        let (start, mut done) = (Instant::now(), 0);
        while start.elapsed() < TRIAL {
            // Many calls for each look at the clock, once they have shown themselves short.
            let batch = done + done / 4 + 1;
            while done < batch {
                done += work();
            }
        }
        done as f64 / start.elapsed().as_nanos() as f64
    };
    (0..TRIALS).map(trial).fold(0.0, f64::max)
}

#[inline(always)]
fn read(words: &[u64]) -> usize {
    black_box(words.iter().fold(0, |all, word| all ^ word));
    size_of_val(words)
}

#[inline(always)]
fn multiply_add(register_bytes: usize) -> usize {
    /// Enough independent registers to hide the latency, and few enough to stay in registers.
    #[inline(always)]
    fn chains<const LANES: usize>() -> usize {
        const STEPS: usize = 1024;
        let (mut sums, half) = (black_box([1.0f32; LANES]), black_box(0.5));
        for _ in 0..STEPS {
            sums.iter_mut().for_each(|sum| *sum = sum.mul_add(half, half));
        }
        black_box(sums);
        2 * STEPS * LANES
    }
    if register_bytes == 64 { chains::<192>() } else { chains::<96>() }
}

/// Runs `work`, compiled for the widest registers that the CPU has, whose size it is given.
#[allow(unsafe_code, reason = "calls code for CPU features after detecting them")]
#[inline(always)]
fn widest(work: impl FnOnce(usize) -> usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn with_avx512(work: impl FnOnce(usize) -> usize) -> usize {
            work(64)
        }
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(work: impl FnOnce(usize) -> usize) -> usize {
            work(32)
        }
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the CPU has the feature.
            return unsafe { with_avx512(work) };
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the CPU has both features.
            return unsafe { with_avx2(work) };
        }
    }
    work(16)
}
