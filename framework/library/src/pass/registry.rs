//! Hands passes and pipelines to MLIR's registry, and runs pipelines.
#![allow(unsafe_code)]

use super::{Options, Pass, Pipeline};
use crate::ir::{Op, Rewriter, bytes, collect, slice, string_ref};
use crate::{Error, Result, ensure, unwind};
use melior::ir::Module;
use mlir_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// Mirrors `Entry` in Driver.cpp, up to `action`.
#[repr(C)]
struct Entry {
    name: MlirStringRef,
    summary: MlirStringRef,
    anchor: MlirStringRef,
    options: *const [MlirStringRef; 3],
    option_count: usize,
    dialects: *const MlirStringRef,
    dialect_count: usize,
    action: RwLock<Action>,
}

// SAFETY: the pointers refer to leaked data that nothing changes.
unsafe impl Sync for Entry {}

// Each takes the text of the options.
type RunPass = dyn Fn(&[String], Op) -> Result + Send + Sync;
type SpellPipeline = dyn Fn(&[String]) -> Result<String> + Send + Sync;

#[derive(Clone)]
enum Action {
    Run(Arc<RunPass>),
    Spell(Arc<SpellPipeline>),
}

unsafe extern "C" {
    fn ferrolectRegisterPass(entry: *const c_void);
    fn ferrolectRegisterPipeline(entry: *const c_void);
    fn ferrolectAppend(text: *mut c_void, more: MlirStringRef);
}

/// Registers a pass for the whole process. Registering the same type again replaces the first
/// value, which is how a pass is given rules or patterns that options cannot spell.
pub fn register<P: Pass>(pass: P) {
    let mut declared = Options::new(&[]);
    pass.clone().options(&mut declared);
    let run = move |given: &[String], root: Op| {
        let mut pass = pass.clone();
        let mut options = Options::new(given);
        pass.options(&mut options);
        options
            .outcome
            .map_err(|error| root.location().error(format_args!("{}: {error}", P::NAME)))?;
        for dialect in P::DIALECTS {
            ensure!(
                root.context().load_dialect(dialect),
                "needs the `{dialect}` dialect for {}",
                P::NAME
            );
        }
        Rewriter::scope(root, |root, rewriter| pass.run(root, rewriter))
    };
    add(
        P::NAME,
        P::SUMMARY,
        P::ANCHOR.unwrap_or_default(),
        declared,
        P::DIALECTS,
        Action::Run(Arc::new(run)),
    );
}

/// Registers a pipeline for the whole process.
pub fn register_pipeline<P: Pipeline>(pipeline: P) {
    let mut declared = Options::new(&[]);
    pipeline.clone().options(&mut declared);
    let spell = move |given: &[String]| {
        let mut pipeline = pipeline.clone();
        let mut options = Options::new(given);
        pipeline.options(&mut options);
        options.outcome.and_then(|()| pipeline.passes())
    };
    add(P::NAME, P::SUMMARY, "", declared, &[], Action::Spell(Arc::new(spell)));
}

fn add(
    name: &'static str,
    summary: &'static str,
    anchor: &'static str,
    options: Options,
    dialects: &[&'static str],
    action: Action,
) {
    // MLIR ends the process if a name is registered twice, and its registry has no lock.
    static ENTRIES: Mutex<BTreeMap<&str, &Entry>> = Mutex::new(BTreeMap::new());
    let mut entries = ENTRIES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(entry) = entries.get(name) {
        *entry.action.write().unwrap_or_else(PoisonError::into_inner) = action;
        return;
    }
    let register = if matches!(action, Action::Run(_)) {
        ferrolectRegisterPass
    } else {
        ferrolectRegisterPipeline
    };
    let options = options
        .declared
        .into_iter()
        .map(|texts| texts.map(|text| string_ref(text.leak())))
        .collect::<Vec<_>>()
        .leak();
    let dialects = dialects.iter().map(|&dialect| string_ref(dialect)).collect::<Vec<_>>().leak();
    let entry = Box::leak(Box::new(Entry {
        name: string_ref(name),
        summary: string_ref(summary),
        anchor: string_ref(anchor),
        options: options.as_ptr(),
        option_count: options.len(),
        dialects: dialects.as_ptr(),
        dialect_count: dialects.len(),
        action: RwLock::new(action),
    }));
    // SAFETY: the entry is never freed.
    unsafe { register((&raw const *entry).cast()) };
    entries.insert(name, entry);
}

/// # Safety
/// `entry` must come from [`add`], and `given` point at one string for each of its options.
unsafe fn unpack(entry: *const c_void, given: *const MlirStringRef) -> (Action, Vec<String>) {
    // SAFETY: the caller's promise.
    unsafe {
        let entry = &*entry.cast::<Entry>();
        let given = slice(given, entry.option_count)
            .iter()
            .map(|&text| String::from_utf8_lossy(bytes(text)).into());
        (entry.action.read().unwrap_or_else(PoisonError::into_inner).clone(), given.collect())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrolectRunPass(
    entry: *const c_void,
    given: *const MlirStringRef,
    root: MlirOperation,
) -> bool {
    // SAFETY: the bridge passes back what was registered, and an op that is live during the pass.
    let (unpacked, root) = unsafe { (unpack(entry, given), Op::from_raw(root)) };
    let ((Action::Run(run), given), Some(root)) = (unpacked, root) else { return false };
    root.blame(unwind::contain(|| run(&given, root))).is_ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrolectSpellPipeline(
    entry: *const c_void,
    given: *const MlirStringRef,
    text: *mut c_void,
) -> bool {
    // SAFETY: the bridge passes back what was registered.
    let (Action::Spell(spell), given) = (unsafe { unpack(entry, given) }) else { return false };
    let result = unwind::contain(|| spell(&given));
    let answer = result.clone().unwrap_or_else(|error| error.to_string());
    // SAFETY: `text` is the bridge's live string, which copies the answer.
    unsafe { ferrolectAppend(text, string_ref(&answer)) };
    result.is_ok()
}

/// Runs registered passes, spelled as in `--pass-pipeline` but without `builtin.module(…)`.
///
/// With `verify_each`, the module is verified after every pass.
pub fn run(module: &mut Module, pipeline: &str, verify_each: bool) -> Result {
    // SAFETY: the module is borrowed mutably, and the manager is destroyed after its last use.
    unsafe {
        let manager = mlirPassManagerCreateOnOperation(
            mlirModuleGetContext(module.to_raw()),
            string_ref("builtin.module"),
        );
        let owner = melior::pass::PassManager::from_raw(manager);
        owner.enable_verifier(verify_each);
        let passes = mlirPassManagerGetAsOpPassManager(manager);
        let mut parsed = false;
        let complaint = collect(|take, data| {
            parsed =
                mlirOpPassManagerAddPipeline(passes, string_ref(pipeline), take, data).value != 0
        });
        ensure!(parsed, "{}", String::from_utf8_lossy(&complaint).trim_end());
        owner.run(module).map_err(|_| Error::Reported)
    }
}
