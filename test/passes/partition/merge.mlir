// RUN: ferrolect-opt %s --allow-unregistered-dialect --graph-merge-composites -o %t
// RUN: FileCheck %s --implicit-check-not=graph.codegen --implicit-check-not=' {is = ' < %t
// RUN: ferrolect-opt %t --allow-unregistered-dialect --graph-merge-composites | diff - %t

// Each op that matters is named by `is`. A function's regions come just before it.

!t = tensor<4xf32>
!pair = tuple<!t, !t>

func.func private @A(!t) -> !t attributes {graph.composite = "A.unary"}
func.func private @A2(!t, !t) -> !t attributes {graph.composite = "A.binary"}
func.func private @A_split(!t) -> (!t, !t) attributes {graph.composite = "A.split"}
func.func private @A_to_pair(!t) -> !pair attributes {graph.composite = "A.to_pair"}
func.func private @A_of_pair(!pair) -> !t attributes {graph.composite = "A.of_pair"}
func.func private @B(!t) -> !t attributes {graph.composite = "B.unary"}
func.func private @B2(!t, !t) -> !t attributes {graph.composite = "B.binary"}
func.func private @K(memref<4xf32>, memref<4xf32>)

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a"}
// CHECK-NEXT:    {is = "b"}
// CHECK-NEXT:    return
// CHECK-LABEL: @chain
// CHECK-NEXT:    %[[B:.*]] = call @A_region{{.*}}(%arg0)
// CHECK-NEXT:    return %[[B]]
func.func @chain(%x: !t) -> !t {
  %a = call @A(%x) {is = "a"} : (!t) -> !t
  %b = call @A(%a) {is = "b"} : (!t) -> !t
  return %b : !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "c"}
