//! Runs the compiled unary functions of f32 on all 2^32 inputs, and compares them with f64.
//!
//! `cargo xtask accuracy` runs the whole sweep; `cargo test` runs a part of it.

mod reference;

use ferrolect::{Compiler, Cpu, TensorView, ThreadPool};
use reference::{FUNCTIONS, Function, Reference, ulp};
use std::num::NonZeroUsize;

ferrolect::link_mlir!();

/// Inputs per call: consecutive floats, few enough to stay in the first-level cache.
const BLOCK: usize = 1 << 11;

#[derive(Clone, Copy, Default)]
struct Worst {
    error: f64,
    input: f32,
}

/// In ULP; infinite for the wrong sign or the wrong kind of value.
fn error(got: f32, exact: f64) -> f64 {
    let nearest = exact as f32;
    if got.is_nan() || exact.is_nan() {
        return if got.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if got.is_infinite() || nearest.is_infinite() || exact == 0.0 {
        return if got.to_bits() == nearest.to_bits() { 0.0 } else { f64::INFINITY };
    }
    let same_sign = got.is_sign_negative() == exact.is_sign_negative();
    if same_sign { (f64::from(got) - exact).abs() / ulp(exact) } else { f64::INFINITY }
}

/// Whether `got` is plainly within `limit` of an estimate. It has no branch, so it vectorizes.
fn is_within(got: f32, estimate: f64, limit: f64) -> bool {
    let nearest = estimate as f32;
    let same_sign = (got.to_bits() ^ nearest.to_bits()) >> 31 == 0;
    let is_ordinary = same_sign & (estimate != 0.0) & nearest.is_finite();
    is_nearest(got, estimate)
        | is_ordinary & ((f64::from(got) - estimate).abs() <= limit * ulp(estimate))
}

fn is_nearest(got: f32, estimate: f64) -> bool {
    let nearest = estimate as f32;
    (got.to_bits() == nearest.to_bits()) | got.is_nan() & nearest.is_nan()
}

fn holds_for_all(results: &[f32], estimates: &[f64], test: impl Fn(f32, f64) -> bool) -> bool {
    results.iter().zip(estimates).fold(true, |all, (&got, &estimate)| all & test(got, estimate))
}

/// The largest error in every `stride`th block. Estimates only screen the results: each new
/// largest error is measured against the function itself.
fn sweep(function: &Function, stride: usize) -> Worst {
    let (name, tensor) = (function.name, format!("tensor<{BLOCK}xf32>"));
    let text = format!(
        "func.func @main(%x: {tensor}) -> {tensor} {{
           %y = graph.{name} %x : ({tensor}) -> {tensor}
           return %y : {tensor}
         }}"
    );
    let compiler = Compiler::new();
    let model = compiler.parse(name, text.as_bytes(), None).unwrap();
    let compiled = model.compile(&Cpu::host().unwrap()).unwrap();
    let mut caller = compiled.caller(ThreadPool::new(NonZeroUsize::MIN).unwrap().into());

    let (mut reference, mut worst) = (Reference::new(function), Worst::default());
    let (mut inputs, mut estimates) = (vec![0.0; BLOCK], vec![0.0; BLOCK]);
    for first in (0..=u32::MAX).step_by(BLOCK * stride) {
        for (offset, input) in inputs.iter_mut().enumerate() {
            *input = f32::from_bits(first + offset as u32);
        }
        let results = caller.call(&[TensorView::from_slice(&[BLOCK], &inputs).unwrap()]).unwrap();
        let results = results[0].as_slice::<f32>().unwrap();
        reference.estimate(&inputs, &mut estimates);
        let limit = worst.error;
        if holds_for_all(results, &estimates, is_nearest)
            || holds_for_all(results, &estimates, |got, estimate| is_within(got, estimate, limit))
        {
            continue;
        }
        for ((&input, &got), &estimate) in inputs.iter().zip(results).zip(&estimates) {
            if !is_within(got, estimate, worst.error) {
                let error = error(got, (function.exact)(input.into()));
                if error > worst.error {
                    worst = Worst { error, input };
                }
            }
        }
    }
    worst
}

fn check(stride: usize) {
    println!("| Function | Largest error (ULP) | At |\n|---|---:|---:|");
    let mut too_large = Vec::new();
    for function in &FUNCTIONS {
        let Worst { error, input } = sweep(function, stride);
        if error <= 0.5 {
            println!("| `{}` | correctly rounded | |", function.name);
        } else {
            println!("| `{}` | {error:.3} | {input:e} |", function.name);
        }
        too_large.extend((error > function.bound).then_some(function.name));
    }
    assert!(too_large.is_empty(), "{too_large:?} miss their bounds");
}

#[test]
fn some_blocks_of_every_binade() {
    check(1021);
}

#[test]
#[ignore = "takes minutes; run by `cargo xtask accuracy`"]
fn all_inputs() {
    check(1);
}

/// Otherwise a bad estimate could hide a bad result.
#[test]
fn estimates_are_within_a_thousandth_of_an_ulp() {
    for function in &FUNCTIONS {
        let (mut reference, mut estimates) = (Reference::new(function), vec![0.0; BLOCK]);
        for first in (0..=u32::MAX).step_by(BLOCK * 2039) {
            let inputs: Vec<_> = (first..).take(BLOCK).map(f32::from_bits).collect();
            reference.estimate(&inputs, &mut estimates);
            for (&input, &estimate) in inputs.iter().zip(&estimates).step_by(37) {
                let exact = (function.exact)(input.into());
                let agree = if (exact as f32).is_finite() {
                    (estimate - exact).abs() <= ulp(exact) / 1000.0
                } else {
                    is_nearest(exact as f32, estimate)
                };
                assert!(agree, "{}({input:e}) is {exact:e}, not {estimate:e}", function.name);
            }
        }
    }
}
