// RUN: ferrolect-opt %s --graph-decompose | FileCheck %s

// Narrow floats are rounded once, at the end.
// CHECK-LABEL: @softmax
// CHECK-NEXT: %[[X:.*]] = graph.astype %arg0 : (tensor<4x8xf16>) -> tensor<4x8xf32>
// CHECK: %[[TOP:.*]] = graph.max %[[X]] {axes = array<i64: 1>, keepdims}
// CHECK-NEXT: %[[SHIFTED:.*]] = graph.subtract %[[X]], %[[TOP]]
// CHECK-NEXT: %[[WEIGHTS:.*]] = graph.exp %[[SHIFTED]]
// CHECK-NEXT: %[[TOTAL:.*]] = graph.sum %[[WEIGHTS]] {axes = array<i64: 1>, keepdims}
// CHECK-NEXT: %[[SCALE:.*]] = graph.reciprocal %[[TOTAL]]
// CHECK-NEXT: %[[Y:.*]] = graph.multiply %[[WEIGHTS]], %[[SCALE]]
// CHECK-NEXT: graph.astype %[[Y]] : (tensor<4x8xf32>) -> tensor<4x8xf16>
func.func @softmax(%x: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %y = graph.softmax %x : (tensor<4x8xf16>) -> tensor<4x8xf16>
  return %y : tensor<4x8xf16>
}

// The product would stretch a row of one element, which the norm must refuse.
// CHECK-LABEL: @keeps_its_checks
// CHECK: cf.assert {{.*}} "'graph.rms_norm' op cannot broadcast extent {} to {}"
// CHECK: graph.mean
func.func @keeps_its_checks(%x: tensor<?xf32>, %gamma: tensor<8xf32>) -> tensor<?xf32> {
  %y = graph.rms_norm %x, %gamma : (tensor<?xf32>, tensor<8xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @unranked
// CHECK-NEXT: graph.softmax
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = graph.softmax %x : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