// CHECK-NEXT:    {is = "r"}
// CHECK-NEXT:    {is = "g"}
// CHECK-NEXT:    {is = "s"}
// CHECK-LABEL: @diamond
func.func @diamond(%x: !t) -> !t {
  %c = call @A(%x) {is = "c"} : (!t) -> !t
  %r = call @A(%c) {is = "r"} : (!t) -> !t
  %g = call @A(%c) {is = "g"} : (!t) -> !t
  %s = call @A2(%r, %g) {is = "s"} : (!t, !t) -> !t
  return %s : !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    %[[C:.*]] = {{.*}} {is = "c"}
// CHECK-NEXT:    %[[R:.*]] = {{.*}} {is = "r"}
// CHECK-NEXT:    return %[[C]], %[[R]]
// CHECK:       graph.codegen = "B"
// CHECK-NEXT:    {is = "g"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "s"}
// CHECK-LABEL: @diamond_through_another_backend
func.func @diamond_through_another_backend(%x: !t) -> !t {
  %c = call @A(%x) {is = "c"} : (!t) -> !t
  %r = call @A(%c) {is = "r"} : (!t) -> !t
  %g = call @B(%c) {is = "g"} : (!t) -> !t
  %s = call @A2(%r, %g) {is = "s"} : (!t, !t) -> !t
  return %s : !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a"}
// CHECK-NEXT:    {is = "b"}
// CHECK-NEXT:    {is = "s"}
// CHECK-LABEL: @two_sources
func.func @two_sources(%x: !t, %y: !t) -> !t {
  %a = call @A(%x) {is = "a"} : (!t) -> !t
  %b = call @A(%y) {is = "b"} : (!t) -> !t
  %s = call @A2(%a, %b) {is = "s"} : (!t, !t) -> !t
  return %s : !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "g"}
// CHECK-NEXT:    {is = "s"}
// CHECK-LABEL: @around_the_host
// CHECK:         {is = "h"}
func.func @around_the_host(%x: !t) -> !t {
  %a = call @A(%x) {is = "a"} : (!t) -> !t
  %h = graph.exp %a {is = "h"} : (!t) -> !t
  %g = call @A(%h) {is = "g"} : (!t) -> !t
  %s = call @A2(%a, %g) {is = "s"} : (!t, !t) -> !t
  return %s : !t
}

// The two regions are equal, and share a function.
// CHECK:       @[[REGION:A_region[0-9]+]]{{.*}}graph.codegen = "A"
// CHECK-NEXT:    call @A(
// CHECK-NEXT:    return
// CHECK:       @around_a_kernel
// CHECK-NEXT:    call @[[REGION]]
// CHECK-NEXT:    graph.call_kernel @K
// CHECK-NEXT:    call @[[REGION]]
func.func @around_a_kernel(%x: !t) -> !t {
  %a = call @A(%x) : (!t) -> !t
  %k = graph.call_kernel @K(%a) : (!t) -> !t
  %g = call @A(%k) : (!t) -> !t
  return %g : !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a1"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "g"}
// CHECK-LABEL: @through_a_tuple
// CHECK:         {is = "t"}
// CHECK-NEXT:    {is = "t0"}
func.func @through_a_tuple(%x: !t, %y: !t) -> !t {
  %a = call @A(%x) {is = "a1"} : (!t) -> !t
  %t = graph.tuple %a, %y {is = "t"} : (!t, !t) -> !pair
  %t0 = graph.tuple_get %t[0] {is = "t0"} : !pair
  %h = graph.exp %t0 : (!t) -> !t
  %g = call @A2(%h, %a) {is = "g"} : (!t, !t) -> !t
  return %g : !t
}

// Merging both {a, c} and {b, d} would form a cycle.
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "b"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a"}
// CHECK-NEXT:    {is = "c"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "d"}
// CHECK-LABEL: @crossed
func.func @crossed(%x: !t) -> (!t, !t) {
  %a = call @A(%x) {is = "a"} : (!t) -> !t
  %b = call @A(%x) {is = "b"} : (!t) -> !t
  %p = graph.exp %b : (!t) -> !t
  %q = graph.exp %a : (!t) -> !t
  %c = call @A2(%a, %p) {is = "c"} : (!t, !t) -> !t
  %d = call @A2(%b, %q) {is = "d"} : (!t, !t) -> !t
  return %c, %d : !t, !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a2"}
// CHECK:       graph.codegen = "B"
// CHECK-NEXT:    {is = "b"}
// CHECK-NEXT:    {is = "c"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "d2"}
// CHECK-LABEL: @crossed_backends
func.func @crossed_backends(%x: !t) -> (!t, !t) {
  %a = call @A(%x) {is = "a2"} : (!t) -> !t
  %b = call @B(%x) {is = "b"} : (!t) -> !t
  %p = graph.exp %b : (!t) -> !t
  %c = call @B2(%b, %a) {is = "c"} : (!t, !t) -> !t
  %d = call @A2(%a, %p) {is = "d2"} : (!t, !t) -> !t
  return %c, %d : !t, !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a"}
// CHECK-NEXT:    {is = "t"}
// CHECK-NEXT:    {is = "b"}
// CHECK-NEXT:    {is = "u"}
// CHECK-NEXT:    %[[U0:.*]] = {{.*}} {is = "u0"}
// CHECK-NEXT:    %[[U1:.*]] = {{.*}} {is = "u1"}
// CHECK-NEXT:    %[[S:.*]] = {{.*}} {is = "s"}
// CHECK-NEXT:    return %[[U1]], %[[S]]
// CHECK-LABEL: @tuples_inside
func.func @tuples_inside(%x: !t) -> (!t, !t) {
  %a = call @A(%x) {is = "a"} : (!t) -> !t
  %t = graph.tuple %a, %x {is = "t"} : (!t, !t) -> !pair
  %b = call @A_of_pair(%t) {is = "b"} : (!pair) -> !t
  %u = call @A_to_pair(%b) {is = "u"} : (!t) -> !pair
  %u0 = graph.tuple_get %u[0] {is = "u0"} : !pair
  %u1 = graph.tuple_get %u[1] {is = "u1"} : !pair
  %s = call @A2(%a, %u0) {is = "s"} : (!t, !t) -> !t
  return %s, %u1 : !t, !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a3"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "b"}
// CHECK-LABEL: @tuple_that_is_returned
// CHECK:         {is = "t"}
func.func @tuple_that_is_returned(%x: !t) -> (!t, !pair) {
  %a = call @A(%x) {is = "a3"} : (!t) -> !t
  %t = graph.tuple %a, %x {is = "t"} : (!t, !t) -> !pair
  %b = call @A_of_pair(%t) {is = "b"} : (!pair) -> !t
  return %b, %t : !t, !pair
}

// A use inside a branch is a dependency of the branch, which has regions of its own.
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "halves"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "after"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "first"}
// CHECK-NEXT:    {is = "second"}
// CHECK-LABEL: @control_flow
func.func private @control_flow(%x: !t, %flag: i1) -> !t {
  %a:2 = call @A_split(%x) {is = "halves"} : (!t) -> (!t, !t)
  %chosen = scf.if %flag -> !t {
    %first = func.call @A(%a#0) {is = "first"} : (!t) -> !t
    %second = func.call @A(%first) {is = "second"} : (!t) -> !t
    scf.yield %second : !t
  } else {
    scf.yield %x : !t
  }
  %after = call @A2(%a#1, %chosen) {is = "after"} : (!t, !t) -> !t
  return %after : !t
}

// Unknown ops may have effects, so they keep their order, even where that keeps regions apart.
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a4"}
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "b4"}
// CHECK-LABEL: @effects
// CHECK:         "unknown.write"
// CHECK-NEXT:    "unknown.read"
func.func @effects(%x: !t) -> !t {
  %a = call @A(%x) {is = "a4"} : (!t) -> !t
  "unknown.write"(%a) : (!t) -> ()
  %read = "unknown.read"() : () -> !t
  %b = call @A2(%a, %read) {is = "b4"} : (!t, !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func private @pure
func.func private @pure(%x: !t) -> !t {
  return %x : !t
}

// Calls of functions with no effects can change places.
// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "a"}
// CHECK-NEXT:    {is = "b5"}
// CHECK-LABEL: @calls
// CHECK-NEXT:    {is = "late"}
// CHECK-NEXT:    call @A_region
// CHECK-NEXT:    {is = "early"}
func.func @calls(%x: !t) -> (!t, !t) {
  %a = call @A(%x) {is = "a"} : (!t) -> !t
  %early = call @pure(%a) {is = "early"} : (!t) -> !t
  %late = call @pure(%x) {is = "late"} : (!t) -> !t
  %b = call @A2(%a, %late) {is = "b5"} : (!t, !t) -> !t
  return %early, %b : !t, !t
}

// A region from an earlier run takes in a new composite.
func.func private @old_region(%x: !t) -> !t attributes {graph.codegen = "A"} {
  %old = call @A(%x) {is = "old"} : (!t) -> !t
  return %old : !t
}

// CHECK:       graph.codegen = "A"
// CHECK-NEXT:    {is = "old"}
// CHECK-NEXT:    {is = "new"}
// CHECK-LABEL: @grows
func.func @grows(%x: !t) -> !t {
  %old = call @old_region(%x) : (!t) -> !t
  %new = call @A(%old) {is = "new"} : (!t) -> !t
  return %new : !t
}

// CHECK-LABEL: module @nested
// CHECK:         graph.codegen = "C"
module @nested {
  func.func private @A(!t) -> !t attributes {graph.composite = "C.unary"}
  func.func @main(%x: !t) -> !t {
    %a = call @A(%x) : (!t) -> !t
    return %a : !t
  }
}
