// RUN: ferrolect-opt %s --ferrolect-to-llvm=arch=avx2 | FileCheck %s --implicit-check-not=malloc --implicit-check-not=abort
// RUN: ferrolect-opt %s --ferrolect-to-llvm=arch=avx2 --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=LOCATIONS

// Memory, threads and failure all go through the frame, and the message keeps the op's place.
// CHECK: llvm.func @main(%{{[^:]+}}: !llvm.ptr) -> i32
// CHECK: llvm.func internal @kernel{{[0-9]+}}(%{{[^:]+}}: !llvm.ptr, %{{[^:]+}}: i64, %{{[^:]+}}: i64)
// CHECK: abi.mlir:[[#@LINE+4]]:8: 'graph.add' op cannot broadcast extents {} and {}
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  // Fused ops keep their own places down to the instructions.
  // LOCATIONS: llvm.fadd {{.*}}vector{{.*}}abi.mlir":[[#@LINE+1]]:8)
  %a = graph.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  // LOCATIONS: llvm.fmul {{.*}}vector{{.*}}abi.mlir":[[#@LINE+1]]:8)
  %b = graph.square %a : (tensor<?xf32>) -> tensor<?xf32>
  return %b : tensor<?xf32>
}
