// DEFINE: %{fuse} = graph-fuse-by-pattern{patterns=%S/Inputs/patterns.mlir explain}
// RUN: ferrolect-opt %s --pass-pipeline='builtin.module(%{fuse})' -o %t
// RUN: FileCheck %s --implicit-check-not=graph.composite < %t
// RUN: ferrolect-opt %t --pass-pipeline='builtin.module(%{fuse})' | diff - %t
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(%{fuse})' | diff - %t

!t = tensor<4xf32>

// The longer pattern wins, and its inner value becomes a second result.
// CHECK:      @[[FUSED:npu_exp_add_[0-9]+]](%arg0: {{.*}}, %arg1: {{.*}} {graph.composite = "npu.exp_add"}
// CHECK-NEXT:   %[[E:.*]] = graph.exp %arg0
// CHECK-NEXT:   %[[S:.*]] = graph.add %[[E]], %arg1
// CHECK-NEXT:   return %[[E]], %[[S]]
// CHECK:      @inner_value
// CHECK-NEXT:   %[[R:.*]]:2 = call @[[FUSED]](%arg0, %arg1)
// CHECK-NEXT:   %[[N:.*]] = graph.negative %[[R]]#0
// CHECK-NEXT:   return %[[R]]#1, %[[N]]
func.func @inner_value(%x: !t, %y: !t) -> (!t, !t) {
  %e = graph.exp %x : (!t) -> !t
  %n = graph.negative %e : (!t) -> !t
  %s = graph.add %e, %y : (!t, !t) -> !t
  return %s, %n : !t, !t
}

// CHECK:      @[[EXP:npu_exp_[0-9]+]]{{.*}} {graph.composite = "npu.exp"}
// CHECK:      @cycle
// CHECK-NEXT:   call @[[EXP]]
// CHECK-NEXT:   graph.negative
// CHECK-NEXT:   graph.add {{.*}}"npu.exp_add: would form a cycle"
func.func @cycle(%x: !t) -> !t {
  %e = graph.exp %x : (!t) -> !t
  %n = graph.negative %e : (!t) -> !t
  %s = graph.add %e, %n : (!t, !t) -> !t
  return %s : !t
}

// Either match alone is fine, but the two would each wait for the other.
// CHECK-LABEL: @cycle_between_matches
// CHECK-NEXT:    call @[[EXP]](%arg0)
// CHECK-NEXT:    call @[[FUSED]]
// CHECK-NEXT:    graph.add {{.*}}"npu.exp_add: would form a cycle"
func.func @cycle_between_matches(%x: !t, %y: !t) -> (!t, !t) {
  %a = graph.exp %x : (!t) -> !t
  %b = graph.exp %y : (!t) -> !t
  %c = graph.add %a, %b : (!t, !t) -> !t
  %d = graph.add %b, %a : (!t, !t) -> !t
  return %c, %d : !t, !t
}

// CHECK:      (%arg0: tensor<4xf32>) {{.*}} {graph.composite = "npu.square"}
// CHECK:      @same_value
// CHECK-NEXT:   call @npu_square
// CHECK-NEXT:   graph.multiply
func.func @same_value(%x: !t) -> !t {
  %a = graph.multiply %x, %x : (!t, !t) -> !t
  %b = graph.multiply %a, %x : (!t, !t) -> !t
  return %b : !t
}

// Functions are shared only where their constants are equal, down to the sign of a zero.
// CHECK:      @[[PLUS:npu_scale_[0-9]+]]{{.*}} {graph.composite = "npu.scale"}
// CHECK-NEXT:   dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 0.000000e+00]>
// CHECK:      @[[MINUS:npu_scale_[0-9]+]]{{.*}} {graph.composite = "npu.scale"}
// CHECK-NEXT:   dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, -0.000000e+00]>
// CHECK:      @constants
// CHECK-NEXT:   %[[KEPT:.*]] = graph.constant
// CHECK-NEXT:   call @[[PLUS]](%arg0)
// CHECK-NEXT:   call @[[MINUS]](%
// CHECK-NEXT:   scf.if
// CHECK-NEXT:     call @[[PLUS]](%
// CHECK:          scf.yield %[[KEPT]]
func.func @constants(%x: !t, %flag: i1) -> !t {
  %one = graph.constant dense<[1.0, 2.0, 3.0, 0.0]> : !t
  %two = graph.constant dense<[1.0, 2.0, 3.0, -0.0]> : !t
  %three = graph.constant dense<[1.0, 2.0, 3.0, 0.0]> : !t
  %a = graph.multiply %x, %one : (!t, !t) -> !t
  %b = graph.multiply %a, %two : (!t, !t) -> !t
  %c = scf.if %flag -> !t {
    %d = graph.multiply %b, %three : (!t, !t) -> !t
    scf.yield %d : !t
  } else {
    scf.yield %three : !t
  }
  return %c : !t
}

// CHECK:      {graph.composite = "dsp.transpose"}
// CHECK:      {graph.composite = "dsp.sin"}
// CHECK:      @predicates
// CHECK-NEXT:   call @dsp_transpose
// CHECK-NEXT:   graph.permute_dims {{.*}}"dsp.transpose: needs array<i64: 1, 0>, not array<i64: 0, 1>"
// CHECK-NEXT:   graph.exp {{.*}}"npu.exp: needs tensor<4xf32>, not tensor<2x2xf32>"
// CHECK-NEXT:   call @dsp_sin
// CHECK-NEXT:   graph.sin {{.*}}"dsp.sin: has_static_shape does not hold"
func.func @predicates(%x: tensor<2x2xf32>, %y: tensor<?xf32>) -> (tensor<2x2xf32>, tensor<?xf32>) {
  %a = graph.permute_dims %x {axes = array<i64: 1, 0>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = graph.permute_dims %a {axes = array<i64: 0, 1>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = graph.exp %b : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %d = graph.sin %c : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %e = graph.sin %y : (tensor<?xf32>) -> tensor<?xf32>
  return %d, %e : tensor<2x2xf32>, tensor<?xf32>
}
