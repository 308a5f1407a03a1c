//! Making and viewing tensors.

use ferrolect_runtime::ElementType::{F32, F64, I1, U8};
use ferrolect_runtime::{Tensor, TensorView};

#[test]
fn memory_is_aligned_and_zeroed() {
    for length in [0, 1, 1000, 3 << 20] {
        let tensor = Tensor::zeros(U8, &[length]).unwrap();
        assert_eq!(tensor.bytes().as_ptr().addr() % 64, 0);
        assert_eq!(tensor.bytes(), vec![0; length]);
    }
}

#[test]
fn slices_have_the_element_type() {
    let mut scalar = Tensor::zeros(F32, &[]).unwrap();
    scalar.as_mut_slice().unwrap().copy_from_slice(&[1f32]);
    assert_eq!(scalar.bytes(), 0x3f80_0000u32.to_ne_bytes());
    assert_eq!(scalar.as_slice::<i32>(), None);
    assert_eq!(Tensor::zeros(I1, &[3]).unwrap().as_slice::<u8>(), None);
}

#[test]
fn views_check_length_and_alignment() {
    let memory = Tensor::zeros(U8, &[64]).unwrap();
    let error = |bytes| TensorView::new(F32, &[2, 3], bytes).unwrap_err().to_string();
    assert_eq!(error(&memory.bytes()[..20]), "tensor<2x3xf32> takes 24 bytes, but 20 were given");
    assert_eq!(error(&memory.bytes()[1..25]), "f32 data must be aligned to 4 bytes");

    let empty = TensorView::new(F64, &[3, 0], &memory.bytes()[1..1]).unwrap();
    assert_eq!(empty.as_slice::<f64>(), Some([].as_slice()));
}
