//! A function written by hand against the ABI, standing in for compiled code.
#![expect(unsafe_code, reason = "plays the part of compiled code")]

use std::sync::Arc;

use ferrolect_runtime::abi::{self, Frame};
use ferrolect_runtime::{
    ElementType, Extent, Function, Parameter, Signature, TensorType, ThreadPool,
};

pub fn pool(threads: usize) -> Arc<ThreadPool> {
    Arc::new(ThreadPool::new(threads.try_into().unwrap()).unwrap())
}

pub fn parameter(name: Option<&str>, element_type: ElementType, extents: &[Extent]) -> Parameter {
    let tensor_type = TensorType { element_type, extents: extents.to_vec() };
    Parameter { name: name.map(String::from), tensor_type }
}

/// `(x: tensor<?xf32>, grain: tensor<i64>) -> x + 1`, by two parallel loops and a scratch buffer.
///
/// A unit that runs twice or never leaves a wrong value, since the second loop works in place.
pub fn increment() -> Function {
    let signature = Signature {
        inputs: vec![
            parameter(Some("x"), ElementType::F32, &[Extent::Dynamic]),
            parameter(None, ElementType::I64, &[]),
        ],
        results: vec![parameter(None, ElementType::F32, &[Extent::Dynamic])],
    };
    // SAFETY: `entry` implements this signature.
    unsafe { Function::new(entry, signature, ()) }
}

struct Arguments {
    x: *const f32,
    ones: *mut f32,
    result: *mut f32,
}

unsafe extern "C" fn entry(frame: *mut Frame) -> i32 {
    // SAFETY: follows the ABI for the signature in `increment`.
    unsafe {
        let (x, grain) = (*(*frame).inputs, *(*(*frame).inputs.add(1)).data.cast::<i64>());
        let ones = ((*frame).scratch)(frame, 2, x.shape, 1, 4).cast::<f32>();
        let result = ((*frame).result)(frame, 0, x.shape).cast::<f32>();
        if ones.is_null() || result.is_null() {
            return abi::FAILED;
        }
        let arguments = Arguments { x: x.data.cast(), ones, result };
        for kernel in [initialize, accumulate] {
            ((*frame).parallel)(frame, kernel, (&raw const arguments).cast(), *x.shape, grain);
        }
    }
    abi::OK
}

unsafe extern "C" fn initialize(arguments: *const u8, begin: i64, end: i64) {
    assert!(begin < end);
    // SAFETY: the range lies within all three buffers, and no other thread has it.
    unsafe {
        let &Arguments { x, ones, result } = &*arguments.cast();
        for index in begin as usize..end as usize {
            *ones.add(index) = 1.0;
            *result.add(index) = *x.add(index);
        }
    }
}

unsafe extern "C" fn accumulate(arguments: *const u8, begin: i64, end: i64) {
    // SAFETY: the range lies within both buffers, and no other thread has it.
    unsafe {
        let &Arguments { ones, result, .. } = &*arguments.cast();
        for index in begin as usize..end as usize {
            *result.add(index) += *ones.add(index);
        }
    }
}
