//! `ferrolect-stage-loops`: cuts a long vector loop body into several short loops over a strip.
//!
//! A transcendental function is one long chain of dependent instructions. A core overlaps
//! iterations only as far as its scheduler sees, a hundred instructions or two, and unrolling runs
//! out of registers first, so most of its pipes sit idle. Short loops that pass their values
//! through the L1 cache keep them full. The same instructions run, so no value changes.

use super::launch::stack_buffer;
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::target::Architecture;
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// On an `scf.for`: no iteration reads what another writes.
const INDEPENDENT: &str = "ferrolect.independent";

/// Lets this pass stage the loop whose body `builder` is in.
pub fn mark_independent<'a>(builder: &Builder<'a>, rewriter: &Rewriter<'a>) {
    rewriter.set_attribute(
        builder.block().parent().expect("a loop holds its body"),
        INDEPENDENT,
        builder.context().unit_attr(),
    );
}

/// A loop with fewer iterations gains nothing.
const MIN_ITERATIONS: i64 = 4;
const MAX_STAGE_STEPS: usize = 80;

// A model of an out-of-order core, in instructions and cycles.
const ISSUE_WIDTH: f64 = 3.3;
const STORE_COST: f64 = 1.0;
const LOAD_COST: f64 = 0.5;
const LOOP_COST: f64 = 1.0;

/// What differs between the cores that have each architecture.
struct Core {
    /// The instructions that it overlaps.
    window: f64,
    /// Registers of each passed value in a strip: enough to hide the start of a loop, and few enough
    /// for all of them to stay in the L1 cache and for memory to stay busy.
    strip_registers: usize,
}

impl Core {
    fn of(architecture: Architecture) -> Self {
        match architecture {
            Architecture::Avx512 => Self { window: 256.0, strip_registers: 24 },
            _ => Self { window: 100.0, strip_registers: 40 },
        }
    }
}

/// Stages the loops that the CPU generator has marked. It runs after `lower-intrinsics`.
#[derive(Clone, Default)]
pub struct StageLoops {
    /// Whose registers to count in.
    pub architecture: Architecture,
}

impl Pass for StageLoops {
    const NAME: &str = "ferrolect-stage-loops";
    const SUMMARY: &str =
        "Split vector loops with long dependence chains into short loops over strips";
    const DIALECTS: &[&str] = &["arith", "memref", "scf", "vector"];

    fn options(&mut self, options: &mut Options) {
        options.field("arch", Architecture::HELP, &mut self.architecture);
    }

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let loops = module.descendants().into_iter().filter(|op| {
            op.name() == "scf.for" && op.result_count() == 0 && op.attribute(INDEPENDENT).is_some()
        });
        for op in loops.collect::<Vec<_>>() {
            rewriter.remove_attribute(op, INDEPENDENT);
            let [start, end, step] =
                [0, 1, 2].map(|index| Index::from(op.operand(index)).as_static());
            let is_short = start
                .zip(end)
                .zip(step)
                .is_some_and(|((start, end), step)| end - start < MIN_ITERATIONS * step);
            let body = Body::of(op, self.architecture);
            let stages = body.choose_stages();
            if stages.len() > 1 && !is_short {
                body.rebuild(&stages, rewriter);
            }
        }
        Ok(())
    }
}

/// An op that runs in exactly one stage. All others are cheap, and repeated where they are needed.
struct Step<'a> {
    op: Op<'a>,
    /// The earlier steps whose results it needs.
    inputs: Vec<usize>,
    last_user: usize,
    /// Per register of its result.
    instructions: f64,
    latency: f64,
}

struct Body<'a> {
    op: Op<'a>,
    block: Block<'a>,
    steps: Vec<Step<'a>>,
    prefetches: Vec<Op<'a>>,
    /// The registers in its widest vector, whose instructions are interleaved.
    registers: usize,
    core: Core,
}

