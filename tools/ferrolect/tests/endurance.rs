//! A process that compiles and calls for a long time, and from many threads.
#![expect(unsafe_code, reason = "asks the C library about its heap")]

use ferrolect::{Compiler, Cpu, Function, TensorView, ThreadPool};
use std::hint::black_box;
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

ferrolect::link_mlir!();

/// The tests measure the whole process.
static ALONE: Mutex<()> = Mutex::new(());
const COLUMNS: usize = 64;
/// How far the heap may grow over a whole test.
const TOLERATED_BYTES: usize = 64 << 10;

/// `x * factor + x`, by way of weights and of a buffer between two kernels.
fn compile(factor: f32) -> Function {
    let weight = |index: usize| if index.is_multiple_of(COLUMNS + 1) { factor } else { 0.0 };
    let bytes = (0..COLUMNS * COLUMNS).map(weight).flat_map(f32::to_le_bytes);
    let data: String = bytes.map(|byte| format!("{byte:02x}")).collect();
    let text = format!(
        "!rows = tensor<?x{COLUMNS}xf32>
        !square = tensor<{COLUMNS}x{COLUMNS}xf32>
        func.func @main(%x: !rows) -> !rows {{
          %w = graph.constant dense_resource<w> : !square
          %y = graph.matmul %x, %w : (!rows, !square) -> !rows
          %z = graph.add %y, %x : (!rows, !rows) -> !rows
          return %z : !rows
        }}
        {{-# dialect_resources: {{ builtin: {{ w: \"0x08000000{data}\" }} }} #-}}"
    );
    let compiler = Compiler::new();
    compiler.parse("model", text.as_bytes(), None).unwrap().compile(&Cpu::host().unwrap()).unwrap()
}

fn pool(threads: usize) -> Arc<ThreadPool> {
    ThreadPool::new(NonZero::new(threads).unwrap()).unwrap().into()
}

fn ramp(rows: usize, start: usize) -> Vec<f32> {
    (start..start + rows * COLUMNS).map(|value| value as f32).collect()
}

fn check(caller: &mut ferrolect::Caller, x: &[f32], factor: f32) {
    let shape = [x.len() / COLUMNS, COLUMNS];
    let results = caller.call(&[TensorView::from_slice(&shape, x).unwrap()]).unwrap();
    let expected = x.iter().map(|x| x * factor + x);
    assert!(results[0].as_slice::<f32>().unwrap().iter().copied().eq(expected));
}

/// The bytes that `malloc` has handed out, to Rust, MLIR and LLVM alike.
fn heap() -> usize {
    // SAFETY: it has no preconditions.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}

/// The process's threads, open files and mappings of code.
fn handles() -> [usize; 3] {
    let entries = |name| fs::read_dir(format!("/proc/self/{name}")).unwrap().count();
    let mappings = fs::read_to_string("/proc/self/maps").unwrap();
    [entries("task"), entries("fd"), mappings.matches(" r-xp ").count()]
}

/// Runs `step` that often, after a tenth as many for caches to fill.
fn assert_leaks_nothing(count: usize, mut step: impl FnMut(usize)) {
    (0..count / 10).for_each(&mut step);
    let (bytes, open) = (heap(), handles());
    let ballast = black_box(vec![1u8; 4 * TOLERATED_BYTES]);
    assert!(heap() > bytes + TOLERATED_BYTES, "a leak would go unseen");
    drop(ballast);
    (count..2 * count).for_each(step);
    assert!(heap() <= bytes + TOLERATED_BYTES, "the heap grew from {bytes} to {}", heap());
    assert!(handles().iter().zip(open).all(|(&now, then)| now <= then), "{:?}", handles());
}

#[test]
fn a_million_calls() {
    let _alone = ALONE.lock();
    let mut caller = compile(2.0).caller(pool(2));
    let x = ramp(300, 0);
    assert_leaks_nothing(1_000_000, |call| match call % 1000 {
        0 => check(&mut caller, &x, 2.0),
        1..100 => assert!(caller.call(&[]).is_err()),
        _ => check(&mut caller, &x[..call % 3 * COLUMNS], 2.0),
    });
}

fn compile_and_drop(count: usize) {
    let (_alone, x) = (ALONE.lock(), ramp(2, 0));
    assert_leaks_nothing(count, |cycle| {
        check(&mut compile(cycle as f32).caller(pool(2)), &x, cycle as f32);
    });
}

#[test]
fn forty_compilations() {
    compile_and_drop(40);
}

#[test]
#[ignore = "takes a minute; `cargo xtask scale` runs it"]
fn a_thousand_compilations() {
    compile_and_drop(1000);
}

#[test]
fn many_threads_call_one_function() {
    let _alone = ALONE.lock();
    let (function, shared) = (compile(3.0), pool(3));
    thread::scope(|scope| {
        for thread in 0..16 {
            let mut caller = function.caller(if thread < 12 { shared.clone() } else { pool(2) });
            scope.spawn(move || {
                (0..200).for_each(|call| check(&mut caller, &ramp(call * 7 % 300, thread), 3.0));
            });
        }
    });
}

#[test]
fn many_threads_compile() {
    let _alone = ALONE.lock();
    thread::scope(|scope| {
        for factor in (0..8).map(|thread| thread as f32) {
            scope.spawn(move || {
                check(&mut compile(factor).caller(pool(1)), &ramp(5, 0), factor);
            });
        }
    });
}
