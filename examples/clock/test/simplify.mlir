// RUN: clock-opt %s --canonicalize | FileCheck %s

!hour = !clock.mod<12>

// CHECK-LABEL: @nine_plus_five
// CHECK-NEXT: %[[TWO:.*]] = clock.constant 2 : !clock.mod<12>
// CHECK-NEXT: return %[[TWO]]
func.func @nine_plus_five() -> !hour {
  %nine = clock.constant 9 : !hour
  %five = clock.constant 5 : !hour
  %sum = clock.add %nine, %five : !hour
  return %sum : !hour
}

// CHECK-LABEL: @factor
// CHECK-NEXT: %[[SUM:.*]] = clock.add %arg1, %arg2
// CHECK-NEXT: %[[PRODUCT:.*]] = clock.mul %arg0, %[[SUM]]
// CHECK-NEXT: return %[[PRODUCT]]
func.func @factor(%x: !hour, %a: !hour, %b: !hour) -> !hour {
  %left = clock.mul %x, %a : !hour
  %right = clock.mul %x, %b : !hour
  %sum = clock.add %left, %right : !hour
  return %sum : !hour
}

// The pattern and the folders together: 8x + 5x = 13x = x.
// CHECK-LABEL: @thirteen_times
// CHECK-NEXT: return %arg0
func.func @thirteen_times(%x: !hour) -> !hour {
  %eight = clock.constant 8 : !hour
  %five = clock.constant 5 : !hour
  %left = clock.mul %eight, %x : !hour
  %right = clock.mul %x, %five : !hour
  %sum = clock.add %left, %right : !hour
  return %sum : !hour
}
