//! Repeated calls must not touch the heap.
#![expect(unsafe_code, reason = "replaces the allocator")]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ferrolect_runtime::Tensor;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: forwards to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn only_the_first_call_allocates() {
    let mut caller = common::increment().caller(common::pool(2));
    let [large, small] = [4096, 10].map(|n| Tensor::from_slice(&[n], &vec![0f32; n]).unwrap());
    let grain = Tensor::from_slice(&[], &[64i64]).unwrap();
    let mut allocations_in_call = |x: &Tensor| {
        let before = ALLOCATIONS.get();
        caller.call(&[x.view(), grain.view()]).unwrap();
        ALLOCATIONS.get() - before
    };

    assert_ne!(allocations_in_call(&large), 0);
    for _ in 0..100 {
        assert_eq!(allocations_in_call(&small), 0);
        assert_eq!(allocations_in_call(&large), 0);
    }
}
