//! `ferrolect-instrument`: makes a function time its own launches.
//!
//! The figures come back as one more result, so the runtime and its interface know nothing of them.

use crate::buffers::RESULT;
use crate::emit::{Emit, Index, IndexOps, functions, signature, update_signature};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;

/// On a function: it is to be instrumented.
pub const PROFILED: &str = "ferrolect.profiled";
/// On a call of a kernel: how many multiply-adds it does.
pub(crate) const MULTIPLY_ADDS: &str = "ferrolect.multiply_adds";
/// On the module, afterwards: for each [`Site`], its kernel, its multiply-adds and its origins.
const SITES: &str = "ferrolect.sites";

/// One row of the added result, which has a row for each [`Site`] and a last one for the whole call.
pub type Counters = [i64; 4];
/// The processor's counter when the launch last began.
pub const BEGAN: usize = 0;
/// The counter's ticks in all the times that it ran.
pub const TICKS: usize = 1;
/// How often it ran.
pub const RUNS: usize = 2;
/// The size of its buffers, in all the times that it ran.
pub const BYTES: usize = 3;

/// An op that is timed.
#[derive(Clone, Debug)]
pub struct Site {
    /// The function that it calls, or else the op's name.
    pub kernel: String,
    /// In one run; 0 if that is not known.
    pub multiply_adds: i64,
    /// The [`label`] of each source op in it.
    pub origins: Vec<String>,
}

/// The sites of an instrumented module, in the order of their counters.
pub fn sites(module: Op) -> Vec<Site> {
    let site = |site: Attr| {
        let [kernel, multiply_adds, origins @ ..] = &site.as_array()?[..] else { return None };
        Some(Site {
            kernel: kernel.as_str()?.into(),
            multiply_adds: multiply_adds.as_integer()?,
            origins: origins.iter().filter_map(|origin| Some(origin.as_str()?.into())).collect(),
        })
    };
    module
        .attribute(SITES)
        .and_then(Attr::as_array)
        .into_iter()
        .flatten()
        .filter_map(site)
        .collect()
}

/// A location's name, or else its line and column.
pub fn label(origin: Location) -> Option<String> {
    let position = || origin.position().map(|(_, line, column)| format!("{line}:{column}"));
    origin.name().map(String::from).or_else(position)
}

/// Times the calls, copies and unscheduled linalg ops of the function that is marked [`PROFILED`].
#[derive(Clone, Default)]
pub struct Instrument;

impl Pass for Instrument {
    const NAME: &str = "ferrolect-instrument";
    const SUMMARY: &str =
        "Make a function marked ferrolect.profiled return the time of each launch";
    const DIALECTS: &[&str] = &["arith", "llvm", "memref", "scf"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let is_marked = |function: &Op| function.attribute(PROFILED).is_some();
        let Some(function) = functions(module).into_iter().find(is_marked) else { return Ok(()) };
        let (context, ops) = (module.context(), function.descendants());
        let timed: Vec<_> = ops.iter().copied().filter(|&op| is_launch(op)).collect();
        let mut results = signature(function).1;

        let entry = rewriter.at_start(function.body().expect("`functions` have bodies"));
        let meter = Meter::new(&entry, timed.len() + 1, results.len(), rewriter);
        meter.begin(&entry, timed.len());
        for (row, &op) in timed.iter().enumerate() {
            meter.begin(&rewriter.before(op), row);
            meter.end(&rewriter.after(op), row, &op.operands());
        }
        for op in ops.into_iter().filter(|op| op.name() == "func.return") {
            let builder = rewriter.before(op);
            meter.end(&builder, timed.len(), &[]);
            builder.op("func.return").operands(op.operands()).operands([meter.counters]).build();
            rewriter.erase(op);
        }
        results.push(meter.counters.ty());
        update_signature(function, &results, rewriter);
        rewriter.remove_attribute(function, "res_attrs");
        rewriter.remove_attribute(function, PROFILED);
        let sites: Vec<_> = timed.into_iter().map(describe).collect();
        rewriter.set_attribute(module, SITES, context.array_attr(&sites));
        Ok(())
    }
}

