// RUN: ferrolect-opt %s --ferrolect-bufferize --split-input-file --verify-diagnostics | FileCheck %s

!t = tensor<4xf32>
#each = affine_map<(i) -> (i)>
#accumulate = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}

// A tensor with one use is updated in place, here inside the result's own buffer.
// CHECK-LABEL: @in_place(%arg0: memref<4xf32>) -> memref<4xf32>
// CHECK:         %[[OUT:.*]] = memref.alloc() {ferrolect.result = 0 : i64}
// CHECK-NOT:     memref.alloc
// CHECK:         ins(%arg0 : memref<4xf32>) outs(%[[OUT]]
// CHECK-NOT:     memref.alloc
// CHECK:         return %[[OUT]]
func.func @in_place(%x: !t) -> !t {
  %ones = arith.constant dense<1.0> : !t
  %y = linalg.generic #accumulate ins(%x : !t) outs(%ones : !t) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: @argument_is_never_written
// CHECK:         %[[COPY:.*]] = memref.alloc()
// CHECK-NEXT:    linalg.generic {{.*}} ins(%arg0 : memref<4xf32>) outs(%[[COPY]]
// CHECK:         memref.store %{{.*}}, %[[COPY]]
func.func @argument_is_never_written(%x: !t) -> !t {
  %index = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %y = tensor.insert %zero into %x[%index] : !t
  return %y : !t
}

// CHECK-LABEL: @storage(%arg0: memref<3xi8>, %arg1: memref<i64>) -> (memref<3xi8>, memref<i64>, memref<2xi64>)
// CHECK:       memref.global "private" constant @{{.*}} : memref<2xi64> = dense<[-1, 5]>
func.func @storage(%flags: tensor<3xi1>, %wide: i48) -> (tensor<3xi1>, i48, tensor<2xi48>) {
  %table = arith.constant dense<[-1, 5]> : tensor<2xi48>
  return %flags, %wide, %table : tensor<3xi1>, i48, tensor<2xi48>
}

// -----

func.func @unsupported(%x: tensor<4xf32>, %shape: tensor<2xindex>) -> tensor<2x2xf32> {
  // expected-error @below {{'tensor.reshape' op cannot be compiled on tensors; write it as a linalg.generic}}
  %y = tensor.reshape %x(%shape) : (tensor<4xf32>, tensor<2xindex>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

func.func @unranked(%x: tensor<*xf32>) -> tensor<4xf32> {
  // expected-error @below {{cannot be compiled while a rank is unknown}}
  %y = tensor.cast %x : tensor<*xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{has several blocks; write its control flow with scf}}
func.func @blocks(%x: tensor<4xf32>) -> tensor<4xf32> {
  cf.br ^exit
^exit:
  return %x : tensor<4xf32>
}
