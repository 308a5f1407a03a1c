// What an ImageNet classifier wants of a 1080p frame: 224x224, with each channel standardized.
// The conversion and the arithmetic happen only where the resize samples.
func.func @main(%frame: tensor<1x1080x1920x3xui8>) -> tensor<1x224x224x3xf32> {
  // Pixel centres line up; docs/resize.md derives these from the two sizes.
  %scale = dims.const [56, 270, 14, 120]
  %offset = dims.const [107, 53]
  %border = dims.const [-107, -53]
  %mean = graph.constant dense<[123.675, 116.28, 103.53]> : tensor<3xf32>
  %deviation = graph.constant dense<[58.395, 57.12, 57.375]> : tensor<3xf32>

  %wide = graph.astype %frame : (tensor<1x1080x1920x3xui8>) -> tensor<1x1080x1920x3xf32>
  %resized = image.resize bilinear %wide, %scale, %offset, %border
      : tensor<1x1080x1920x3xf32> -> tensor<1x224x224x3xf32>
  %shifted = graph.subtract %resized, %mean
      : (tensor<1x224x224x3xf32>, tensor<3xf32>) -> tensor<1x224x224x3xf32>
  %standard = graph.divide %shifted, %deviation
      : (tensor<1x224x224x3xf32>, tensor<3xf32>) -> tensor<1x224x224x3xf32>
  return %standard : tensor<1x224x224x3xf32>
}
