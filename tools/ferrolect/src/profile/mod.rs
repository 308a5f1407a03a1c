//! Measures where a model's time goes.

mod peaks;

pub use peaks::Peaks;

use crate::{Cpu, Error, Model};
use ferrolect_framework::prelude::Op;
use ferrolect_passes::instrument::{self, BEGAN, BYTES, Counters, PROFILED, RUNS, Site, TICKS};
use ferrolect_runtime::{ElementType, Function, Parameter, Session, TensorType, TensorView};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// The processor's counter is held against the clock for at least this long.
const CALIBRATION: Duration = Duration::from_millis(10);
/// Bounds the memory that the samples of a very short call take.
const MOST_SAMPLES: usize = 10_000;

/// A function that times its own launches, and what is known about those.
pub struct Profiler {
    function: Function,
    sites: Vec<Site>,
}

/// Medians over several calls.
#[derive(Clone, Debug)]
pub struct Profile {
    /// What ran, in the program's order.
    pub launches: Vec<Launch>,
    /// The whole of the compiled code.
    pub microseconds: f64,
}

/// One launch. If it lies in a loop, its figures are those of all its runs in a call.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The kernel, which equal launches share; or an op that runs as plain loops.
    pub kernel: String,
    /// The source ops that were fused into it.
    pub ops: Vec<String>,
    /// Its time.
    pub microseconds: f64,
    /// The size of the tensors that it reads and writes, each counted whole.
    pub bytes: u64,
    /// Twice the multiply-adds of a product or a convolution of static shape, and otherwise 0.
    pub flops: u64,
}

impl Model<'_> {
    /// Like [`Self::compile`], but the code also times each of its launches.
    pub fn compile_profiled(mut self, cpu: &Cpu) -> Result<Profiler, Error> {
        cpu.check_runs_here()?;
        let names = op_names(Op::from(&self.module));
        self.edit(|entry, rewriter| {
            rewriter.set_attribute(entry, PROFILED, entry.context().unit_attr())
        })?;
        let mut signature = self.lower(&cpu.into())?;
        let mut sites = instrument::sites(Op::from(&self.module));
        for origin in sites.iter_mut().flat_map(|site| &mut site.origins) {
            if let Some(name) = names.get(origin) {
                *origin = format!("{name}:{origin}");
            }
        }
        let length = (sites.len() + 1) * Counters::default().len();
        let tensor_type = TensorType::with_shape(ElementType::I64, &[length]);
        signature.results.push(Parameter { name: None, tensor_type });
        Ok(Profiler { function: self.load(cpu, signature)?, sites })
    }
}

/// The name of the op at each line and column.
fn op_names(module: Op) -> HashMap<String, String> {
    let unnamed = module.descendants().into_iter().filter(|op| op.location().name().is_none());
    unnamed.filter_map(|op| Some((instrument::label(op.location())?, op.name().into()))).collect()
}

impl Profiler {
    /// The model's function, with its counters as a last result.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Makes about `runs` calls of `session`, which must be one of [`Self::function`].
    pub fn measure(
        &self,
        session: &mut Session,
        inputs: &[TensorView],
        runs: usize,
    ) -> Result<Profile, Error> {
        let rows = self.sites.len() + 1;
        let mut sample = || -> Result<(Instant, Vec<Counters>), Error> {
            let began = Instant::now();
            let words = session.call(inputs)?.last().and_then(|last| last.as_slice::<i64>());
            let counters = words.map(|words| words.as_chunks().0).filter(|all| all.len() == rows);
            let mismatch = || Error::Request("the session is not the profiler's".into());
            Ok((began, counters.ok_or_else(mismatch)?.to_vec()))
        };
        let (start, first) = sample()?;
        let (mut samples, mut latest) = (Vec::new(), (start, first.clone()));
        while samples.len() < runs.clamp(1, MOST_SAMPLES) || latest.0 - start < CALIBRATION {
            latest = sample()?;
            samples.push(latest.1.clone());
        }
        let ticks = latest.1[rows - 1][BEGAN] - first[rows - 1][BEGAN];
        let tick_us = (latest.0 - start).as_secs_f64() * 1e6 / ticks as f64;

        let mut median = |row: usize| {
            let middle = samples.len() / 2;
            samples.select_nth_unstable_by_key(middle, |sample| sample[row][TICKS]).1[row]
        };
        let launches = self.sites.iter().enumerate().filter_map(|(row, site)| {
            let counters = median(row);
            (counters[RUNS] > 0).then(|| Launch {
                kernel: site.kernel.clone(),
                ops: site.origins.clone(),
                microseconds: counters[TICKS] as f64 * tick_us,
                bytes: counters[BYTES] as u64,
                flops: 2 * (site.multiply_adds * counters[RUNS]) as u64,
            })
        });
        let launches = launches.collect();
        Ok(Profile { launches, microseconds: median(rows - 1)[TICKS] as f64 * tick_us })
    }
}
