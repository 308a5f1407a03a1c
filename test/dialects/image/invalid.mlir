// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics

func.func @input_rank(%x: tensor<2x2x1xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{input must have rank 4 (NHWC), but is tensor<2x2x1xf32>}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<2x2x1xf32> -> tensor<1x3x3x1xf32>
  return
}

// -----

func.func @result_rank(%x: tensor<*xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{result must have rank 4 (NHWC), but is tensor<3x3xf32>}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<*xf32> -> tensor<3x3xf32>
  return
}

// -----

func.func @float_pair(%x: tensor<1x2x2x1xf16>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{not f16 to f32}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x2x2x1xf16> -> tensor<1x3x3x1xf32>
  return
}

// -----

func.func @unsigned_pair(%x: tensor<1x2x2x1xui16>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{not ui16 to i64}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x2x2x1xui16> -> tensor<1x3x3x1xi64>
  return
}

// -----

func.func @unsigned_sum(%x: tensor<1x2x2x1xui8>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{not ui8 to ui32}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x2x2x1xui8> -> tensor<1x3x3x1xui32>
  return
}

// -----

func.func @numerator(%x: tensor<*xf32>) {
  %scale = dims.const [2, 1, 0, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{scale n_x must be positive, but is 0}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<*xf32> -> tensor<*xf32>
  return
}

// -----

func.func @denominator(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2, -1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{scale d_y must be positive, but is -1}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @inexact(%x: tensor<1x2x2x1xf32>) {
  %scale = dims.const [2, 1, 3, 2]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{x extent ((2 - 1) * 3 - 0 + 0) / 2 + 1 is not a whole number}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x2x2x1xf32> -> tensor<*xf32>
  return
}

// -----

func.func @wrong_extent(%x: tensor<?x2x2x1xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{result is tensor<?x3x4x1xf32>, but the operands give tensor<?x3x3x1xf32>}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x2x2x1xf32> -> tensor<?x3x4x1xf32>
  return
}

// -----

func.func @empty_height(%x: tensor<1x0x2x1xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{cannot sample an input whose y extent is 0}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x0x2x1xf32> -> tensor<*xf32>
  return
}

// -----

func.func @one_does_not_broadcast(%x: tensor<1x1x1x1xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{but the operands give tensor<1x1x1x1xf32>}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x1x1x1xf32> -> tensor<1x5x5x1xf32>
  return
}

// -----

func.func @sum_overflows(%x: tensor<1x?x?x1xi16>) {
  %scale = dims.const [65536, 1, 65537, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{n_y * n_x = 65536 * 65537 would overflow i48; the limit is 4294967296}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x?x?x1xi16> -> tensor<*xi48>
  return
}

// -----

func.func @scale_length(%x: tensor<*xf32>, %s: !dims.shape<2>) {
  // expected-error @+1 {{operand #1 must be !dims.shape<4>}}
  %y = "image.resize"(%x, %s, %s, %s) {mode = #image<mode nearest>}
      : (tensor<*xf32>, !dims.shape<2>, !dims.shape<2>, !dims.shape<2>) -> tensor<*xf32>
  return
}
