// RUN: ferrolect-opt %s --ferrolect-to-linalg --ferrolect-bufferize --ferrolect-elide-copies | FileCheck %s

!t = tensor<?x4x16xf32>

// Both operands are computed inside the pad, and a later reader finds one there.
// CHECK-LABEL: @pad_of_concat
// CHECK:         %[[WHOLE:.*]] = memref.alloc(%{{.*}}) {ferrolect.result = 0 : i64} : memref<?x6x32xf32>
// CHECK:         %[[LEFT:.*]] = memref.subview %[[WHOLE]][0, 1, 0] [%{{.*}}, 4, 16]
// CHECK:         outs(%[[LEFT]] :
// CHECK:           math.exp
// CHECK:         %[[RIGHT:.*]] = memref.subview %[[WHOLE]][0, 1, 16] [%{{.*}}, 4, 16]
// CHECK:         ins(%[[LEFT]] : {{.*}} outs(%[[RIGHT]] :
// CHECK:           math.sin
// CHECK-NOT:     linalg.generic
// CHECK:         %[[TOP:.*]] = memref.subview %[[WHOLE]][0, 0, 0] [%{{.*}}, 1, 32]
// CHECK-NEXT:    %[[BOTTOM:.*]] = memref.subview %[[WHOLE]][0, 5, 0] [%{{.*}}, 1, 32]
// CHECK-NEXT:    linalg.generic {{.*}} outs(%[[TOP]], %[[BOTTOM]] :
// CHECK-NOT:     linalg.generic
// CHECK:         return
func.func @pad_of_concat(%x: !t) -> tensor<?x6x32xf32> {
  %zero = arith.constant 0.0 : f32
  %left = graph.exp %x : (!t) -> !t
  %right = graph.sin %left : (!t) -> !t
  %both = tensor.concat dim(2) %left, %right : (!t, !t) -> tensor<?x4x32xf32>
  %padded = tensor.pad %both low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<?x4x32xf32> to tensor<?x6x32xf32>
  return %padded : tensor<?x6x32xf32>
}

// The extents are compared only after both operands have been computed.
// CHECK-LABEL: @might_not_fit
// CHECK:         math.sin
// CHECK:         cf.assert {{.*}} puts extent
// CHECK:         linalg.yield %in :
func.func @might_not_fit(%x: !t, %y: !t) -> tensor<?x4x32xf32> {
  %right = graph.sin %y : (!t) -> !t
  %both = tensor.concat dim(2) %x, %right : (!t, !t) -> tensor<?x4x32xf32>
  return %both : tensor<?x4x32xf32>
}

// Rows of one element would leave the lanes of the producer's vectors empty.
// CHECK-LABEL:   @short_rows
// CHECK:           math.exp
// CHECK-COUNT-2:   linalg.yield %in :
func.func @short_rows(%x: tensor<64x1xf32>) -> tensor<64x2xf32> {
  %y = graph.exp %x : (tensor<64x1xf32>) -> tensor<64x1xf32>
  %both = tensor.concat dim(1) %x, %y : (tensor<64x1xf32>, tensor<64x1xf32>) -> tensor<64x2xf32>
  return %both : tensor<64x2xf32>
}
