//! Fuzzes with changed ops from the lit tests: `graphs` the verifiers, folders, shape arithmetic
//! and lowerings, and `calls` the code generator and the checks in compiled code.
//!
//! A case may be refused. It may not panic, crash, hang, or be turned into upstream ops that are
//! invalid. `cargo test` runs a fixed sample; `cargo xtask fuzz` sets `FUZZ_SECONDS` and `FUZZ_SEED`.

mod case;
mod inputs;
mod mutate;

use case::Case;
use ferrolect::{Compiler, Cpu, Tensor, ThreadPool};
use ferrolect_framework::melior::Context;
use ferrolect_framework::prelude::Op;
use ferrolect_framework::{Source, pass};
use mutate::{EXTREMES, Mutator, UNAFFORDABLE};
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

ferrolect::link_mlir!();

const DIALECTS: [&str; 3] = ["dims", "graph", "image"];
/// A context keeps every type and attribute that it has seen.
const CASES_IN_A_CONTEXT: usize = 5000;
/// Valid cases that are kept to be changed further.
const POOL: usize = 2000;
const SEEDS_OF_AN_OP: usize = 8;
const CALLS_OF_A_CASE: usize = 30;
/// A case takes milliseconds.
const HANG: Duration = Duration::from_secs(120);

/// What was said about a case after it passed the verifier, or else why it did not.
type Outcome = Result<String, String>;

#[test]
fn graphs() {
    fuzz("graphs", 6000, &EXTREMES, |context, case, _| {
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
    fuzz("calls", 400, &EXTREMES[..UNAFFORDABLE], |context, case, random| {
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

fn context() -> Context {
    let context = Context::new_with_threading(false);
    ferrolect::EXTENSION.register(&context);
    context
}

fn mlir_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within = |path: PathBuf| if path.is_dir() { mlir_files(&path) } else { vec![path] };
    let files = paths.into_iter().flat_map(within);
    files.filter(|path| path.extension().is_some_and(|own| own == "mlir")).collect()
}

/// A few uses of each of our ops.
static SEEDS: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let (context, mut uses) = (context(), BTreeMap::<String, Vec<Case>>::new());
    for path in mlir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test")) {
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

/// Whether a message shows a panic, or an upstream op that we built wrongly.
fn shows_bug(outcome: &Outcome) -> bool {
    let (Ok(message) | Err(message)) = outcome;
    let blamed = message.split_once("error: '").and_then(|(_, rest)| rest.split_once('.'));
    let is_upstream = blamed.is_some_and(|(name, _)| name != "func" && !DIALECTS.contains(&name));
    message.contains("panicked") || outcome.is_ok() && is_upstream
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().expect("a setting is a number"))
}

fn fuzz(
    target: &str,
    sample: usize,
    extremes: &[i64],
    attempt: impl Fn(&Context, &Case, &mut Mutator) -> Outcome,
) {
    // What is left there after a crash or a hang is the case that caused it.
    let current = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{target}.mlir"));
    let (progress, watched) = mpsc::channel();
    let hung = format!("{} hangs", current.display());
    thread::spawn(move || {
        while watched.recv_timeout(HANG).is_ok() {}
        if watched.try_recv() == Err(mpsc::TryRecvError::Empty) {
            eprintln!("{hung}");
            std::process::exit(1);
        }
    });

    let random = fastrand::Rng::with_seed(setting("FUZZ_SEED").unwrap_or(0));
    let mut mutator = Mutator { random, seeds: &SEEDS, extremes };
    let (seconds, start) = (setting("FUZZ_SECONDS"), Instant::now());
    let (mut context, mut pool, mut bugs) = (context(), Vec::new(), BTreeSet::new());
    let (mut tried, mut valid) = (0, 0);
    while seconds.map_or(tried < sample, |seconds| start.elapsed().as_secs() < seconds) {
        let kept = mutator.random.choice(&pool).filter(|_| mutator.random.bool());
        let mut case = kept.unwrap_or_else(|| mutator.seed()).clone();
        for _ in 0..mutator.random.u8(1..4) {
            mutator.mutate(&mut case);
        }
        let text = case.text();
        fs::write(&current, &text).unwrap();
        let outcome = attempt(&context, &case, &mut mutator);
        if shows_bug(&outcome) {
            let (Ok(message) | Err(message)) = outcome;
            if bugs.insert(kind_of(&message)) {
                eprintln!("{message}\n{text}");
            }
        } else if outcome.is_ok() {
            valid += 1;
            pool.push(case);
            if pool.len() > POOL {
                pool.swap_remove(mutator.random.usize(..POOL));
            }
        }
        tried += 1;
        if tried % CASES_IN_A_CONTEXT == 0 {
            context = self::context();
        }
        progress.send(()).unwrap();
    }
    println!("{target}: {tried} cases from {} seeds, {valid} valid", SEEDS.len());
    assert!(bugs.is_empty(), "the cases above show bugs");
    assert!(valid > tried / 10, "too few cases get past the verifier");
}

/// What is the same in the messages of one bug: the place of a panic, or else the first words.
fn kind_of(message: &str) -> String {
    match message.split_once("panicked at ") {
        Some((_, place)) => place.split(' ').take(1).collect(),
        None => message.split(' ').skip(2).take(4).collect(),
    }
}