impl<'a> Body<'a> {
    fn of(op: Op<'a>, architecture: Architecture) -> Self {
        let block = op.body().expect("a loop has a body");
        let (mut steps, mut prefetches) = (Vec::<Step>::new(), Vec::new());
        let mut sources = FxHashMap::<Value, Vec<usize>>::default();
        for op in block.ops().into_iter().filter(|&op| Some(op) != block.terminator()) {
            let mut inputs: Vec<_> =
                uses(op).filter_map(|value| sources.get(&value)).flatten().copied().collect();
            inputs.sort_unstable();
            inputs.dedup();
            if op.name() == "memref.prefetch" && inputs.is_empty() {
                prefetches.push(op);
            } else if is_repeatable(op) {
                sources.insert(op.result(0), inputs);
            } else {
                let position = steps.len();
                inputs.iter().for_each(|&input| steps[input].last_user = position);
                sources.extend(op.results().into_iter().map(|result| (result, vec![position])));
                let (instructions, latency) = timing(op);
                steps.push(Step { op, inputs, last_user: position, instructions, latency });
            }
        }
        let bytes = |value: Value| {
            Some(
                lanes_of(value.ty())?
                    * value.ty().element().as_float().and(value.ty().element().bits())? as usize
                    / 8,
            )
        };
        let widest =
            steps.iter().flat_map(|step| step.op.results()).filter_map(bytes).max().unwrap_or(0);
        Self {
            op,
            block,
            steps,
            prefetches,
            core: Core::of(architecture),
            registers: widest.div_ceil(architecture.vector_bytes()).max(1),
        }
    }

    /// The ranges of steps that take the fewest cycles in all.
    fn choose_stages(&self) -> Vec<std::ops::Range<usize>> {
        // For each number of steps, their least cost and where their last stage starts.
        let mut best = vec![(f64::INFINITY, 0); self.steps.len() + 1];
        best[0].0 = 0.0;
        let can_pass = |step: &Step| matches!(step.op.results()[..], [result] if result.ty().is_vector() && result.ty().element().bits() >= Some(8));
        for start in 0..self.steps.len() {
            let (mut finish, mut loaded) = (FxHashMap::default(), FxHashSet::default());
            let (mut instructions, mut chain) = (LOOP_COST, 0.0f64);
            for (position, step) in self.steps.iter().enumerate().skip(start).take(MAX_STAGE_STEPS)
            {
                loaded.extend(step.inputs.iter().copied().filter(|&input| input < start));
                let ready = step
                    .inputs
                    .iter()
                    .filter_map(|input| finish.get(input).copied())
                    .fold(0.0, f64::max);
                finish.insert(position, ready + step.latency);
                (instructions, chain) =
                    (instructions + step.instructions, chain.max(ready + step.latency));
                let passed =
                    || self.steps[start..=position].iter().filter(|step| step.last_user > position);
                let total = instructions
                    + LOAD_COST * loaded.len() as f64
                    + STORE_COST * passed().count() as f64;
                let cycles = (total / ISSUE_WIDTH)
                    .max(chain * (total / self.core.window).min(1.0 / self.registers as f64));
                if passed().all(can_pass) && best[start].0 + cycles < best[position + 1].0 {
                    best[position + 1] = (best[start].0 + cycles, start);
                }
            }
        }
        let ends = std::iter::successors(Some(self.steps.len()), |&end| {
            Some(best[end].1).filter(|&start| start > 0)
        });
        let mut stages: Vec<_> = ends.map(|end| best[end].1..end).collect();
        stages.reverse();
        stages
    }

