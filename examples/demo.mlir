// Enlarges a photograph by half, then adds contrast and warms its tones. `cargo xtask demo` runs it.
func.func @main(%photo: tensor<1x512x512x3xui8>) -> tensor<1x768x768x3xui8> {
  // A scale of 6/4 on both axes, sampled at pixel centres.
  %scale = dims.const [6, 4, 6, 4]
  %offset = dims.const [-1, -1]
  %border = dims.const [1, 1]
  %pixels = graph.astype %photo : (tensor<1x512x512x3xui8>) -> tensor<1x512x512x3xf32>
  %large = image.resize bilinear %pixels, %scale, %offset, %border : tensor<1x512x512x3xf32> -> tensor<1x768x768x3xf32>

  // Contrast: stretch the levels 20 to 230 over 0 to 1.
  %black = graph.constant dense<20.0> : tensor<f32>
  %span = graph.constant dense<210.0> : tensor<f32>
  %zero = graph.constant dense<0.0> : tensor<f32>
  %one = graph.constant dense<1.0> : tensor<f32>
  %shifted = graph.subtract %large, %black : (tensor<1x768x768x3xf32>, tensor<f32>) -> tensor<1x768x768x3xf32>
  %stretched = graph.divide %shifted, %span : (tensor<1x768x768x3xf32>, tensor<f32>) -> tensor<1x768x768x3xf32>
  %unit = graph.clip %stretched, %zero, %one : (tensor<1x768x768x3xf32>, tensor<f32>, tensor<f32>) -> tensor<1x768x768x3xf32>

  // One gamma per channel lifts red and lowers blue.
  %gamma = graph.constant dense<[0.8, 1.0, 1.35]> : tensor<3xf32>
  %toned = graph.power %unit, %gamma : (tensor<1x768x768x3xf32>, tensor<3xf32>) -> tensor<1x768x768x3xf32>

  %white = graph.constant dense<255.0> : tensor<f32>
  %levels = graph.multiply %toned, %white : (tensor<1x768x768x3xf32>, tensor<f32>) -> tensor<1x768x768x3xf32>
  %rounded = graph.round %levels : (tensor<1x768x768x3xf32>) -> tensor<1x768x768x3xf32>
  %picture = graph.astype %rounded : (tensor<1x768x768x3xf32>) -> tensor<1x768x768x3xui8>
  return %picture : tensor<1x768x768x3xui8>
}
