// RUN: ferrolect-opt %s --graph-flatten-tuples | FileCheck %s --implicit-check-not=tuple
// RUN: ferrolect-opt %s --convert-graph-to-linalg | mlir-opt | not grep -E 'tuple|unrealized'

!t = tensor<2xui8>
!pair = tuple<!t, tuple<tensor<?xf32>, tuple<>>>

// CHECK: @outside(tensor<2xui8>, tensor<?xf32>) -> (tensor<2xui8>, tensor<?xf32>)
func.func private @outside(!pair) -> !pair

// CHECK:      @main(%arg0: tensor<2xui8>, %arg1: tensor<?xf32>, %arg2: i1 {graph.name = "flag"}, %arg3: index)
// CHECK-NEXT:   %[[LOOP:.*]]:2 = scf.for {{.*}} iter_args(%[[A:.*]] = %arg0, %[[B:.*]] = %arg1)
// CHECK-NEXT:     %[[NEXT:.*]]:2 = func.call @outside(%[[A]], %[[B]])
// CHECK-NEXT:     scf.yield %[[NEXT]]#0, %[[NEXT]]#1
// CHECK:        %[[X:.*]] = arith.select %arg2, %[[LOOP]]#0, %arg0
// CHECK-NEXT:   %[[Y:.*]] = arith.select %arg2, %[[LOOP]]#1, %arg1
// CHECK-NEXT:   return %[[X]], %[[Y]]
func.func @main(%p: !pair {graph.name = "pair"}, %flag: i1 {graph.name = "flag"}, %n: index) -> !pair {
  %last = scf.for %i = %n to %n step %n iter_args(%carried = %p) -> !pair {
    %next = func.call @outside(%carried) : (!pair) -> !pair
    scf.yield %next : !pair
  }
  %chosen = arith.select %flag, %last, %p : !pair
  return %chosen : !pair
}

// CHECK:      @less_static
// CHECK-NEXT:   %[[CAST:.*]] = tensor.cast %arg0 : tensor<2xf32> to tensor<?xf32>
// CHECK-NEXT:   return %[[CAST]]
func.func @less_static(%x: tensor<2xf32>) -> tuple<tensor<?xf32>> {
  %t = graph.tuple %x : (tensor<2xf32>) -> tuple<tensor<?xf32>>
  return %t : tuple<tensor<?xf32>>
}
