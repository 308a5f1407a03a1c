// RUN: clock-opt %s --convert-clock-to-arith \
// RUN:   | FileCheck %s --implicit-check-not=clock. --implicit-check-not=unrealized

!hour = !clock.mod<12>

// CHECK-LABEL: @square_often(%arg0: i64, %arg1: i64) -> i64
// CHECK: %[[LOOP:.*]] = scf.for %{{.*}} to %arg0 step %{{.*}} iter_args(%[[X:.*]] = %arg1) -> (i64)
// CHECK-NEXT: %[[EXACT:.*]] = arith.muli %[[X]], %[[X]]
// CHECK-NEXT: %[[TWELVE:.*]] = arith.constant 12
// CHECK-NEXT: %[[WRAPPED:.*]] = arith.remui %[[EXACT]], %[[TWELVE]]
// CHECK-NEXT: scf.yield %[[WRAPPED]]
// CHECK: return %[[LOOP]] : i64
func.func @square_often(%n: i64, %x: !hour) -> !hour {
  %last = clock.repeat %n from %x : !hour {
  ^step(%now: !hour):
    %square = clock.mul %now, %now : !hour
    clock.yield %square : !hour
  }
  return %last : !hour
}
