// RUN: ferrolect-opt %s --convert-from-tosa | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: @resize(
// CHECK-NEXT: %0 = dims.const [1, 1, 4, 2]
// CHECK-NEXT: %1 = dims.const [0, -1]
// CHECK-NEXT: %2 = dims.const [0, 1]
// CHECK-NEXT: image.resize nearest %arg0, %0, %1, %2 : tensor<?x1x2x3xi8> -> tensor<?x1x4x3xi8>
// CHECK-NEXT: return
func.func @resize(%x: tensor<?x1x2x3xi8>) -> tensor<?x1x4x3xi8> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %s, %o, %b {mode = NEAREST_NEIGHBOR}
      : (tensor<?x1x2x3xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x1x4x3xi8>
  return %y : tensor<?x1x4x3xi8>
}

// The height broadcasts, and keeps its gain of 3.
// CHECK-LABEL: @broadcast(
// CHECK-NEXT: dims.const [3, 3, 4, 2]
// CHECK: %[[ROW:.*]] = image.resize bilinear {{.*}} -> tensor<1x1x4x1xi32>
// CHECK-NEXT: %[[SHAPE:.*]] = dims.const [1, 5, 4, 1]
// CHECK-NEXT: graph.broadcast_to %[[ROW]], %[[SHAPE]]
func.func @broadcast(%x: tensor<1x1x2x1xi8>) -> tensor<1x5x4x1xi32> {
  %s = tosa.const_shape {values = dense<[3, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x4x1xi32>
  return %y : tensor<1x5x4x1xi32>
}

// CHECK-LABEL: @broadcast_dynamic_batch(
// CHECK: %[[PIXEL:.*]] = image.resize {{.*}} -> tensor<?x1x1x2xf32>
// CHECK: dims.of %[[PIXEL]]
// CHECK: graph.broadcast_to %[[PIXEL]], {{.*}} -> tensor<?x5x7x2xf32>
func.func @broadcast_dynamic_batch(%x: tensor<?x1x1x2xf32>) -> tensor<?x5x7x2xf32> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<?x1x1x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x5x7x2xf32>
  return %y : tensor<?x5x7x2xf32>
}

// CHECK-LABEL: @shapes(%arg0: tensor<?x3xf32>) -> !dims.shape<1>
// CHECK-NEXT: %0 = dims.const [4, 4]
// CHECK-NEXT: %1 = dims.of %arg0
// CHECK-NEXT: %2 = dims.slice %1[0 to 1]
// CHECK-NEXT: %3 = dims.concat %0, %2
// CHECK-NEXT: %4 = dims.slice %3[1 to 2]
// CHECK-NEXT: %5 = dims.ceil_divide %2, %4
func.func @shapes(%x: tensor<?x3xf32>) -> !tosa.shape<1> {
  %0 = tosa.const_shape {values = dense<4> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.dim %x {axis = 0 : i32} : (tensor<?x3xf32>) -> !tosa.shape<1>
  %2 = tosa.concat_shape %0, %1 : (!tosa.shape<2>, !tosa.shape<1>) -> !tosa.shape<3>
  %one = "tosa.const"() {values = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %3 = tosa.slice_shape %2, %one, %one : (!tosa.shape<3>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<1>
  %4 = tosa.div_ceil_shape %1, %3 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  return %4 : !tosa.shape<1>
}

// CHECK-LABEL: @elementwise(
// CHECK-NEXT: %0 = graph.constant dense<2.000000e+00> : tensor<1xf32>
// CHECK-NEXT: %1 = graph.subtract %arg0, %0
// CHECK-NEXT: %2 = graph.erf %1
// CHECK-NEXT: %3 = graph.round %2
// CHECK-NEXT: %4 = graph.astype %3 : (tensor<?xf32>) -> tensor<?xi8>
func.func @elementwise(%x: tensor<?xf32>) -> tensor<?xi8> {
  %0 = "tosa.const"() {values = dense<2.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %1 = tosa.sub %x, %0 : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
  %2 = tosa.erf %1 : (tensor<?xf32>) -> tensor<?xf32>
  %3 = tosa.cast %2 : (tensor<?xf32>) -> tensor<?xi8>
  return %3 : tensor<?xi8>
}
