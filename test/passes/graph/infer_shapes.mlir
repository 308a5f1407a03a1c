// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics --graph-infer-shapes | FileCheck %s

// CHECK-LABEL: @unranked_chain(
// CHECK-SAME: -> tensor<2x3xf32>
// CHECK-NEXT: graph.add {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: graph.exp %0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
func.func @unranked_chain(%a: tensor<2x1xf32>, %b: tensor<3xf32>) -> tensor<*xf32> {
  %0 = graph.add %a, %b : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<*xf32>
  %1 = graph.exp %0 : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: @cast_that_hides(
// CHECK-NEXT: graph.exp %arg0 : (tensor<4xf32>) -> tensor<4xf32>
func.func @cast_that_hides(%x: tensor<4xf32>) -> tensor<*xf32> {
  %0 = tensor.cast %x : tensor<4xf32> to tensor<*xf32>
  %1 = graph.exp %0 : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: @cast_that_tells(
// CHECK-SAME: -> tensor<4xf32>
// CHECK-NEXT: tensor.cast
func.func @cast_that_tells(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  %1 = graph.exp %0 : (tensor<4xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// The callee comes later in the file, and is refined first.
// CHECK-LABEL: @caller(
// CHECK-SAME: -> tensor<4xf32>
// CHECK-NEXT: call @callee(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
func.func @caller(%x: tensor<4xf32>) -> tensor<*xf32> {
  %0 = call @callee(%x) : (tensor<4xf32>) -> tensor<*xf32>
  %1 = graph.exp %0 : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

func.func private @callee(%x: tensor<4xf32>) -> tensor<*xf32> {
  %0 = graph.exp %x : (tensor<4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @recursive(
// CHECK-SAME: -> tensor<?xf32>
// CHECK: tensor.cast
func.func @recursive(%x: tensor<4xf32>) -> tensor<?xf32> {
  %0 = call @recursive(%x) : (tensor<4xf32>) -> tensor<?xf32>
  %1 = graph.add %0, %x : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @address_taken(
// CHECK-SAME: -> tensor<?xf32>
func.func @address_taken(%x: tensor<4xf32>) -> tensor<?xf32> {
  %f = constant @address_taken : (tensor<4xf32>) -> tensor<?xf32>
  %0 = graph.exp %x : (tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @branches(
// CHECK-SAME: -> tensor<4x?xf32>
// CHECK: scf.if %arg0 -> (tensor<4x?xf32>)
func.func @branches(%c: i1, %a: tensor<4x2xf32>, %b: tensor<4x3xf32>) -> tensor<*xf32> {
  %0 = scf.if %c -> tensor<*xf32> {
    %1 = graph.exp %a : (tensor<4x2xf32>) -> tensor<*xf32>
    scf.yield %1 : tensor<*xf32>
  } else {
    %1 = graph.exp %b : (tensor<4x3xf32>) -> tensor<*xf32>
    scf.yield %1 : tensor<*xf32>
  }
  %2 = graph.abs %0 : (tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// What a loop carries keeps its type, since that has to fit every iteration.
// CHECK-LABEL: @loop(
// CHECK: %[[SUM:.*]] = graph.add {{.*}} -> tensor<4xf32>
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %[[SUM]] : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT: scf.yield %[[CAST]]
func.func @loop(%n: index, %first: tensor<?xf32>, %x: tensor<4xf32>) -> tensor<?xf32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%sum = %first) -> tensor<?xf32> {
    %1 = graph.add %sum, %x : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
    scf.yield %1 : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// -----

func.func @rank_revealed(%x: tensor<2xf32>) -> !dims.shape<2> {
  %0 = graph.exp %x : (tensor<2xf32>) -> tensor<*xf32>
  // expected-error @+1 {{gives 2 extents for tensor<2xf32>}}
  %1 = dims.of %0 : tensor<*xf32> -> !dims.shape<2>
  return %1 : !dims.shape<2>
}

// -----

func.func @contradiction(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<?xf32> {
  %0 = graph.exp %a : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @+1 {{cannot broadcast extents 2 and 3}}
  %1 = graph.add %0, %b : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
