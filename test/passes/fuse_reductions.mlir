// RUN: ferrolect-opt %s --ferrolect-to-linalg --ferrolect-fuse=reductions | FileCheck %s

// A norm's reductions run along the row of the kernel that uses them.
// CHECK-LABEL: @row
//       CHECK: linalg.generic
// CHECK-COUNT-2: scf.for
//   CHECK-NOT: linalg.generic
func.func @row(%x: tensor<?x64xf32>, %gamma: tensor<64xf32>) -> tensor<?x64xf32> {
  %y = graph.layer_norm %x, %gamma {axes = array<i64: 1>} : (tensor<?x64xf32>, tensor<64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}

// The bias stays with its product, although a second user could have added it again.
// CHECK-LABEL: @shared_epilogue
//       CHECK: %[[BIASED:.+]] = linalg.generic
//       CHECK:   scf.for
//       CHECK:   }
//       CHECK:   arith.addf
//       CHECK: linalg.generic {{.*}} ins(%[[BIASED]] :
//   CHECK-NOT:   arith.addf
func.func @shared_epilogue(%x: tensor<8x4xf32>, %w: tensor<4x32xf32>, %b: tensor<f32>) -> (tensor<8x32xf32>, tensor<8x32xf32>) {
  %product = graph.matmul %x, %w : (tensor<8x4xf32>, tensor<4x32xf32>) -> tensor<8x32xf32>
  %biased = graph.add %product, %b : (tensor<8x32xf32>, tensor<f32>) -> tensor<8x32xf32>
  %y = graph.tanh %biased : (tensor<8x32xf32>) -> tensor<8x32xf32>
  return %biased, %y : tensor<8x32xf32>, tensor<8x32xf32>
}

// A product is never computed twice, nor inside another.
// CHECK-LABEL: @two_products
// CHECK-COUNT-2: linalg.generic
//   CHECK-NOT: linalg.generic
func.func @two_products(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %square = graph.matmul %x, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %cube = graph.matmul %square, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %cube : tensor<8x8xf32>
}
