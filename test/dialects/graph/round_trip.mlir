// RUN: ferrolect-opt %s | ferrolect-opt | FileCheck %s
// RUN: ferrolect-opt %s --mlir-print-op-generic | ferrolect-opt | FileCheck %s
// RUN: ferrolect-opt %s --emit-bytecode | ferrolect-opt | FileCheck %s

// CHECK-LABEL: @each_family
func.func @each_family(%x: tensor<?x3xf32>, %any: tensor<*xf32>, %shape: !dims.shape<3>) {
  // CHECK-NEXT: %[[C:.*]] = graph.constant dense<[1.000000e+00, 2.500000e+00, -0.000000e+00]> : tensor<3xf32>
  %c = graph.constant dense<[1.0, 2.5, -0.0]> : tensor<3xf32>
  // CHECK-NEXT: graph.exp %arg1 {note = "kept"} : (tensor<*xf32>) -> tensor<*xf32>
  %0 = graph.exp %any {note = "kept"} : (tensor<*xf32>) -> tensor<*xf32>
  // CHECK-NEXT: graph.add %arg0, %[[C]] : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %1 = "graph.add"(%x, %c) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  // CHECK-NEXT: %[[LESS:.*]] = graph.less %arg0, %[[C]] : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x?xi1>
  %2 = graph.less %x, %c : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x?xi1>
  // CHECK-NEXT: graph.where %[[LESS]], %arg0, %[[C]] : (tensor<?x?xi1>, tensor<?x3xf32>, tensor<3xf32>) -> tensor<5x3xf32>
  %3 = graph.where %2, %x, %c : (tensor<?x?xi1>, tensor<?x3xf32>, tensor<3xf32>) -> tensor<5x3xf32>
  // CHECK-NEXT: graph.astype %[[C]] : (tensor<3xf32>) -> tensor<3xui8>
  %4 = graph.astype %c : (tensor<3xf32>) -> tensor<3xui8>
  // CHECK-NEXT: graph.broadcast_to %arg0, %arg2 : (tensor<?x3xf32>, !dims.shape<3>) -> tensor<?x?x3xf32>
  %5 = graph.broadcast_to %x, %shape : (tensor<?x3xf32>, !dims.shape<3>) -> tensor<?x?x3xf32>
  return
}
