// RUN: ferrolect-opt %s --split-input-file --ferrolect-to-gpu | FileCheck %s

// A fused group is one kernel. Rows of whole vectors need no tail, and the bias is loaded wide too.
// CHECK-LABEL: func.func @rows
// CHECK:         gpu.launch_func
// CHECK-NOT:     gpu.launch_func
// CHECK:       gpu.func
// CHECK:         %[[BLOCK:.+]] = gpu.block_id x
// CHECK:         gpu.thread_id x
// CHECK:         %[[INSIDE:.+]] = arith.cmpi ult
// CHECK:         scf.if %[[INSIDE]]
// CHECK-COUNT-2:   vector.load {{.*}} {alignment = 16 : i64} : memref<?xf16>, vector<8xf16>
// CHECK:           vector.store {{.*}} {alignment = 16 : i64} : memref<?xf16>, vector<8xf16>
// CHECK-NOT:     memref.store
func.func @rows(%x: tensor<100x64xf16>, %bias: tensor<64xf16>) -> tensor<100x64xf16> {
  %sum = graph.add %x, %bias : (tensor<100x64xf16>, tensor<64xf16>) -> tensor<100x64xf16>
  %y = graph.square %sum : (tensor<100x64xf16>) -> tensor<100x64xf16>
  return %y : tensor<100x64xf16>
}

// -----

// Rows of three do not stop wide accesses to the large tensors. The last elements go one by one.
// CHECK-LABEL: func.func @pixels
// CHECK:       gpu.func
// CHECK-DAG:     vector.load {{.*}} {alignment = 4 : i64} : memref<?xi8>, vector<4xi8>
// CHECK-DAG:     vector.from_elements {{.*}} : vector<4xf32>
// CHECK:         vector.store {{.*}} {alignment = 16 : i64}
// CHECK:       } else {
// CHECK:         memref.store
func.func @pixels(%x: tensor<?x3xui8>, %scale: tensor<3xf32>) -> tensor<?x3xf32> {
  %wide = graph.astype %x : (tensor<?x3xui8>) -> tensor<?x3xf32>
  %y = graph.multiply %wide, %scale : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}
