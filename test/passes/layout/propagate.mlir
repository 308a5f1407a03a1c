// RUN: ferrolect-opt %s --ferrolect-to-linalg --ferrolect-propagate-layouts --mlir-print-local-scope \
// RUN:   | FileCheck %s

!nchw = tensor<2x8x6x5xf32>
!nhwc = tensor<2x6x5x8xf32>
!filters = tensor<8x8x3x3xf32>

// Between two convolutions nothing is channels-first.
// CHECK-LABEL: @stays_channels_last
// CHECK:         ins(%arg0 : tensor<2x8x6x5xf32>) outs(%{{.*}} : tensor<2x6x5x8xf32>)
// CHECK-NOT:     x6x5xf32
// CHECK:         tensor.concat dim(3)
// CHECK-NOT:     x6x5xf32
// CHECK:         tensor.pad %{{.*}} low[0, 1, 1, 0] high[0, 1, 1, 0]
// CHECK-NOT:     x6x5xf32
// CHECK:         "reduction", "reduction", "reduction"
// CHECK:         outs(%{{.*}} : tensor<2x8x6x5xf32>)
// CHECK-NOT:     linalg.generic
// CHECK:         return
func.func @stays_channels_last(%x: !nchw, %w: !filters, %bias: tensor<8x1x1xf32>, %v: tensor<8x16x3x3xf32>) -> !nchw {
  %sums = graph.conv2d %x, %w {padding = array<i64: 1, 1, 1, 1>} : (!nchw, !filters) -> !nchw
  %y = graph.add %sums, %bias : (!nchw, tensor<8x1x1xf32>) -> !nchw
  %pooled = graph.max_pool2d %y {pool_size = array<i64: 3, 3>, padding = array<i64: 1, 1, 1, 1>} : (!nchw) -> !nchw
  %both = graph.concat %y, %pooled {axis = 1} : (!nchw, !nchw) -> tensor<2x16x6x5xf32>
  %z = graph.conv2d %both, %v {padding = array<i64: 1, 1, 1, 1>} : (tensor<2x16x6x5xf32>, tensor<8x16x3x3xf32>) -> !nchw
  return %z : !nchw
}

// CHECK-LABEL: @cancels
// CHECK-NEXT:    tensor.empty
// CHECK-NEXT:    linalg.generic {{.*}} ins(%arg0 : tensor<2x6x5x8xf32>) outs(%{{.*}} : tensor<2x6x5x8xf32>)
// CHECK-NOT:     linalg.generic
// CHECK:         return
func.func @cancels(%x: !nhwc) -> !nhwc {
  %there = graph.permute_dims %x {axes = array<i64: 0, 3, 1, 2>} : (!nhwc) -> !nchw
  %y = graph.exp %there : (!nchw) -> !nchw
  %back = graph.permute_dims %y {axes = array<i64: 0, 2, 3, 1>} : (!nchw) -> !nhwc
  return %back : !nhwc
}

// Past the concatenation it would be a larger copy of its own.
// CHECK-LABEL: @nothing_to_cancel
// CHECK:         math.exp
// CHECK:         } -> tensor<2x8x6x5xf32>
// CHECK-NEXT:    %[[BOTH:.*]] = tensor.concat dim(1)
// CHECK-NEXT:    return %[[BOTH]]
func.func @nothing_to_cancel(%x: !nhwc, %other: !nchw) -> tensor<2x16x6x5xf32> {
  %there = graph.permute_dims %x {axes = array<i64: 0, 3, 1, 2>} : (!nhwc) -> !nchw
  %y = graph.exp %there : (!nchw) -> !nchw
  %both = graph.concat %y, %other {axis = 1} : (!nchw, !nchw) -> tensor<2x16x6x5xf32>
  return %both : tensor<2x16x6x5xf32>
}

