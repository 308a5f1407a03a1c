//! `ferrolect bench`.

use crate::prepare::{CallOptions, views};
use anyhow::Result;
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
    /// Print one JSON object: compile_ms, median_us, min_us and runs
    #[arg(long)]
    json: bool,
}

pub fn bench(arguments: &Arguments) -> Result<()> {
    let mut prepared = arguments.call.prepare()?;
    let inputs = views(&prepared.inputs);
    let mut time_while = |continues: &dyn Fn(usize, Duration) -> bool| -> Result<Vec<f64>> {
        let (start, mut microseconds) = (Instant::now(), Vec::new());
        while continues(microseconds.len(), start.elapsed()) {
            let before = Instant::now();
            black_box(prepared.caller.call(black_box(&inputs))?);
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
    times.sort_by(f64::total_cmp);

    let (runs, compile_ms) = (times.len(), prepared.compile_time.as_secs_f64() * 1e3);
    let (median_us, min_us) = (f64::midpoint(times[(runs - 1) / 2], times[runs / 2]), times[0]);
    let report = if arguments.json {
        serde_json::json!({ "compile_ms": compile_ms, "median_us": median_us, "min_us": min_us, "runs": runs }).to_string()
    } else {
        format!(
            "compile  {compile_ms:.1} ms\nmedian   {median_us:.2} µs\nminimum  {min_us:.2} µs\nruns     {runs}"
        )
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}
