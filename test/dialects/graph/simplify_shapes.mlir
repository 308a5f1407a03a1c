// RUN: ferrolect-opt %s --canonicalize | FileCheck %s

// An identity must not remove a broadcast, or the check on one.

// CHECK-LABEL: @neutral_operand_broadcasts
// CHECK: graph.multiply
func.func @neutral_operand_broadcasts(%x: tensor<1xf32>) -> tensor<3xf32> {
  %ones = graph.constant dense<1.0> : tensor<3xf32>
  %y = graph.multiply %x, %ones : (tensor<1xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @neutral_operand_may_broadcast
// CHECK: graph.multiply
func.func @neutral_operand_may_broadcast(%x: tensor<?xf32>) -> tensor<?xf32> {
  %ones = graph.constant dense<1.0> : tensor<3xf32>
  %y = graph.multiply %x, %ones : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @neutral_operand_fits
// CHECK-NEXT: return %arg0
func.func @neutral_operand_fits(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %ones = graph.constant dense<1.0> : tensor<1x3xf32>
  %y = graph.multiply %x, %ones : (tensor<?x3xf32>, tensor<1x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: @unchosen_operand_may_broadcast
// CHECK: graph.where
func.func @unchosen_operand_may_broadcast(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %true = graph.constant dense<true> : tensor<i1>
  %z = graph.where %true, %x, %y : (tensor<i1>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// CHECK-LABEL: @absorbed_operand_may_mismatch
// CHECK: graph.multiply
func.func @absorbed_operand_may_mismatch(%x: tensor<?xi32>) -> tensor<3xi32> {
  %zeros = graph.constant dense<0> : tensor<3xi32>
  %y = graph.multiply %x, %zeros : (tensor<?xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}
