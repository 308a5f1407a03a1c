// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics --graph-infer-shapes --canonicalize | FileCheck %s

// CHECK-LABEL: @constant(
// CHECK-NEXT{LITERAL}: graph.constant dense<[[1, 1, 1], [2, 2, 2]]> : tensor<2x3xi8>
func.func @constant() -> tensor<*xi8> {
  %x = graph.constant dense<[[1], [2]]> : tensor<2x1xi8>
  %shape = dims.const [2, 3]
  %y = graph.broadcast_to %x, %shape : (tensor<2x1xi8>, !dims.shape<2>) -> tensor<*xi8>
  return %y : tensor<*xi8>
}

// Only an extent of 1 can change.
// CHECK-LABEL: @run_time_shape(
// CHECK-SAME: -> tensor<?x2x?xi8>
func.func @run_time_shape(%x: tensor<2x1xi8>, %shape: !dims.shape<3>) -> tensor<*xi8> {
  %y = graph.broadcast_to %x, %shape : (tensor<2x1xi8>, !dims.shape<3>) -> tensor<*xi8>
  return %y : tensor<*xi8>
}

// -----

func.func @mismatch(%x: tensor<2xi8>) {
  %shape = dims.const [4]
  // expected-error @+1 {{cannot broadcast extent 2 to 4}}
  %y = graph.broadcast_to %x, %shape : (tensor<2xi8>, !dims.shape<1>) -> tensor<4xi8>
  return
}

// -----

func.func @negative(%x: tensor<1xi8>) {
  %shape = dims.const [-1]
  // expected-error @+1 {{cannot make an extent of -1}}
  %y = graph.broadcast_to %x, %shape : (tensor<1xi8>, !dims.shape<1>) -> tensor<?xi8>
  return
}
