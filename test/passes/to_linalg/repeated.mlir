// Ops that look alike share a generic as their template. Each must still get its own operands,
// location, signedness and constants.
// RUN: ferrolect-opt %s --convert-graph-to-linalg --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

!signed = tensor<4xi8>
!unsigned = tensor<4xui8>

// CHECK-LABEL: @static
func.func @static(%a: !signed, %b: !signed, %u: !unsigned) -> (!signed, !unsigned) {
  // CHECK: %[[FIRST:.*]] = linalg.generic {{.*}} ins(%arg0, %arg0 :
  // CHECK: arith.maxsi {{.*}} loc("first")
  %first = graph.maximum %a, %a : (!signed, !signed) -> !signed loc("first")
  // CHECK: %[[EMPTY:.*]] = tensor.empty() {{.*}} loc("second")
  // CHECK-NEXT: linalg.generic {{.*}} ins(%arg1, %[[FIRST]] : {{.*}} outs(%[[EMPTY]] :
  // CHECK-NEXT: ^bb0(%[[X:.*]]: i8 loc("second"), %[[Y:.*]]: i8 loc("second"), %
  // CHECK-NEXT: arith.maxsi %[[X]], %[[Y]] {{.*}} loc("second")
  %second = graph.maximum %b, %first : (!signed, !signed) -> !signed loc("second")
  // CHECK: arith.maxui
  %third = graph.maximum %u, %u : (!unsigned, !unsigned) -> !unsigned
  // CHECK: arith.constant 3 : i8
  // CHECK: arith.constant 5 : i8
  %three = graph.constant dense<3> : !signed
  %five = graph.constant dense<5> : !signed
  %fourth = graph.maximum %second, %three : (!signed, !signed) -> !signed
  %fifth = graph.maximum %fourth, %five : (!signed, !signed) -> !signed
  return %fifth, %third : !signed, !unsigned
}

// CHECK-LABEL: @dynamic
func.func @dynamic(%a: tensor<?xf32>, %b: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  // CHECK-DAG: %[[A:.*]] = tensor.dim %arg0
  // CHECK-DAG: %[[B:.*]] = tensor.dim %arg1
  // CHECK: tensor.empty(%[[A]])
  // CHECK: %[[EMPTY:.*]] = tensor.empty(%[[B]])
  // CHECK-NEXT: ins(%arg1 : tensor<?xf32>) outs(%[[EMPTY]] :
  %first = graph.exp %a : (tensor<?xf32>) -> tensor<?xf32>
  %second = graph.exp %b : (tensor<?xf32>) -> tensor<?xf32>
  return %first, %second : tensor<?xf32>, tensor<?xf32>
}
