//! Measures what a call and a parallel loop cost beyond their work.
//!
//! Each unit of the loop waits for a fixed time, so the ideal duration is known.
#![expect(unsafe_code, reason = "plays the part of compiled code")]

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ferrolect_runtime::abi::{self, Frame};
use ferrolect_runtime::{
    ElementType, Function, Parameter, Signature, Tensor, TensorType, ThreadPool,
};

const UNIT: Duration = Duration::from_nanos(100);
const GRAIN: i64 = 20;
const CALLS_PER_SAMPLE: u32 = 20;
const SAMPLES: usize = 201;

extern "C" fn wait(_: *const u8, begin: i64, end: i64) {
    let start = Instant::now();
    while start.elapsed() < UNIT * (end - begin) as u32 {}
}

unsafe extern "C" fn entry(frame: *mut Frame) -> i32 {
    // SAFETY: follows the ABI for `(tensor<i64>) -> tensor<i64>`.
    unsafe {
        let units = *(*(*frame).inputs).data.cast::<i64>();
        let result = ((*frame).result)(frame, 0, std::ptr::null());
        if result.is_null() {
            return abi::FAILED;
        }
        ((*frame).parallel)(frame, wait, std::ptr::null(), units, GRAIN);
        *result.cast() = units;
    }
    abi::OK
}

fn main() -> Result<(), Box<dyn Error>> {
    let tensor_type = TensorType::with_shape(ElementType::I64, &[]);
    let scalar = vec![Parameter { name: None, tensor_type }];
    // SAFETY: `entry` implements this signature.
    let function =
        unsafe { Function::new(entry, Signature { inputs: scalar.clone(), results: scalar }, ()) };
    let threads = ThreadPool::default_threads();
    let mut caller = function.caller(Arc::new(ThreadPool::new(threads)?));

    println!("{:>10} {:>10} {:>10}   on {threads} threads", "work", "best", "median");
    for units in [0, 40, 60, 100, 200, 1000] {
        let input = Tensor::from_slice(&[], &[i64::from(units)])?;
        let mut samples = Vec::new();
        for _ in 0..SAMPLES {
            let start = Instant::now();
            for _ in 0..CALLS_PER_SAMPLE {
                caller.call(&[input.view()])?;
            }
            samples.push(start.elapsed() / CALLS_PER_SAMPLE);
        }
        samples.sort();
        println!("{:>10.2?} {:>10.2?} {:>10.2?}", UNIT * units, samples[0], samples[SAMPLES / 2]);
    }
    Ok(())
}
