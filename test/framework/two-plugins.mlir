// Each plugin has its own copy of the bridge and of Rust's runtime.
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --load-dialect-plugin=%binaries/libclock.so --load-pass-plugin=%binaries/libclock.so \
// RUN:   --pass-pipeline='builtin.module(ferrolect-to-linalg,convert-clock-to-arith)' \
// RUN:   | FileCheck %s

// Were these exported, one plugin would catch the other's panics, which aborts.
// RUN: llvm-nm --dynamic %plugin | FileCheck %s --check-prefix=SYMBOLS \
// RUN:   --implicit-check-not=ferrolectRun --implicit-check-not=ferrolectSpell
// SYMBOLS: mlirGetDialectPluginInfo

// CHECK: arith.constant 2 : i64
// CHECK: linalg.generic
func.func @both(%x: tensor<2xf32>) -> (tensor<2xf32>, !clock.mod<12>) {
  %seven = clock.constant 7 : !clock.mod<12>
  %two = clock.add %seven, %seven : !clock.mod<12>
  %y = graph.exp %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y, %two : tensor<2xf32>, !clock.mod<12>
}
