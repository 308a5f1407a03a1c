// A prefetch reaches each CPU's instruction.

// DEFINE: %{target} = avx2
// DEFINE: %{triple} = x86_64 -mcpu=broadwell
// DEFINE: %{compile} = ferrolect-opt %s --lower-intrinsics=target=%{target} --convert-to-llvm \
// DEFINE:   | mlir-translate --mlir-to-llvmir | llc -mtriple=%{triple} | FileCheck %s --check-prefix
// RUN: %{compile} X86
// REDEFINE: %{target} = avx512
// REDEFINE: %{triple} = x86_64 -mcpu=znver5
// RUN: %{compile} X86
// REDEFINE: %{target} = aarch64
// REDEFINE: %{triple} = aarch64
// RUN: %{compile} ARM

// X86: prefetcht0
// X86: prefetchnta
// X86: prefetchw
// ARM: prfm pldl1keep
// ARM: prfm pldl1strm
// ARM: prfm pstl1keep
func.func @main(%buffer: memref<?xf32>, %i: index) {
  memref.prefetch %buffer[%i], read, locality<3>, data : memref<?xf32>
  memref.prefetch %buffer[%i], read, locality<0>, data : memref<?xf32>
  memref.prefetch %buffer[%i], write, locality<3>, data : memref<?xf32>
  return
}
