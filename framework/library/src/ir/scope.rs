//! Keeps a hook or a pass out of the IR on which other threads may be at work.
//!
//! MLIR gives each thread its own op that is isolated from above, such as a function. So code may
//! look inside the isolated op around it, and at the outside of others, but not inside them.

use super::bridge::ferrolectIsIsolated;
use super::{Attr, Context, Op};
use mlir_sys::{MlirAttribute, MlirOperation};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::iter::successors;
use std::mem::DropGuard;

/// What this thread's innermost hook or pass was called for.
#[derive(Clone, Copy)]
struct Scope {
    op: MlirOperation,
    /// For a pass, what it has parsed so far.
    parsed: Option<*const Parsed>,
}

type Parsed = RefCell<FxHashMap<String, MlirAttribute>>;

thread_local! {
    static CURRENT: Cell<Option<Scope>> = const { Cell::new(None) };
}

fn enter<T>(scope: Scope, work: impl FnOnce() -> T) -> T {
    let _outer = DropGuard::new(CURRENT.replace(Some(scope)), |outer| CURRENT.set(outer));
    work()
}

pub fn in_hook<T>(op: Option<Op>, work: impl FnOnce() -> T) -> T {
    match op {
        Some(op) => enter(Scope { op: op.to_raw(), parsed: None }, work),
        None => work(),
    }
}

pub(super) fn in_pass<T>(root: Op, work: impl FnOnce() -> T) -> T {
    let parsed = Parsed::default();
    enter(Scope { op: root.to_raw(), parsed: Some(&raw const parsed) }, work)
}

fn ancestors(op: Op) -> impl Iterator<Item = Op> {
    successors(Some(op), |op| op.parent())
}

fn is_isolated(op: Op) -> bool {
    ffi!(ferrolectIsIsolated(op.to_raw()))
}

/// The op that this thread has to itself, unless `op` lies in another module or is newly built.
fn own_op(op: Op<'_>) -> Option<Op<'_>> {
    let current = Op::wrap(CURRENT.get()?.op);
    let top = ancestors(current).last()?;
    top.contains(op).then(|| ancestors(current).find(|&op| is_isolated(op)).unwrap_or(top))
}

#[track_caller]
fn refuse(op: Op) -> ! {
    panic!("other threads may be changing what lies inside this `{}`", op.name())
}

/// Panics unless the regions of `op` may be entered.
#[track_caller]
pub(super) fn check_entry(op: Op) {
    if is_isolated(op) && own_op(op).is_some_and(|own| !own.contains(op) && !op.contains(own)) {
        refuse(op);
    }
}

/// Panics unless all that lies inside `op` may be read.
#[track_caller]
pub(super) fn check_walk(op: Op) {
    if own_op(op).is_some_and(|own| !own.contains(op)) {
        refuse(op);
    }
}

/// Panics unless `op` may be changed: by a pass that owns it, or by the hook that built it.
#[track_caller]
pub(super) fn check_change(op: Op) {
    let is_pass = CURRENT.get().is_some_and(|scope| scope.parsed.is_some());
    assert!(
        own_op(op).is_none_or(|own| is_pass && own.contains(op)),
        "only a pass that runs on this `{}` may change it",
        op.name()
    );
}

/// What `parse` makes of `text`, computed once in a pass, since MLIR's parser is slow to start.
pub(super) fn parse_once<'a>(
    context: Context<'a>,
    text: &str,
    parse: impl FnOnce() -> Attr<'a>,
) -> Attr<'a> {
    let scope = CURRENT.get().filter(|scope| Op::wrap(scope.op).context() == context);
    let Some(parsed) = scope.and_then(|scope| scope.parsed) else { return parse() };
    // SAFETY: the table lives in the frame of `in_pass` for as long as its scope is current.
    let parsed = unsafe { &*parsed };
    if let Some(&known) = parsed.borrow().get(text) {
        return Attr::wrap(known);
    }
    let attribute = parse();
    parsed.borrow_mut().insert(text.into(), attribute.to_raw());
    attribute
}
