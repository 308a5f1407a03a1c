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

// -----

// A softmax is one kernel, which reads its row once. A warp shares each reduction.
// CHECK-LABEL: func.func @softmax
// CHECK:         gpu.launch_func
// CHECK-NOT:     gpu.launch_func
// CHECK:       gpu.func
// CHECK-COUNT-4:   vector.load
// CHECK-NOT:       vector.load
// CHECK-COUNT-10:  gpu.shuffle xor
// CHECK-NOT:       vector.load
// CHECK:         gpu.return
func.func @softmax(%x: tensor<8192x512xf32>) -> tensor<8192x512xf32> {
  %y = graph.softmax %x : (tensor<8192x512xf32>) -> tensor<8192x512xf32>
  return %y : tensor<8192x512xf32>
}

// -----

// A sum with one result is cut into pieces, which a second kernel adds up.
// CHECK-LABEL: func.func @total
// CHECK:         memref.alloc() {{.*}} : memref<128xf32>
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT:     gpu.launch_func
func.func @total(%x: tensor<1048576xf32>) -> tensor<f32> {
  %y = graph.sum %x : (tensor<1048576xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// A product and its epilogue are one kernel, whose factors go through shared memory.
// CHECK-LABEL: func.func @dense
// CHECK:         gpu.launch_func
// CHECK-NOT:     gpu.launch_func
// CHECK:       gpu.func {{.*}} workgroup(%{{.+}} : memref<{{.+}}xf32, #gpu.address_space<workgroup>>, %
// CHECK:         gpu.barrier
// CHECK:         scf.for
// CHECK:           math.fma {{.*}} : vector<4xf32>
// CHECK:           gpu.barrier
// CHECK:         arith.maximumf
func.func @dense(%a: tensor<4096x256xf32>, %b: tensor<256x4096xf32>) -> tensor<4096x4096xf32> {
  %product = graph.matmul %a, %b : (tensor<4096x256xf32>, tensor<256x4096xf32>) -> tensor<4096x4096xf32>
  %y = graph.relu %product : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %y : tensor<4096x4096xf32>
}