    fn rebuild(&self, stages: &[std::ops::Range<usize>], rewriter: &Rewriter<'a>) {
        let [start, end, step] = [0, 1, 2].map(|index| Index::from(self.op.operand(index)));
        let iterations = (self.core.strip_registers / self.registers).max(MIN_ITERATIONS as usize);
        let buffers = self.allocate(stages, iterations, rewriter);
        let builder = rewriter.before(self.op);
        let strip = builder.multiply(step, iterations as i64);
        builder.for_loop([start, end, strip], |builder, first| {
            let length = builder.min(builder.subtract(end, first), strip);
            for (number, stage) in stages.iter().enumerate() {
                builder.for_loop([Index::Static(0), length, step], |builder, offset| {
                    let index = builder.materialize(builder.add(first, offset));
                    let mut mapping: Mapping =
                        [(self.block.argument(0), index)].into_iter().collect();
                    let place =
                        |value: Value| match (lanes_of(value.ty()).unwrap_or(1) as i64, step) {
                            (lanes, Index::Static(step)) if lanes % step == 0 => {
                                builder.multiply(offset, lanes / step)
                            }
                            (lanes, _) => builder.multiply(builder.divide(offset, step), lanes),
                        };
                    // The middle stages touch no memory of their own, which leaves room for the hints.
                    let hints = self
                        .prefetches
                        .iter()
                        .enumerate()
                        .filter(|(hint, _)| (1 + hint % (stages.len() - 1)) == number);
                    for op in hints
                        .map(|(_, &op)| op)
                        .chain(self.steps[stage.clone()].iter().map(|step| step.op))
                    {
                        self.copy(op, builder, &mut mapping, &|value| {
                            Some(builder.load(
                                *buffers.get(&value)?,
                                place(value),
                                lanes_of(value.ty())?,
                            ))
                        });
                    }
                    // Only now, since a value may take over the buffer of one that this stage reads.
                    for value in self.steps[stage.clone()].iter().flat_map(|step| step.op.results())
                    {
                        buffers.get(&value).into_iter().for_each(|&buffer| {
                            builder.store(mapping[&value], buffer, place(value))
                        });
                    }
                });
            }
        });
        rewriter.erase(self.op);
    }

    /// A stack buffer for each value that outlives its stage, reused once the value is dead.
    fn allocate(
        &self,
        stages: &[std::ops::Range<usize>],
        iterations: usize,
        rewriter: &Rewriter<'a>,
    ) -> Mapping<'a> {
        let (mut buffers, mut pool) = (Mapping::default(), Vec::<(Type, Value, usize)>::new());
        for stage in stages {
            for step in self.steps[stage.clone()].iter().filter(|step| step.last_user >= stage.end)
            {
                let r#type = step.op.result(0).ty();
                let free = pool
                    .iter()
                    .position(|&(held, _, last_user)| held == r#type && last_user < stage.end)
                    .unwrap_or_else(|| {
                        let length = iterations * lanes_of(r#type).unwrap_or(1);
                        pool.push((
                            r#type,
                            stack_buffer(rewriter, self.block, r#type.element(), length),
                            0,
                        ));
                        pool.len() - 1
                    });
                pool[free].2 = step.last_user;
                buffers.insert(step.op.result(0), pool[free].1);
            }
        }
        buffers
    }

    /// Copies `op`, after reloading or repeating whatever it needs that this stage lacks.
    fn copy(
        &self,
        op: Op<'a>,
        builder: &Builder<'a>,
        mapping: &mut Mapping<'a>,
        reload: &dyn Fn(Value<'a>) -> Option<Value<'a>>,
    ) {
        for value in uses(op).filter(|value| value.block() == Some(self.block)) {
            if mapping.contains_key(&value) {
                continue;
            }
            match reload(value) {
                Some(reloaded) => _ = mapping.insert(value, reloaded),
                None => self.copy(
                    value.definer().expect("the loop's index is mapped"),
                    builder,
                    mapping,
                    reload,
                ),
            }
        }
        builder.copy(op, mapping);
    }
}

/// The operands of an op and of those inside it.
fn uses(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    [op].into_iter().chain(op.descendants()).flat_map(Op::operands)
}

/// Addresses, constants, loads and casts cost no more to repeat than to pass on. Masks have no
/// cheap form in memory.
fn is_repeatable(op: Op) -> bool {
    let [result] = op.results()[..] else { return false };
    let is_free = matches!(
        op.name(),
        "arith.constant"
            | "arith.bitcast"
            | "arith.negf"
            | "vector.bitcast"
            | "vector.broadcast"
            | "vector.load"
    );
    op.regions().is_empty()
        && (is_free || !result.ty().is_vector() || result.ty().element().bits() == Some(1))
}

/// Instructions and latency.
fn timing(op: Op) -> (f64, f64) {
    match op.name() {
        "math.fma" => (1.0, 4.0),
        "arith.addf" | "arith.subf" | "arith.mulf" | "arith.muli" | "arith.sitofp"
        | "arith.fptosi" | "math.floor" | "math.roundeven" => (1.0, 3.0),
        "arith.divf" | "math.sqrt" => (1.0, 12.0),
        // With the comparison, which is repeated rather than counted.
        "arith.select" => (1.5, 2.0),
        "scf.if" => (2.0, 0.0),
        _ => (1.0, 1.0),
    }
}
