# RUN: %python %s
"""What is not a fused elementwise group still runs on a GPU, and gives NumPy's values."""

import gpu_cases
import mock_cuda
import numpy as np

MODULE = """
func.func private @running_sum(%in: memref<6x20xf32>, %out: memref<6x20xf32>) {
  affine.parallel (%row) = (0) to (6) {
    %sum = memref.alloca() : memref<f32>
    %zero = arith.constant 0.0 : f32
    affine.store %zero, %sum[] : memref<f32>
    affine.for %column = 0 to 20 {
      %x = affine.load %in[%row, %column] : memref<6x20xf32>
      %before = affine.load %sum[] : memref<f32>
      %after = arith.addf %before, %x : f32
      affine.store %after, %sum[] : memref<f32>
      affine.store %after, %out[%row, %column] : memref<6x20xf32>
    }
  }
  return
}

func.func private @total(%in: memref<6x20xf32>, %out: memref<f32>) {
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %row = 0 to 6 iter_args(%before = %zero) -> f32 {
    %x = affine.load %in[%row, 3] : memref<6x20xf32>
    %after = arith.addf %before, %x : f32
    affine.yield %after : f32
  }
  memref.store %sum, %out[] : memref<f32>
  return
}

func.func private @corner(%in: memref<6x20xf32>, %out: memref<2x8xf32>) {
  %part = memref.subview %in[1, 3] [2, 8] [2, 1]
    : memref<6x20xf32> to memref<2x8xf32, strided<[40, 1], offset: 23>>
  memref.copy %part, %out : memref<2x8xf32, strided<[40, 1], offset: 23>> to memref<2x8xf32>
  return
}

func.func @main(%a: tensor<6x20xf32>, %b: tensor<20x?xf32>)
    -> (tensor<6x?xf32>, tensor<?x20xf32>, tensor<6x20xf32>, tensor<f32>, tensor<2x8xf32>) {
  %product = graph.matmul %a, %b : (tensor<6x20xf32>, tensor<20x?xf32>) -> tensor<6x?xf32>
  %relu = graph.relu %product : (tensor<6x?xf32>) -> tensor<6x?xf32>
  %turned = graph.permute_dims %b : (tensor<20x?xf32>) -> tensor<?x20xf32>
  %sums = graph.call_kernel @running_sum(%a) : (tensor<6x20xf32>) -> tensor<6x20xf32>
  %total = graph.call_kernel @total(%a) : (tensor<6x20xf32>) -> tensor<f32>
  %corner = graph.call_kernel @corner(%a) : (tensor<6x20xf32>) -> tensor<2x8xf32>
  return %relu, %turned, %sums, %total, %corner
    : tensor<6x?xf32>, tensor<?x20xf32>, tensor<6x20xf32>, tensor<f32>, tensor<2x8xf32>
}
"""

# Small whole numbers, so that sums are exact in any order.
a, b = (np.random.default_rng(0).integers(-9, 9, s).astype(np.float32) for s in [(6, 20), (20, 51)])


def check(results):
    expected = [np.maximum(a @ b, 0), b.T, a.cumsum(axis=1), a[:, 3].sum(), a[1:5:2, 3:11]]
    for got, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


mock_cuda.install()
program = gpu_cases.Program("loops", MODULE, [a, b], check)
program.run_on_cuda()
program.assemble_for_rocm()
