// RUN: ferrolect-opt %s --lower-intrinsics=target=avx512 | FileCheck %s --check-prefixes=CHECK,CPU,X86,AVX512,NATIVE
// RUN: ferrolect-opt %s --lower-intrinsics=target=avx2 | FileCheck %s --check-prefixes=CHECK,CPU,X86,AVX2,PLAIN
// RUN: ferrolect-opt %s --lower-intrinsics=target=aarch64 | FileCheck %s --check-prefixes=CHECK,CPU,IEEE,PLAIN,NATIVE
// RUN: ferrolect-opt %s --lower-intrinsics=target=llvm | FileCheck %s --check-prefixes=CHECK,CPU,IEEE,PLAIN,NATIVE
// RUN: ferrolect-opt %s --lower-intrinsics=target=nvvm | FileCheck %s --check-prefixes=CHECK,OTHER,IEEE,PLAIN,NATIVE
// RUN: ferrolect-opt %s --lower-intrinsics=target=rocdl | FileCheck %s --check-prefixes=CHECK,OTHER,IEEE,PLAIN,NATIVE
// RUN: ferrolect-opt %s --lower-intrinsics=target=default | FileCheck %s --check-prefixes=CHECK,OTHER,IEEE,PLAIN,NATIVE

// Every target has these instructions.
// CHECK-LABEL: @instructions
// CHECK-NEXT: math.sqrt
// CHECK-NEXT: math.floor
// CHECK-NEXT: math.ceil
// CHECK-NEXT: math.trunc
// CHECK-NEXT: math.roundeven
// CHECK-NEXT: math.absf
// CHECK-NEXT: math.fma
// CHECK-NEXT: math.ctpop
// CHECK-NEXT: return
func.func @instructions(%x: f32, %n: i32) -> (f32, i32) {
  %0 = math.sqrt %x : f32
  %1 = math.floor %0 : f32
  %2 = math.ceil %1 : f32
  %3 = math.trunc %2 : f32
  %4 = math.roundeven %3 : f32
  %5 = math.absf %4 : f32
  %6 = math.fma %5, %x, %x : f32
  %7 = math.ctpop %n : i32
  return %6, %7 : f32, i32
}

// An architecture's rule comes first. Its intrinsic takes 16 lanes, so 32 take two calls.
// CHECK-LABEL: @exp_f32
// AVX512-COUNT-2: llvm.call_intrinsic "llvm.x86.avx512.mask.scalef.ps.512"{{.*}} -> vector<16xf32>
// PLAIN-NOT: call
// PLAIN: arith.shli
// CHECK-NOT: {{math.exp|call}}
// CHECK: return
func.func @exp_f32(%x: vector<32xf32>) -> vector<32xf32> {
  %y = math.exp %x : vector<32xf32>
  return %y : vector<32xf32>
}

// That rule declines f64, which leaves the default.
// CHECK-LABEL: @exp_f64
// CHECK-NOT: {{math.exp|call}}
// CHECK: math.fma {{.*}} : vector<8xf64>
// CHECK-NOT: {{math.exp|call}}
// CHECK: return
func.func @exp_f64(%x: vector<8xf64>) -> vector<8xf64> {
  %y = math.exp %x : vector<8xf64>
  return %y : vector<8xf64>
}

// An expansion is lowered again: pow of 2 is exp2, which for bf16 is exp2 on f32.
// CHECK-LABEL: @lowered_again
// CHECK-NOT: {{math.powf|math.exp2|arith.extf}}
// AVX512: scalef
// PLAIN: math.fma {{.*}} : f32
// CHECK-NOT: {{math.powf|math.exp2|arith.truncf}}
// CHECK: arith.bitcast %{{.*}} : i16 to bf16
func.func @lowered_again(%x: bf16) -> bf16 {
  %two = arith.constant 2.0 : bf16
  %y = math.powf %two, %x : bf16
  return %y : bf16
}

// CHECK-LABEL: @maximum
// IEEE-NEXT: arith.maximumf
// X86-NOT: arith.maximumf
// X86: arith.select
func.func @maximum(%x: vector<8xf32>, %y: vector<8xf32>) -> vector<8xf32> {
  %z = arith.maximumf %x, %y : vector<8xf32>
  return %z : vector<8xf32>
}

// CHECK-LABEL: @leading_zeros
// NATIVE-NEXT: math.ctlz
// AVX2-NOT: math.ctlz
// AVX2: arith.sitofp
func.func @leading_zeros(%x: vector<8xi32>) -> vector<8xi32> {
  %y = math.ctlz %x : vector<8xi32>
  return %y : vector<8xi32>
}

// A family's rule: CPUs divide in floats. It declines a constant divisor.
// CHECK-LABEL: @division
// CPU: arith.divf {{.*}} : vector<8xf64>
// OTHER: arith.divsi %arg0
// CHECK: arith.divsi
// CHECK-NEXT: return
func.func @division(%x: vector<8xi32>, %y: vector<8xi32>) -> vector<8xi32> {
  %seven = arith.constant dense<7> : vector<8xi32>
  %0 = arith.divsi %x, %y : vector<8xi32>
  %1 = arith.divsi %0, %seven : vector<8xi32>
  return %1 : vector<8xi32>
}

// CHECK-LABEL: @prefetch
// CPU-NEXT: memref.prefetch
// CHECK-NEXT: return
func.func @prefetch(%buffer: memref<?xf32>, %i: index) {
  memref.prefetch %buffer[%i], read, locality<3>, data : memref<?xf32>
  return
}

// Neither is a scalar function.
// CHECK-LABEL: @left_alone
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: math.exp
func.func @left_alone(%i: index, %x: tensor<4xf32>) -> (index, tensor<4xf32>) {
  %j = arith.divsi %i, %i : index
  %y = math.exp %x : tensor<4xf32>
  return %j, %y : index, tensor<4xf32>
}