// CHECK-LABEL: @reshaped_epilogue
// CHECK-NOT:     tensor.expand_shape
// CHECK:         "reduction"{{.*}} outs(%{{.*}} : tensor<2x3x8xf32>)
// CHECK-NOT:     tensor.expand_shape
// CHECK:         math.tanh
func.func @reshaped_epilogue(%x: tensor<6x4xf32>, %w: tensor<4x8xf32>) -> tensor<2x3x8xf32> {
  %shape = dims.const [2, 3, 8]
  %product = graph.matmul %x, %w : (tensor<6x4xf32>, tensor<4x8xf32>) -> tensor<6x8xf32>
  %split = graph.reshape %product, %shape : (tensor<6x8xf32>, !dims.shape<3>) -> tensor<2x3x8xf32>
  %y = graph.tanh %split : (tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
  return %y : tensor<2x3x8xf32>
}

// A softmax fuses only while all of its steps have the same rows.
// CHECK-LABEL: @reshaped_softmax
// CHECK:         tensor.expand_shape {{.*}} into tensor<2x3x8xf32>
func.func @reshaped_softmax(%x: tensor<6x8xf32>) -> tensor<2x3x8xf32> {
  %shape = dims.const [2, 3, 8]
  %weights = graph.softmax %x {axis = 1} : (tensor<6x8xf32>) -> tensor<6x8xf32>
  %split = graph.reshape %weights, %shape : (tensor<6x8xf32>, !dims.shape<3>) -> tensor<2x3x8xf32>
  %y = graph.tanh %split : (tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
  return %y : tensor<2x3x8xf32>
}

// The pieces of the last loop are too short for a product's tiles.
// CHECK-LABEL: @few_columns
// CHECK:         "reduction"{{.*}} outs(%{{.*}} : tensor<6x8xf32>)
func.func @few_columns(%x: tensor<6x4xf32>, %w: tensor<4x8xf32>) -> tensor<6x4x2xf32> {
  %shape = dims.const [6, 4, 2]
  %product = graph.matmul %x, %w : (tensor<6x4xf32>, tensor<4x8xf32>) -> tensor<6x8xf32>
  %split = graph.reshape %product, %shape : (tensor<6x8xf32>, !dims.shape<3>) -> tensor<6x4x2xf32>
  %y = graph.tanh %split : (tensor<6x4x2xf32>) -> tensor<6x4x2xf32>
  return %y : tensor<6x4x2xf32>
}

// The merge waits for the epilogue, but not for the softmax.
// CHECK-LABEL: @merged_epilogue
// CHECK:         math.tanh
// CHECK-NOT:     linalg.generic
// CHECK:         tensor.collapse_shape
// CHECK:         math.exp
func.func @merged_epilogue(%x: tensor<2x3x4xf32>, %w: tensor<4x8xf32>) -> tensor<6x8xf32> {
  %shape = dims.const [6, 8]
  %product = graph.matmul %x, %w : (tensor<2x3x4xf32>, tensor<4x8xf32>) -> tensor<2x3x8xf32>
  %rows = graph.reshape %product, %shape : (tensor<2x3x8xf32>, !dims.shape<2>) -> tensor<6x8xf32>
  %y = graph.tanh %rows : (tensor<6x8xf32>) -> tensor<6x8xf32>
  %weights = graph.softmax %y {axis = 1} : (tensor<6x8xf32>) -> tensor<6x8xf32>
  return %weights : tensor<6x8xf32>
}

// CHECK-LABEL: @joined_heads
// CHECK:         %[[MIXED:.*]] = linalg.generic {{.*}}"reduction"{{.*}} outs(%{{.*}} : tensor<5x2x8xf32>)
// CHECK:         tensor.collapse_shape %[[MIXED]]
func.func @joined_heads(%weights: tensor<2x5x5xf32>, %values: tensor<2x5x8xf32>) -> tensor<5x16xf32> {
  %shape = dims.const [5, 16]
  %mixed = graph.matmul %weights, %values : (tensor<2x5x5xf32>, tensor<2x5x8xf32>) -> tensor<2x5x8xf32>
  %rows = graph.permute_dims %mixed {axes = array<i64: 1, 0, 2>} : (tensor<2x5x8xf32>) -> tensor<5x2x8xf32>
  %joined = graph.reshape %rows, %shape : (tensor<5x2x8xf32>, !dims.shape<2>) -> tensor<5x16xf32>
  return %joined : tensor<5x16xf32>
}

// CHECK-LABEL: @slice
// CHECK:         cf.assert {{.*}} "'tensor.extract_slice' op takes
// CHECK:         linalg.generic
// CHECK:           tensor.extract %arg0
func.func @slice(%x: tensor<9xf32>, %first: index) -> tensor<3xf32> {
  %y = tensor.extract_slice %x[%first] [3] [2] : tensor<9xf32> to tensor<3xf32>
  return %y : tensor<3xf32>
}
