// RUN: ferrolect-opt %s --lower-intrinsics=target=nvvm --split-input-file --verify-diagnostics
// RUN: not ferrolect-opt %s --lower-intrinsics=target=z80 2>&1 | FileCheck %s
// CHECK: invalid value 'z80' for option 'target': expected one of default, llvm, nvvm, rocdl, avx2, avx512, aarch64

func.func @op(%x: f32) -> f32 {
  // expected-error @below {{no rule lowers 'math.cbrt' on f32 for target nvvm}}
  %y = math.cbrt %x : f32
  return %y : f32
}

// -----

func.func @type(%x: f128) -> f128 {
  // expected-error @below {{no rule lowers 'math.exp' on f128 for target nvvm}}
  %y = math.exp %x : f128
  return %y : f128
}

// -----

func.func @shape(%x: vector<2x4xf32>) -> vector<2x4xf32> {
  // expected-error @below {{no rule lowers 'math.exp' on vector<2x4xf32> for target nvvm}}
  %y = math.exp %x : vector<2x4xf32>
  return %y : vector<2x4xf32>
}