fn is_launch(op: Op) -> bool {
    let is_work =
        op.name().starts_with("linalg.") || matches!(op.name(), "func.call" | "memref.copy");
    is_work && op.operands().into_iter().any(|operand| operand.ty().is_memref())
}

fn describe(op: Op<'_>) -> Attr<'_> {
    let (context, mut seen) = (op.context(), FxHashSet::default());
    let kernel = op.attribute("callee").and_then(Attr::as_symbol).unwrap_or(op.name());
    let multiply_adds = op.attribute(MULTIPLY_ADDS).unwrap_or(context.integer(64).integer_attr(0));
    let origins = op.location().origins().into_iter().filter_map(label);
    let origins =
        origins.map(|origin| context.string_attr(&origin)).filter(|&own| seen.insert(own));
    let fields = [context.string_attr(kernel), multiply_adds].into_iter().chain(origins);
    context.array_attr(&fields.collect::<Vec<_>>())
}

struct Meter<'a> {
    counters: Value<'a>,
}

impl<'a> Meter<'a> {
    fn new(entry: &Builder<'a>, rows: usize, result: usize, rewriter: &Rewriter<'a>) -> Self {
        let word = entry.context().integer(64);
        let length = Index::Static((rows * Counters::default().len()) as i64);
        let counters = entry.allocate(word, &[length]);
        let alloc = counters.definer().expect("it was just built");
        rewriter.set_attribute(alloc, RESULT, word.integer_attr(result as i64));
        entry.for_loop([Index::Static(0), length, Index::Static(1)], |builder, index| {
            builder.write(builder.constant(word, 0), counters, &[index]);
        });
        Self { counters }
    }

    fn begin(&self, builder: &Builder<'a>, row: usize) {
        builder.write(now(builder), self.counters, &place(row, BEGAN));
    }

    fn end(&self, builder: &Builder<'a>, row: usize, operands: &[Value<'a>]) {
        let (now, mut seen) = (now(builder), FxHashSet::default());
        let ticks =
            builder.binary("arith.subi", now, builder.read(self.counters, &place(row, BEGAN)));
        let buffers = operands.iter().filter(|&&own| own.ty().is_memref() && seen.insert(own));
        let bytes =
            buffers.fold(Index::Static(0), |sum, &own| builder.add(sum, size(builder, own)));
        let [once, bytes] = [Index::Static(1), bytes]
            .map(|amount| builder.resize_integer(builder.materialize(amount), now.ty()));
        for (column, amount) in [(TICKS, ticks), (RUNS, once), (BYTES, bytes)] {
            let before = builder.read(self.counters, &place(row, column));
            builder.write(
                builder.binary("arith.addi", before, amount),
                self.counters,
                &place(row, column),
            );
        }
    }
}

fn place<'a>(row: usize, column: usize) -> [Index<'a>; 1] {
    [Index::Static((row * Counters::default().len() + column) as i64)]
}

/// x86's time-stamp counter or Arm's virtual timer. Both run at a steady rate.
fn now<'a>(builder: &Builder<'a>) -> Value<'a> {
    builder.intrinsic("llvm.readcyclecounter", &[], builder.context().integer(64))
}

fn size<'a>(builder: &Builder<'a>, buffer: Value<'a>) -> Index<'a> {
    let element_bytes = buffer.ty().element().bits().unwrap_or(64).div_ceil(8);
    let extents = (0..buffer.ty().rank().unwrap_or(0) as i64).map(|axis| {
        builder.value("memref.dim", &[buffer, builder.materialize(axis)], builder.context().index())
    });
    extents.fold(Index::Static(element_bytes.into()), |size, extent| builder.multiply(size, extent))
}
