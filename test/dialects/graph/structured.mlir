// RUN: ferrolect-opt %s | ferrolect-opt --canonicalize | FileCheck %s
// RUN: ferrolect-opt %s --mlir-print-op-generic | ferrolect-opt --graph-infer-shapes | FileCheck %s --check-prefix=SHAPES

!a = tensor<2x3xf32>
!b = tensor<3x2xf32>
!pair = tuple<!a, !a>

// CHECK-LABEL: @field_of_a_new_tuple
// CHECK-NEXT:    return %arg1
func.func @field_of_a_new_tuple(%x: !a, %y: !a) -> !a {
  %t = graph.tuple %x, %y : (!a, !a) -> !pair
  %second = graph.tuple_get %t[1] : !pair
  return %second : !a
}

// CHECK-LABEL: @put_together_again
// CHECK:         %[[SWAPPED:.*]] = graph.tuple %1, %0
// CHECK-NEXT:    return %arg0, %[[SWAPPED]]
func.func @put_together_again(%t: !pair) -> (!pair, !pair) {
  %x = graph.tuple_get %t[0] : !pair
  %y = graph.tuple_get %t[1] : !pair
  %same = graph.tuple %x, %y : (!a, !a) -> !pair
  %swapped = graph.tuple %y, %x : (!a, !a) -> !pair
  return %same, %swapped : !pair, !pair
}

// CHECK-LABEL: @permutations
// CHECK-NEXT:    %[[C:.*]] = graph.constant dense<{{\[}}[1, 4], [2, 5], [3, 6]]>
// CHECK-NEXT:    return %arg0, %arg0, %[[C]]
func.func @permutations(%x: !a) -> (!a, !a, tensor<3x2xi8>) {
  %same = graph.permute_dims %x {axes = array<i64: -2, 1>} : (!a) -> !a
  %there = graph.permute_dims %x : (!a) -> !b
  %back = graph.permute_dims %there {axes = array<i64: 1, 0>} : (!b) -> !a
  %c = graph.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %t = graph.permute_dims %c : (tensor<2x3xi8>) -> tensor<3x2xi8>
  return %same, %back, %t : !a, !a, tensor<3x2xi8>
}

func.func private @kernel(memref<2x3xf32>, memref<?xi8>, memref<f32>)

// CHECK-LABEL: @kernel_calls
// CHECK-NEXT:    graph.call_kernel @kernel(%arg0, %arg1) : (tensor<2x3xf32>, !dims.shape<1>) -> (tensor<?xui8>, tensor<f32>)
// CHECK-NEXT:    return
func.func @kernel_calls(%x: !a, %shape: !dims.shape<1>) -> tensor<?xui8> {
  %used:2 = graph.call_kernel @kernel(%x, %shape) : (!a, !dims.shape<1>) -> (tensor<?xui8>, tensor<f32>)
  %unused:2 = graph.call_kernel @kernel(%x) : (!a) -> (tensor<4xi8>, tensor<f32>)
  return %used#0 : tensor<?xui8>
}

// SHAPES-LABEL: @shapes
// SHAPES-NEXT:    graph.matmul {{.*}} -> tensor<5x4x2x?xf32>
// SHAPES-NEXT:    graph.permute_dims {{.*}} -> tensor<?x2x4x5xf32>
// SHAPES-NEXT:    graph.matmul {{.*}} -> tensor<?x2x4xf32>
// SHAPES-NEXT:    graph.tuple {{.*}} (tensor<?x2x4xf32>) -> tuple<tensor<*xf32>>
func.func @shapes(%x: tensor<5x1x2x3xf32>, %y: tensor<4x?x?xf32>, %v: tensor<5xf32>) -> tuple<tensor<*xf32>> {
  %product = graph.matmul %x, %y : (tensor<5x1x2x3xf32>, tensor<4x?x?xf32>) -> tensor<*xf32>
  %reversed = graph.permute_dims %product : (tensor<*xf32>) -> tensor<*xf32>
  %column = graph.matmul %reversed, %v : (tensor<*xf32>, tensor<5xf32>) -> tensor<*xf32>
  %t = graph.tuple %column : (tensor<*xf32>) -> tuple<tensor<*xf32>>
  return %t : tuple<tensor<*xf32>>
}
