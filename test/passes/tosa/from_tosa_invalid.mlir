// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics --convert-from-tosa

func.func @no_counterpart(%x: tensor<4xf32>) {
  // expected-error @+1 {{'tosa.reverse' op has no counterpart in dims, graph or image}}
  %0 = tosa.reverse %x {axis = 0 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @eight_bit_floats(%x: tensor<4xf8E5M2>) {
  // expected-error @+1 {{has elements of f8E5M2, which graph lacks}}
  %0 = tosa.cast %x : (tensor<4xf8E5M2>) -> tensor<4xf32>
  return
}

// -----

func.func @shift(%x: tensor<4xi32>, %s: tensor<1xi8>) {
  // expected-error @+1 {{can be converted only with a constant shift}}
  %0 = tosa.mul %x, %x, %s : (tensor<4xi32>, tensor<4xi32>, tensor<1xi8>) -> tensor<4xi32>
  return
}

// -----

func.func @unranked(%x: tensor<*xf32>) {
  // expected-error @+1 {{while its operand's rank is unknown}}
  %0 = tosa.dim %x {axis = 1 : i32} : (tensor<*xf32>) -> !tosa.shape<1>
  return
}

// -----

// Upstream accepts the rest, and then reads out of bounds, makes invalid IR or exits with 0.
func.func @batch(%x: tensor<1x1x2x1xf32>) -> tensor<2x1x4x1xf32> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{but the operands give tensor<1x1x4x1xf32>}}
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<1x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x1x4x1xf32>
  return %y : tensor<2x1x4x1xf32>
}

// -----

func.func @channels(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x4x3xf32> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{but the operands give tensor<1x1x4x1xf32>}}
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<1x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x3xf32>
  return %y : tensor<1x1x4x3xf32>
}

// -----

func.func @narrow_sum(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi8> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{not i8 to i8}}
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi8>
  return %y : tensor<1x1x4x1xi8>
}

// -----

func.func @widening_copy(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi32> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{nearest keeps the element type, but i8 becomes i32}}
  %y = tosa.resize %x, %s, %o, %b {mode = NEAREST_NEIGHBOR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi32>
  return %y : tensor<1x1x4x1xi32>
}

// -----

func.func @overflow(%x: tensor<1x5x2x1xf32>) -> tensor<1x?x4x1xf32> {
  %s = tosa.const_shape {values = dense<[4611686018427387904, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{y extent ((5 - 1) * 4611686018427387904 - 0 + 0) / 1 + 1 overflows}}
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<1x5x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x4x1xf32>
  return %y : tensor<1x?x4x1xf32>
}

// -----

func.func @below_one(%x: tensor<1x2x2x1xf32>) -> tensor<1x?x4x1xf32> {
  %s = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<[5, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{y extent ((2 - 1) * 1 - 5 + 0) / 1 + 1 = -3 is below 1}}
  %y = tosa.resize %x, %s, %o, %b {mode = BILINEAR}
      : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x4x1xf32>
  return %y : tensor<1x?x4x1xf32>
}
