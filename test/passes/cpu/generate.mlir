// RUN: ferrolect-opt %s --split-input-file --ferrolect-to-linalg --ferrolect-fuse=reductions=true --ferrolect-bufferize \
// RUN:   --ferrolect-generate-cpu=arch=avx2 | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: ferrolect-opt %s --split-input-file --ferrolect-to-linalg --ferrolect-fuse=reductions=true --ferrolect-bufferize \
// RUN:   --ferrolect-generate-cpu=arch=avx512 | FileCheck %s --check-prefixes=CHECK,AVX512
// RUN: ferrolect-opt %s --split-input-file --ferrolect-to-linalg --ferrolect-fuse=reductions=true --ferrolect-bufferize \
// RUN:   --ferrolect-generate-cpu=arch=aarch64 | FileCheck %s --check-prefixes=CHECK,NEON

// The dimensions merge into one loop over four registers, and equal kernels are one function.
//  CHECK-LABEL: @merged
//        CHECK:   call @[[KERNEL:kernel[0-9]+]]
//        CHECK:   call @[[KERNEL]]
//        CHECK: func.func private @[[KERNEL]]{{.*}}ferrolect.kernel
//        CHECK:   scf.for
//    CHECK-NOT:   scf.for
//         AVX2:     arith.negf %{{.+}} : vector<32xf32>
//       AVX512:     arith.negf %{{.+}} : vector<64xf32>
//         NEON:     arith.negf %{{.+}} : vector<16xf32>
//    CHECK-NOT: nontemporal
//    CHECK-NOT: func.func private
func.func @merged(%x: tensor<9x50x3xf32>, %y: tensor<1350xf32>) -> (tensor<9x50x3xf32>, tensor<1350xf32>) {
  %a = graph.negative %x : (tensor<9x50x3xf32>) -> tensor<9x50x3xf32>
  %b = graph.negative %y : (tensor<1350xf32>) -> tensor<1350xf32>
  return %a, %b : tensor<9x50x3xf32>, tensor<1350xf32>
}

// -----

// Rows of three fill the lanes, and the bias is spread over them before the loop.
// CHECK-LABEL: @packed
//       CHECK:   vector.shuffle %{{.+}} [0, 1, 3, 0, 1, 3, 0, 1
//       CHECK:   scf.for
//        AVX2:     arith.addf %{{.+}} : vector<16xf32>
//        AVX2:     arith.addf %{{.+}} : vector<8xf32>
func.func @packed(%x: tensor<1000x3xf32>, %bias: tensor<3xf32>) -> tensor<1000x3xf32> {
  %y = graph.add %x, %bias : (tensor<1000x3xf32>, tensor<3xf32>) -> tensor<1000x3xf32>
  return %y : tensor<1000x3xf32>
}

// -----

// CHECK-LABEL: @larger_than_the_cache
//       CHECK:   memref.prefetch
//        AVX2:   vector.store {{.*}}nontemporal = true
//        AVX2:   llvm.fence seq_cst
//    NEON-NOT:   nontemporal
func.func @larger_than_the_cache(%x: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %y = graph.negative %x : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %y : tensor<4096x4096xf32>
}

// -----

// Each of the four samples is a permute, and none a gather. The tables are kept.
//    CHECK-LABEL: @resize
//          CHECK:   memref.alloc() {ferrolect.persistent}
//      CHECK-NOT:   vector.gather
//   AVX2-COUNT-4:   "llvm.x86.avx2.permd"
// AVX512-COUNT-4:   "llvm.x86.avx512.permvar.si.512"
//   NEON-COUNT-8:   "llvm.aarch64.neon.tbl2"
//      CHECK-NOT:   llvm.call_intrinsic
//      CHECK-NOT:   vector.gather
func.func @resize(%x: tensor<1x9x9x2xf32>) -> tensor<1x17x17x2xf32> {
  %scale = dims.const [2, 1, 2, 1]
  %zero = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %zero, %zero : tensor<1x9x9x2xf32> -> tensor<1x17x17x2xf32>
  return %y : tensor<1x17x17x2xf32>
}

// -----

// The sums fill the registers, and the epilogue is in the same kernel.
//     CHECK-LABEL: @product
//           CHECK:   call @kernel
//       CHECK-NOT:   call @kernel
//   AVX2-COUNT-12:   math.fma %{{.+}} : vector<8xf32>
// AVX512-COUNT-24:   math.fma %{{.+}} : vector<16xf32>
//       CHECK-NOT:   vector.gather
//           CHECK:   math.tanh
func.func @product(%a: tensor<96x80xf32>, %b: tensor<80x192xf32>) -> tensor<96x192xf32> {
  %c = graph.matmul %a, %b : (tensor<96x80xf32>, tensor<80x192xf32>) -> tensor<96x192xf32>
  %y = graph.tanh %c : (tensor<96x192xf32>) -> tensor<96x192xf32>
  return %y : tensor<96x192xf32>
}

// -----

// One kernel, which keeps each exponential for the division.
// CHECK-LABEL: @softmax
//       CHECK:   call @kernel
//   CHECK-NOT:   call @kernel
//       CHECK:   math.exp %{{.+}} : vector
//   CHECK-NOT:   math.exp
func.func @softmax(%x: tensor<?x256xf32>) -> tensor<?x256xf32> {
  %y = graph.softmax %x {axis = 1} : (tensor<?x256xf32>) -> tensor<?x256xf32>
  return %y : tensor<?x256xf32>
}

// -----

// CHECK-LABEL: @scan
//   CHECK-NOT:   scf.parallel
//       CHECK:   ferrolect.kernel
func.func @scan(%x: tensor<?x256xf32>) -> tensor<?x256xf32> {
  %y = graph.cumsum %x {axis = 1} : (tensor<?x256xf32>) -> tensor<?x256xf32>
  return %y : tensor<?x256xf32>
}

// -----

// The scores of a band of rows lie on the stack, and never in memory as a whole.
// CHECK-LABEL: @attention
//   CHECK-NOT:   4x512x512
//       CHECK:   call @kernel
//   CHECK-NOT:   call @kernel
func.func @attention(%q: tensor<4x512x64xf32>, %k: tensor<4x64x512xf32>, %v: tensor<4x512x64xf32>) -> tensor<4x512x64xf32> {
  %scores = graph.matmul %q, %k : (tensor<4x512x64xf32>, tensor<4x64x512xf32>) -> tensor<4x512x512xf32>
  %weights = graph.softmax %scores {axis = 2} : (tensor<4x512x512xf32>) -> tensor<4x512x512xf32>
  %y = graph.matmul %weights, %v : (tensor<4x512x512xf32>, tensor<4x512x64xf32>) -> tensor<4x512x64xf32>
  return %y : tensor<4x512x64xf32>
}
