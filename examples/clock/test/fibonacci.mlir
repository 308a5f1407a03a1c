// RUN: clock-opt %s --clock-to-llvm | mlir-runner --entry-point-result=i64 | FileCheck %s
// RUN: clock-opt %s --clock-to-llvm=simplify=false | mlir-runner --entry-point-result=i64 \
// RUN:   | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%binaries/libclock.so \
// RUN:     --load-pass-plugin=%binaries/libclock.so --pass-pipeline='builtin.module(clock-to-llvm)' \
// RUN:   | mlir-runner --entry-point-result=i64 | FileCheck %s

!big = !clock.mod<1000000007>

func.func private @fibonacci(%n: i64) -> !big {
  %zero = clock.constant 0 : !big
  %one = clock.constant 1 : !big
  %pair:2 = clock.repeat %n from %zero, %one : !big, !big {
  ^step(%a: !big, %b: !big):
    %sum = clock.add %a, %b : !big
    clock.yield %b, %sum : !big, !big
  }
  return %pair#0 : !big
}

// CHECK: {{^}}517691607{{$}}
func.func @main() -> i64 {
  %n = arith.constant 1000 : i64
  %number = call @fibonacci(%n) : (i64) -> !big
  %plain = clock.read %number : !big
  return %plain : i64
}
