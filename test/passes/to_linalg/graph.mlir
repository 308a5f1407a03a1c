// RUN: ferrolect-opt %s --convert-graph-to-linalg --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-local-scope | FileCheck %s --implicit-check-not="= graph." --implicit-check-not=unrealized

// CHECK-LABEL: @static_broadcast
// CHECK: %[[OUT:.*]] = tensor.empty() : tensor<2x3xf32>
// CHECK: linalg.generic
// CHECK-SAME: [affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK-SAME: ["parallel", "parallel"]
// CHECK-SAME: ins(%arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32>) outs(%[[OUT]] :
// CHECK-NEXT: ^bb0(%[[A:.*]]: f32, %[[B:.*]]: f32, %{{.*}}: f32)
// CHECK-NEXT: %[[DIFFERENCE:.*]] = arith.subf %[[A]], %[[B]] : f32
// CHECK-NEXT: linalg.yield %[[DIFFERENCE]]
func.func @static_broadcast(%a: tensor<2x1xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = graph.subtract %a, %b : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// A splat on either side is a scalar in the kernel, and no tensor is left of it.
// CHECK-LABEL: @splats
// CHECK-NOT: dense
// CHECK: ins(%arg0 : tensor<8xf32>)
// CHECK: %[[TWO:.*]] = arith.constant 2.000000e+00 : f32
// CHECK: arith.divf %[[TWO]], %in
// CHECK: ins(%{{[0-9]+}} : tensor<8xf32>)
// CHECK: %[[THREE:.*]] = arith.constant 3.000000e+00 : f32
// CHECK: math.powf %in, %[[THREE]]
func.func @splats(%x: tensor<8xf32>) -> tensor<8xf32> {
  %two = graph.constant dense<2.0> : tensor<f32>
  %three = graph.constant dense<3.0> : tensor<8xf32>
  %y = graph.divide %two, %x : (tensor<f32>, tensor<8xf32>) -> tensor<8xf32>
  %z = graph.power %y, %three : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %z : tensor<8xf32>
}

// CHECK-LABEL: @unsigned
// CHECK-SAME: (%arg0: tensor<2xi8> {graph.unsigned}) -> (tensor<2xi8> {graph.unsigned})
// CHECK: arith.constant dense<[1, -1]> : tensor<2xi8>
// CHECK: arith.maxui
func.func @unsigned(%x: tensor<2xui8>) -> tensor<2xui8> {
  %c = graph.constant dense<[1, 255]> : tensor<2xui8>
  %y = graph.maximum %x, %c : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xui8>
  return %y : tensor<2xui8>
}

// The guards against divisors of 0 and -1 go when the divisor is known.
// CHECK-LABEL: @constant_divisor
// CHECK-NOT: arith.select
// CHECK: arith.divsi %in, %c7_i32
// CHECK-NEXT: linalg.yield
func.func @constant_divisor(%x: tensor<8xi32>) -> tensor<8xi32> {
  %c = graph.constant dense<7> : tensor<i32>
  %y = graph.divide %x, %c : (tensor<8xi32>, tensor<i32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// Either extent may be 1, so both operands are read by index. One check, outside, serves both ops.
// CHECK-LABEL: @dynamic_broadcast
// CHECK: cf.assert {{.*}}cannot broadcast extents
// CHECK-NOT: cf.assert
// CHECK: linalg.generic
// CHECK: tensor.extract %arg0
// CHECK: tensor.extract %arg1
// CHECK-NOT: cf.assert
// CHECK: return
func.func @dynamic_broadcast(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %y = graph.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %z = graph.multiply %y, %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// CHECK-LABEL: @extents_known_equal
// CHECK-NOT: {{cf.assert|tensor.extract}}
// CHECK: return
func.func @extents_known_equal(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = graph.exp %x : (tensor<?xf32>) -> tensor<?xf32>
  %z = graph.add %y, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @below {{cannot be lowered while the rank of tensor<*xf32> is unknown}}
  %y = graph.exp %x : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
