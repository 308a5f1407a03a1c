// RUN: ferrolect-opt %s --ferrolect-to-linalg --mlir-print-local-scope | FileCheck %s

// The forms that layout, fusion and the CPU's schedules look for.

// CHECK-LABEL: @convolution
// CHECK: %[[LAST:.*]] = linalg.generic {{.*}} ins(%arg0 : {{.*}} : tensor<1x6x6x3xf32>)
// CHECK: %[[PADDED:.*]] = tensor.pad %[[LAST]] low[0, 1, 1, 0] high[0, 1, 1, 0]
// CHECK: %[[SUMS:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d3, d6, d4, d5)>
// CHECK-SAME: ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg1 :
// CHECK: tensor.extract %[[PADDED]]
// CHECK: linalg.generic {{.*}} ins(%[[SUMS]] : tensor<1x6x6x8xf32>) outs({{.*}} : tensor<1x8x6x6xf32>)
func.func @convolution(%x: tensor<1x3x6x6xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<1x8x6x6xf32> {
  %y = graph.conv2d %x, %w {padding = array<i64: 1, 1, 1, 1>}
      : (tensor<1x3x6x6xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x6x6xf32>
  return %y : tensor<1x8x6x6xf32>
}

// CHECK-LABEL: @reduction
// CHECK: %[[SUMS:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>]
// CHECK-SAME: ["parallel", "reduction"]
// CHECK: tensor.expand_shape %[[SUMS]]
func.func @reduction(%x: tensor<?x5xf32>) -> tensor<1x5xf32> {
  %y = graph.sum %x {axes = array<i64: 0>, keepdims} : (tensor<?x5xf32>) -> tensor<1x5xf32>
  return %y : tensor<1x5xf32>
}

// Dynamic extents that are passed on stay in groups of their own, and need no check.
// CHECK-LABEL: @split_heads
// CHECK-NOT: {{cf.assert|tensor.collapse_shape}}
// CHECK: tensor.expand_shape %arg0 {{\[}}[0], [1], [2, 3]]
func.func @split_heads(%x: tensor<?x?x6xf32>) -> tensor<?x?x2x3xf32> {
  %extents = dims.of %x : tensor<?x?x6xf32> -> !dims.shape<3>
  %leading = dims.slice %extents[0 to 2] : !dims.shape<3>
  %heads = dims.const [2, 3]
  %shape = dims.concat %leading, %heads : !dims.shape<2>, !dims.shape<2>
  %y = graph.reshape %x, %shape : (tensor<?x?x6xf32>, !dims.shape<4>) -> tensor<?x?x2x3xf32>
  return %y : tensor<?x?x2x3xf32>
}
