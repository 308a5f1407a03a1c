// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics --convert-to-tosa

func.func @no_op(%a: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'graph.atan' op cannot be expressed in TOSA: TOSA 1.0 has no such op}}
  %y = graph.atan %a : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @float_division(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{a product with the reciprocal rounds twice}}
  %y = graph.divide %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @integer_division(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{TOSA leaves division by 0 and overflow undefined}}
  %y = graph.divide %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

func.func @shift(%a: tensor<4xi8>, %b: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @+1 {{TOSA defines shifts only by 0 to 7}}
  %y = graph.left_shift %a, %b : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

func.func @power(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{not for a negative base}}
  %y = graph.power %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @truncation(%a: tensor<4xf32>) -> tensor<4xi32> {
  // expected-error @+1 {{TOSA's cast rounds to the nearest integer}}
  %y = graph.astype %a : (tensor<4xf32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

func.func @accumulator(%a: tensor<4xi48>) -> tensor<4xi32> {
  // expected-error @+1 {{TOSA has no cast of i48}}
  %y = graph.astype %a : (tensor<4xi48>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

func.func @unsigned(%a: tensor<4xui8>, %b: tensor<4xui8>) -> tensor<4xui8> {
  // expected-error @+1 {{TOSA 1.0 does not compute on ui8}}
  %y = graph.add %a, %b : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xui8>
  return %y : tensor<4xui8>
}

func.func @double(%a: tensor<4xf64>) -> tensor<4xf64> {
  // expected-error @+1 {{TOSA 1.0 does not compute on f64}}
  %y = graph.exp %a : (tensor<4xf64>) -> tensor<4xf64>
  return %y : tensor<4xf64>
}

func.func @dynamic(%a: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{level 8k needs static shapes, not tensor<?xf32>}}
  %y = graph.exp %a : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @empty(%a: tensor<0xf32>) -> tensor<0xf32> {
  // expected-error @+1 {{tensor<0xf32> is empty}}
  %y = graph.exp %a : (tensor<0xf32>) -> tensor<0xf32>
  return %y : tensor<0xf32>
}

func.func @rank(%a: tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1xf32> {
  // expected-error @+1 {{has more than 6 dimensions at level 8k}}
  %y = graph.exp %a : (tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1xf32>
  return %y : tensor<1x1x1x1x1x1x1xf32>
}

func.func @beyond_limits(%x: tensor<1x17x1x1xf32>) -> tensor<1x2x1x1xf32> {
  %scale = dims.const [1, 16, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{d_y = 16 must be below 16 * n_y = 16}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x17x1x1xf32> -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

func.func @run_time_scale(%x: tensor<1x2x2x1xf32>, %s: !dims.shape<4>) -> tensor<1x3x3x1xf32> {
  %zero = dims.const [0, 0]
  // expected-error @+1 {{its scale is not known until run time}}
  %y = image.resize nearest %x, %s, %zero, %zero : tensor<1x2x2x1xf32> -> tensor<1x3x3x1xf32>
  return %y : tensor<1x3x3x1xf32>
}

// -----

func.func @returned_constant() -> tensor<2xf64> {
  // expected-error @+1 {{TOSA 1.0 does not compute on f64}}
  %y = graph.constant dense<1.0> : tensor<2xf64>
  return %y : tensor<2xf64>
}
