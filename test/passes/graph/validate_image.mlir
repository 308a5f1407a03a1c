// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics --image-validate

// Every limit is met with nothing to spare.
func.func @at_the_limits(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2048, 32767, 2048, 8]
  %offset = dims.const [-2048, 32767]
  %border = dims.const [2047, -32768]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

func.func @largest(%x: tensor<1x16383x1x1xi16>) {
  %scale = dims.const [1, 1, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x16383x1x1xi16> -> tensor<1x16383x1x1xi48>
  return
}

// -----

func.func @input_extent(%x: tensor<?x16384x?x?xf32>) {
  %scale = dims.const [1, 1, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{the input's y extent 16384 must be below 16384}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x16384x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @inferred_extent(%x: tensor<?x?x8193x?xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{the result's x extent 16385 must be below 16384}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x8193x?xf32> -> tensor<*xf32>
  return
}

// -----

func.func @declared_extent(%x: tensor<*xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{the result's y extent 16384 must be below 16384}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<*xf32> -> tensor<?x16384x?x?xf32>
  return
}

// -----

func.func @numerator(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2049, 2049, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{n_y = 2049 must be at most 2048}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @denominator(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [1, 1, 2, 32]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{d_x = 32 must be below 16 * n_x = 32}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @low_offset(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [-3, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{offset_y = -3 must be in [-2, 32)}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @high_offset(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 32]
  %border = dims.const [0, 0]
  // expected-error @+1 {{offset_x = 32 must be in [-2, 32)}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @low_border(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [-33, 0]
  // expected-error @+1 {{border_y = -33 must be in [-32, 2)}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @high_border(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 2]
  // expected-error @+1 {{border_x = 2 must be in [-32, 2)}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

// 513 / 2 is 256 in integer division.
func.func @exact_ratio(%x: tensor<?x?x?x?xf32>) {
  %scale = dims.const [513, 2, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{the y scale 513/2 must be at most 256 at level 8k}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @bytes(%x: tensor<?x8192x8192x8xf32>) {
  %scale = dims.const [1, 1, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{takes 2147483648 bytes, more than 2147483647 at level 8k}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x8192x8192x8xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @empty(%x: tensor<0x2x2x1xf32>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{tensor<0x2x2x1xf32> is empty}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<0x2x2x1xf32> -> tensor<?x?x?x?xf32>
  return
}

// -----

// Every op is reported, not only the first.
func.func @f64(%x: tensor<*xf64>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{it has no bilinear resize from f64 to f64}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<*xf64> -> tensor<*xf64>
  return
}

func.func @unsigned(%x: tensor<*xui8>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{it has no nearest resize from ui8 to ui8}}
  %y = image.resize nearest %x, %scale, %offset, %border : tensor<*xui8> -> tensor<*xui8>
  return
}

func.func @i64(%x: tensor<*xi16>) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  // expected-error @+1 {{it has no bilinear resize from i16 to i64}}
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<*xi16> -> tensor<*xi64>
  return
}
