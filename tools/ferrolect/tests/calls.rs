//! One compiled function, called again and again through the embedding API.

use ferrolect::{Caller, Compiler, Cpu, TensorView, ThreadPool};
use std::num::NonZeroUsize;

ferrolect::link_mlir!();

fn runtime_resize() -> Caller {
    let text = include_bytes!("../../../examples/runtime_resize.mlir");
    let compiler = Compiler::new();
    let function =
        compiler.parse("resize.mlir", text, None).unwrap().compile(&Cpu::host().unwrap()).unwrap();
    function.caller(ThreadPool::new(NonZeroUsize::new(2).unwrap()).unwrap().into())
}

/// Resizes two rows of `0, 8, 16, …` along x by `n / d`, and returns the first.
fn resize_ramp(caller: &mut Caller, width: usize, [n, d]: [i64; 2]) -> Result<Vec<f32>, String> {
    let ramp: Vec<_> = (0..2 * width).map(|index| (index % width * 8) as f32).collect();
    let (shape, scale) = ([1, 2, width, 1], [1, 1, n, d]);
    let zeros = TensorView::from_slice(&[2], &[0i64, 0]).unwrap();
    let inputs = [
        TensorView::from_slice(&shape, &ramp).unwrap(),
        TensorView::from_slice(&[4], &scale).unwrap(),
        zeros,
        zeros,
    ];
    let result = &caller.call(&inputs).map_err(|error| error.to_string())?[0];
    Ok(result.as_slice().unwrap()[..result.shape()[2]].to_vec())
}

/// Index tables are kept between calls, and must follow every change of the parameters.
#[test]
fn tables_follow_the_parameters() {
    let mut caller = runtime_resize();
    // The second and third differ only in the ratio, and give as many columns.
    for (width, [n, d]) in
        [(5, [2, 1]), (41, [2, 1]), (21, [4, 1]), (21, [4, 1]), (401, [1, 4]), (5, [2, 1])]
    {
        let expected: Vec<_> =
            (0..=(width as i64 - 1) * n / d).map(|column| (column * 8 * d / n) as f32).collect();
        assert_eq!(
            resize_ramp(&mut caller, width, [n, d]).unwrap(),
            expected,
            "{width} by {n}/{d}"
        );
        assert!(resize_ramp(&mut caller, width, [1 << 40, 1]).is_err());
        assert_eq!(resize_ramp(&mut caller, width, [n, d]).unwrap(), expected, "after a failure");
    }
}

#[test]
fn failures_show_their_numbers() {
    let mut caller = runtime_resize();
    let messages = [[0, 1], [2, 3], [i64::MAX, 1]]
        .map(|scale| resize_ramp(&mut caller, 5, scale).unwrap_err());
    insta::assert_snapshot!(messages.join("\n"), @r"
    resize.mlir:10:8: 'image.resize' op scale n_x must be positive, but is 0
    resize.mlir:10:8: 'image.resize' op x extent ((5 - 1) * 2 - 0 + 0) / 3 + 1 is not a whole number
    resize.mlir:10:8: 'image.resize' op x extent ((5 - 1) * 9223372036854775807 - 0 + 0) / 1 + 1 overflows
    ");
}
