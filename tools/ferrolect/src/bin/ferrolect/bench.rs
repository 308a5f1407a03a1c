//! `ferrolect bench`.

use crate::prepare::{CallOptions, views};
use crate::profile;
use anyhow::Result;
use ferrolect::{Device, Peaks, ThreadPool};
use ferrolect_runtime::cuda::Stopwatch;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// Long enough for the first call's page faults, and for the threads to settle on their cores.
const WARM_UP: Duration = Duration::from_millis(30);
const DEFAULT_DURATION: Duration = Duration::from_millis(500);
const MIN_DEFAULT_RUNS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    call: CallOptions,
    /// The number of timed calls [default: as many as take half a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Print one JSON object: compile_ms, median_us, min_us and runs; on a GPU also
    /// kernel_us and copy_us
    #[arg(long)]
    json: bool,
    /// Also list each kernel launch, with its source ops, its time and its share of the machine's
    /// bandwidth and FMA peak
    #[arg(long)]
    profile: bool,
}

pub fn bench(mut arguments: Arguments) -> Result<()> {
    arguments.call.profile = arguments.profile;
    let mut prepared = arguments.call.prepare()?;
    let inputs = views(&prepared.inputs);
    let mut time_while = |continues: &dyn Fn(usize, Duration) -> bool| -> Result<Vec<f64>> {
        let (start, mut microseconds) = (Instant::now(), Vec::new());
        while continues(microseconds.len(), start.elapsed()) {
            let before = Instant::now();
            drop(black_box(prepared.session.call(black_box(&inputs))?));
            microseconds.push(before.elapsed().as_secs_f64() * 1e6);
        }
        Ok(microseconds)
    };
    time_while(&|runs, elapsed| runs < 2 || elapsed < WARM_UP)?;
    let mut times = time_while(&|runs, elapsed| {
        arguments.runs.map_or(runs < MIN_DEFAULT_RUNS || elapsed < DEFAULT_DURATION, |asked| {
            runs < asked as usize
        })
    })?;
    let (runs, compile_ms) = (times.len(), prepared.compile_time.as_secs_f64() * 1e3);
    let (median_us, min_us) = (median(&mut times), times[0]);
    let mut json = serde_json::json!({
        "compile_ms": compile_ms, "median_us": median_us, "min_us": min_us, "runs": runs
    });
    let mut text = format!("compile  {compile_ms:.1} ms\nmedian   {median_us:.2} µs\n");
    text += &format!("minimum  {min_us:.2} µs\nruns     {runs}");

    if let Some(profiler) = &prepared.profiler {
        let profile = profiler.measure(&mut prepared.session, &inputs, runs)?;
        drop(prepared.session);
        let peaks =
            Peaks::measure(arguments.call.threads.unwrap_or_else(ThreadPool::default_threads));
        json["profile"] = profile::json(&profile, &peaks);
        text += &profile::tables(&profile, &peaks);
    } else if prepared.session.device() == Device::Cuda {
        let mut stopwatch = Stopwatch::new()?;
        let timings = (0..=runs).map(|_| stopwatch.time(&mut prepared.session, &inputs));
        // The first allocates the stopwatch's own buffers.
        let (mut kernels, mut copies): (Vec<_>, Vec<_>) = (timings
            .collect::<Result<Vec<_>, _>>()?[1..]
            .iter())
        .map(|timing| (timing.kernels.as_secs_f64() * 1e6, timing.copies.as_secs_f64() * 1e6))
        .unzip();
        let (kernel_us, copy_us) = (median(&mut kernels), median(&mut copies));
        (json["kernel_us"], json["copy_us"]) = (kernel_us.into(), copy_us.into());
        text += &format!("\nkernels  {kernel_us:.2} µs\ncopies   {copy_us:.2} µs");
    }
    Ok(writeln!(io::stdout(), "{}", if arguments.json { json.to_string() } else { text })?)
}

/// Sorts `times` too.
fn median(times: &mut [f64]) -> f64 {
    times.sort_by(f64::total_cmp);
    f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2])
}
