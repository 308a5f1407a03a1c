//! Fuzzes with changed ops from the lit tests: `graphs` the verifiers, folders, shape arithmetic
//! and lowerings, and `calls` the code generator and the checks in compiled code. `models` fuzzes
//! the importer with changed ONNX node tests.
//!
//! A case may be refused. It may not panic, crash, hang, or be turned into upstream ops that are
//! invalid. `cargo xtask test` runs a fixed sample; `cargo xtask fuzz` sets `FUZZ_SECONDS` and
//! `FUZZ_SEED`.

mod campaign;
mod case;
mod inputs;
mod mutate;
mod onnx;

use campaign::{Campaign, Outcome};
use case::Case;
use ferrolect::{Compiler, Cpu, Emit, Tensor, ThreadPool};
use ferrolect_framework::melior::Context;
use ferrolect_framework::prelude::Op;
use ferrolect_framework::{Source, pass};
use mutate::{EXTREMES, Mutator, UNAFFORDABLE};
use std::collections::BTreeMap;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

ferrolect::link_mlir!();

const DIALECTS: [&str; 3] = ["dims", "graph", "image"];
/// A context keeps every type and attribute that it has seen.
const CASES_IN_A_CONTEXT: usize = 5000;
/// Valid cases that are kept to be changed further.
const POOL: usize = 2000;
const SEEDS_OF_AN_OP: usize = 8;
const CALLS_OF_A_CASE: usize = 30;

#[test]
fn graphs() {
    fuzz("graphs", 4000, &EXTREMES, |context, case, _| {
        let (source, mut module) = Source::parse(context, "case", case.text().as_bytes())?;
        let printed = Op::from(&module).to_string();
        Source::parse(context, "printed", printed.as_bytes()).expect("what is printed parses");
        _ = pass::run(&mut module, "ferrolect-to-linalg", true);
        Ok(source.take_diagnostics())
    });
}

#[test]
fn calls() {
    let (cpu, pool) =
        (Cpu::host().unwrap(), Arc::new(ThreadPool::new(NonZero::<usize>::MIN).unwrap()));
    fuzz("calls", 200, &EXTREMES[..UNAFFORDABLE], |context, case, random| {
        let text = case.text();
        Source::parse(context, "case", text.as_bytes())?;
        let compiler = Compiler::new();
        let compiled =
            compiler.parse("case", text.as_bytes(), None).and_then(|it| it.compile(&cpu));
        let function = match compiled {
            Ok(function) => function,
            Err(error) => return Ok(error.to_string()),
        };
        let mut caller = function.caller(pool.clone());
        for _ in 0..CALLS_OF_A_CASE {
            if let Some(inputs) = inputs::draw(case, function.signature(), random) {
                _ = caller.call(&Vec::from_iter(inputs.iter().map(Tensor::view)));
            }
        }
        Ok(String::new())
    });
}

#[test]
#[ignore = "run by `cargo xtask test` and `cargo xtask fuzz`, which write its seeds"]
fn models() {
    let paths = files(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz-models"), "onnx");
    let seeds: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let (mut campaign, mut random) =
        (Campaign::start("fuzz-models.onnx", 1000), campaign::random());
    let cpu = Cpu::host().unwrap();
    while campaign.goes_on() {
        let bytes = onnx::mutant(&seeds, &mut random);
        // The later passes take most of the time, and have a target of their own.
        let stage = if random.u8(..8) == 0 { Emit::Llvm } else { Emit::Linalg };
        campaign.is_valid(&bytes, || {
            let compiler = Compiler::new();
            let imported = compiler.parse("case.onnx", &bytes, None).and_then(|it| it.into_text());
            let text = imported.map_err(|error| error.to_string())?;
            let model = compiler.parse("imported", text.as_bytes(), None).expect("it verifies");
            Ok(model.emit(stage, &cpu).err().map(|error| error.to_string()).unwrap_or_default())
        });
    }
    campaign.finish(seeds.len());
}

fn context() -> Context {
    let context = Context::new_with_threading(false);
    ferrolect::EXTENSION.register(&context);
    context
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    let all = paths.into_iter().flat_map(within);
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// A few uses of each of our ops.
static SEEDS: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let (context, mut uses) = (context(), BTreeMap::<String, Vec<Case>>::new());
    for path in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test"), "mlir") {
        for text in fs::read_to_string(path).unwrap().split("// -----") {
            let Ok((_, module)) = Source::parse(&context, "seed", text.as_bytes()) else {
                continue;
            };
            let ops = Op::from(&module).descendants().into_iter();
            for op in ops.filter(|op| DIALECTS.contains(&op.dialect())) {
                uses.entry(op.name().into()).or_default().push(Case::of(op));
            }
        }
    }
    let spread = |cases: Vec<Case>| {
        let step = cases.len().div_ceil(SEEDS_OF_AN_OP);
        cases.into_iter().step_by(step)
    };
    uses.into_values().flat_map(spread).collect()
});

fn fuzz(
    target: &str,
    sample: usize,
    extremes: &[i64],
    attempt: impl Fn(&Context, &Case, &mut Mutator) -> Outcome,
) {
    let mut campaign = Campaign::start(&format!("fuzz-{target}.mlir"), sample);
    let mut mutator = Mutator { random: campaign::random(), seeds: &SEEDS, extremes };
    let (mut context, mut pool) = (context(), Vec::new());
    while campaign.goes_on() {
        let kept = mutator.random.choice(&pool).filter(|_| mutator.random.bool());
        let mut case = kept.unwrap_or_else(|| mutator.seed()).clone();
        for _ in 0..mutator.random.u8(1..4) {
            mutator.mutate(&mut case);
        }
        if campaign.is_valid(case.text().as_bytes(), || attempt(&context, &case, &mut mutator)) {
            pool.push(case);
            if pool.len() > POOL {
                pool.swap_remove(mutator.random.usize(..POOL));
            }
        }
        if campaign.tried.is_multiple_of(CASES_IN_A_CONTEXT) {
            context = self::context();
        }
    }
    campaign.finish(SEEDS.len());
}
