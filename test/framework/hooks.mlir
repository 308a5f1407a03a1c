// RUN: probe-opt %s --canonicalize --cse | FileCheck %s
// RUN: probe-opt %s --sccp | FileCheck %s --check-prefix=SCCP
// RUN: probe-opt %s --inline --symbol-dce | FileCheck %s --check-prefix=INLINE

// CHECK-LABEL: @folds_several_results
// CHECK-DAG: %[[THREE:.*]] = probe.constant 3
// CHECK-DAG: %[[TWO:.*]] = probe.constant 2
// CHECK-DAG: %[[ZERO:.*]] = probe.constant 0
// CHECK: probe.return %[[THREE]], %[[TWO]], %arg0, %[[ZERO]]
probe.func @folds_several_results(%x: i64) -> (i64, i64, i64, i64) {
  %one = probe.constant 1
  %five = probe.constant 5
  %seventeen = probe.constant 17
  %constants:2 = probe.divmod %seventeen, %five
  %mixed:2 = probe.divmod %x, %one
  probe.return %constants#0, %constants#1, %mixed#0, %mixed#1 : i64, i64, i64, i64
}

// Unused ops stay only if they write, and reads merge only when no write lies between them.
// CHECK-LABEL: @effects
// CHECK-NEXT: %[[BEFORE:.*]] = probe.touch read
// CHECK-NEXT: probe.touch write
// CHECK-NEXT: %[[AFTER:.*]] = probe.touch read
// CHECK-NEXT: probe.return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
probe.func @effects(%box: !probe.box<"a", i8, [1]>) -> (i64, i64, i64) {
  %none = probe.touch none %box : <"a", i8, [1]>
  %new = probe.touch allocate %box : <"a", i8, [1]>
  %first = probe.touch read %box : <"a", i8, [1]>
  %second = probe.touch read %box : <"a", i8, [1]>
  %written = probe.touch write %box : <"a", i8, [1]>
  %third = probe.touch read %box : <"a", i8, [1]>
  probe.return %first, %second, %third : i64, i64, i64
}

// CHECK-LABEL: @pattern_on_a_terminator
// CHECK-NEXT: %[[ALWAYS:.*]] = probe.constant 1
// CHECK-NEXT: probe.branch %[[ALWAYS]], ^bb1, ^bb1
probe.func @pattern_on_a_terminator(%x: i64) {
  probe.branch %x, ^end, ^end
^end:
  probe.return
}

// CHECK-LABEL: @pattern_that_gives_up
// CHECK-NEXT: probe.faulty
// CHECK-NEXT: probe.return
probe.func @pattern_that_gives_up(%x: i32) {
  %y = probe.faulty "pattern gives up" %x
  probe.return
}

// SCCP-LABEL: @constant_through_a_branch
// SCCP: %[[FOUR:.*]] = probe.constant 4
// SCCP: probe.return %[[FOUR]]
probe.func @constant_through_a_branch(%x: i64) -> i64 {
  %nine = probe.constant 9
  %two = probe.constant 2
  probe.branch %x, ^taken(%nine : i64), ^other
^taken(%passed: i64):
  %parts:2 = probe.divmod %passed, %two
  probe.return %parts#0 : i64
^other:
  probe.return %x : i64
}

// INLINE-NOT: @remainder
// INLINE-LABEL: probe.func @caller
// INLINE-NEXT: %{{.*}}, %[[REMAINDER:.*]] = probe.divmod %arg0, %arg1
// INLINE-NEXT: probe.call @constant_through_a_branch(%[[REMAINDER]])
// INLINE-NEXT: probe.call @kept
// INLINE: probe.func private @kept
// INLINE-NOT: @remainder
probe.func @caller(%x: i64, %y: i64) -> i64 {
  %0 = probe.call @remainder(%x, %y) : (i64, i64) -> i64
  %1 = probe.call @constant_through_a_branch(%0) : (i64) -> i64
  %2 = probe.call @kept(%1) {stays} : (i64) -> i64
  probe.return %2 : i64
}

probe.func private @kept(%x: i64 {probe.note}) -> i64 {
  probe.address @kept
  probe.return %x : i64
}

probe.func private @remainder(%x: i64, %y: i64) -> i64 {
  %parts:2 = probe.divmod %x, %y
  probe.return %parts#1 : i64
}
