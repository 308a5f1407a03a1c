// What is read through the typed views and built by the typed builders prints as it did before.
// RUN: probe-opt %s -o %t.before
// RUN: probe-opt %s --probe-rebuild | diff %t.before -
// RUN: probe-opt %s --emit-bytecode | probe-opt | diff %t.before -
// RUN: probe-opt %s --probe-rebuild='shift=2 swap' | FileCheck %s
// RUN: probe-opt %s --probe-rebuild-often=rounds=3 | FileCheck %s --check-prefix=OFTEN

// CHECK: "probe.everything"(%arg1, %arg0, %arg2, %arg0)
// CHECK-SAME: #probe.range<-2, 3, true>
// CHECK: probe.pack "shelf"(%arg0, %arg0) : i8, i8
// OFTEN: "probe.everything"(%arg0, %arg1, %arg2, %arg0)
// OFTEN-SAME: #probe.range<-1, 3, true>
probe.func @all(%a: i8, %b: i16, %c: f32) -> !probe.box<"shelf", i8, [2]> {
  %full:3 = "probe.everything"(%a, %b, %c, %a) <{
    operandSegmentSizes = array<i32: 2, 1, 1>, resultSegmentSizes = array<i32: 1, 2>,
    flag, truth = true, small = -3 : i8, real = 0.1 : f32, text = "é\22", type = index,
    list = array<i64: 1, -2>, access = #probe.access<write>, range = #probe.range<-4, 3, true>
  }> : (i8, i16, f32, i8) -> (i1, i2, i3)
  "probe.everything"(%c) <{
    operandSegmentSizes = array<i32: 0, 1, 0>, resultSegmentSizes = array<i32: 0, 0>,
    truth = false, real = -0.0 : f32, type = none,
    list = array<i64>, access = #probe.access<none>, range = #probe.range<0, 9, false>
  }> : (f32) -> ()
  %box = probe.pack "shelf"(%a, %a) : i8, i8
  %doubled = probe.pack "shelf"(%a) {copies = 2} : i8
  probe.touch read %doubled : <"shelf", i8, [2]>
  probe.return %box : !probe.box<"shelf", i8, [2]>
}
