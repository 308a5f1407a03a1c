//! Calling functions: threads, input checks and failures.
#![expect(unsafe_code, reason = "plays the part of compiled code")]

mod common;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use common::{increment, parameter, pool};
use ferrolect_runtime::ElementType::{F32, F64, I64};
use ferrolect_runtime::abi::{self, Frame};
use ferrolect_runtime::{Caller, Extent, Function, Signature, Tensor};

fn check_increment(caller: &mut Caller, length: usize, grain: i64) {
    let counting = |first: usize| (first..first + length).map(|n| n as f32).collect::<Vec<_>>();
    let x = Tensor::from_slice(&[length], &counting(length)).unwrap();
    let grain = Tensor::from_slice(&[], &[grain]).unwrap();
    let results = caller.call(&[x.view(), grain.view()]).unwrap();
    assert_eq!(results[0].shape(), [length]);
    assert_eq!(results[0].as_slice::<f32>().unwrap(), counting(length + 1));
}

#[test]
fn every_unit_runs_exactly_once() {
    for threads in [1, 2, 3, 8] {
        let mut caller = increment().caller(pool(threads));
        for length in [0, 1, 2, 3, 7, 100_003, 64, 1000] {
            for grain in [i64::MIN, 0, 1, 2, 17, 5000, i64::MAX] {
                check_increment(&mut caller, length, grain);
            }
        }
    }
}

#[test]
fn threads_share_a_function_and_a_pool() {
    let (function, pool) = (increment(), pool(3));
    thread::scope(|scope| {
        for _ in 0..4 {
            let mut caller = function.caller(Arc::clone(&pool));
            scope.spawn(move || (0..2000).for_each(|n| check_increment(&mut caller, n, 8)));
        }
    });
}

#[test]
fn a_pool_works_after_its_workers_have_slept() {
    let mut caller = increment().caller(pool(4));
    for _ in 0..5 {
        thread::sleep(Duration::from_millis(5));
        check_increment(&mut caller, 500_000, 100);
    }
}

#[test]
fn mismatched_inputs_are_named_with_both_types() {
    let mut caller = increment().caller(pool(1));
    let mut error = |inputs: &[(_, &[usize])]| {
        let zeros = |&(element_type, shape)| Tensor::zeros(element_type, shape).unwrap();
        let tensors: Vec<_> = inputs.iter().map(zeros).collect();
        caller.call(&tensors.iter().map(Tensor::view).collect::<Vec<_>>()).unwrap_err().to_string()
    };
    assert_eq!(error(&[(F32, &[4])]), "the function takes 2 inputs, but got 1");
    assert_eq!(
        error(&[(F32, &[4]), (I64, &[2, 3])]),
        "input #1 must be tensor<i64>, but is tensor<2x3xi64>"
    );
    assert_eq!(
        error(&[(F64, &[4]), (I64, &[])]),
        "input 'x' must be tensor<?xf32>, but is tensor<4xf64>; \
         in NumPy, convert it with `array.astype(numpy.float32)`"
    );
}

/// Returns a matrix of the shape that its input holds, and refuses squares.
fn rectangle(code: Arc<()>) -> Function {
    unsafe extern "C" fn entry(frame: *mut Frame) -> i32 {
        // SAFETY: follows the ABI for the signature below.
        unsafe {
            let shape = (*(*frame).inputs).data.cast::<i64>();
            if *shape == *shape.add(1) {
                let message = "{} by {} is a square";
                ((*frame).fail)(frame, message.as_ptr(), message.len() as i64, shape, 2);
                return abi::FAILED;
            }
            if ((*frame).result)(frame, 0, shape).is_null() { abi::FAILED } else { abi::OK }
        }
    }
    let signature = Signature {
        inputs: vec![parameter(None, I64, &[Extent::Static(2)])],
        results: vec![parameter(None, F32, &[Extent::Dynamic; 2])],
    };
    // SAFETY: `entry` implements this signature.
    unsafe { Function::new(entry, signature, code) }
}

#[test]
fn failures_show_their_numbers_and_leave_the_caller_usable() {
    let mut caller = rectangle(Arc::new(())).caller(pool(1));
    let mut call = |shape: [i64; 2]| {
        let input = Tensor::from_slice(&[2], &shape).unwrap();
        match caller.call(&[input.view()]) {
            Ok(results) => format!("{:?}", results[0]),
            Err(error) => error.to_string(),
        }
    };
    assert_eq!(call([0, 5]), "tensor<0x5xf32>");
    assert_eq!(call([-3, -3]), "-3 by -3 is a square");
    assert_eq!(call([2, -1]), "the shape [2, -1] has a negative extent");
    assert_eq!(
        call([1 << 61, 1]),
        "the size of a tensor of shape [2305843009213693952, 1] overflows 64 bits"
    );
    assert_eq!(
        call([1_000_000, 100_000_000]),
        "not enough memory for a tensor of shape [1000000, 100000000], \
         which needs 400000000000000 bytes"
    );
    assert_eq!(call([2, 3]), "tensor<2x3xf32>");
}

#[test]
fn a_caller_keeps_the_code_alive() {
    let code = Arc::new(());
    let caller = rectangle(Arc::clone(&code)).caller(pool(1));
    assert_eq!(Arc::strong_count(&code), 2);
    drop(caller);
    assert_eq!(Arc::strong_count(&code), 1);
}

/// Counts its calls in a scratch slot of as many bytes as its input says, and fails if that is odd.
fn counter() -> Function {
    unsafe extern "C" fn entry(frame: *mut Frame) -> i32 {
        // SAFETY: follows the ABI for the signature below.
        unsafe {
            let bytes = (*(*frame).inputs).data.cast::<i64>();
            let count = ((*frame).scratch)(frame, 0, bytes, 1, 1).cast::<i64>();
            *count += 1;
            *((*frame).result)(frame, 0, bytes).cast::<i64>() = *count;
            if *bytes % 2 == 1 { abi::FAILED } else { abi::OK }
        }
    }
    let scalar = vec![parameter(None, I64, &[])];
    // SAFETY: `entry` implements this signature, given at least 8 bytes.
    unsafe { Function::new(entry, Signature { inputs: scalar.clone(), results: scalar }, ()) }
}

#[test]
fn scratch_is_kept_until_it_grows_or_a_call_fails() {
    let mut caller = counter().caller(pool(1));
    let counts = [16i64, 16, 8, 16, 32, 32, 9, 32].map(|bytes| {
        let input = Tensor::from_slice(&[], &[bytes]).unwrap();
        caller.call(&[input.view()]).ok().map(|results| results[0].as_slice::<i64>().unwrap()[0])
    });
    assert_eq!(counts, [Some(1), Some(2), Some(3), Some(4), Some(1), Some(2), None, Some(1)]);
}
