// RUN: ferrolect-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @unit_scale(
// CHECK-NEXT: return %arg0
func.func @unit_scale(%x: tensor<?x4x4x3xf32>) -> tensor<?x4x4x3xf32> {
  %scale = dims.const [2, 2, 3, 3]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x4x4x3xf32> -> tensor<?x4x4x3xf32>
  return %y : tensor<?x4x4x3xf32>
}

// CHECK-LABEL: @nearest_within_half_a_pixel(
// CHECK-NEXT: return %arg0
func.func @nearest_within_half_a_pixel(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x3xi8> {
  %scale = dims.const [4, 4, 4, 4]
  %offset = dims.const [-2, 1]
  %border = dims.const [-2, 1]
  %y = image.resize nearest %x, %scale, %offset, %border : tensor<1x4x4x3xi8> -> tensor<1x4x4x3xi8>
  return %y : tensor<1x4x4x3xi8>
}

// CHECK-LABEL: @single_pixel(
// CHECK-NEXT: return %arg0
func.func @single_pixel(%x: tensor<2x1x1x3xf16>) -> tensor<2x1x1x3xf16> {
  %scale = dims.const [7, 2, 5, 3]
  %offset = dims.const [1, -4]
  %border = dims.const [1, -4]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<2x1x1x3xf16> -> tensor<2x1x1x3xf16>
  return %y : tensor<2x1x1x3xf16>
}

// CHECK-LABEL: @nearest_at_a_tie(
// CHECK: image.resize
func.func @nearest_at_a_tie(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x3xi8> {
  %scale = dims.const [4, 4, 4, 4]
  %offset = dims.const [0, 2]
  %border = dims.const [0, 2]
  %y = image.resize nearest %x, %scale, %offset, %border : tensor<1x4x4x3xi8> -> tensor<1x4x4x3xi8>
  return %y : tensor<1x4x4x3xi8>
}

// CHECK-LABEL: @shifted(
// CHECK: image.resize
func.func @shifted(%x: tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32> {
  %scale = dims.const [4, 4, 4, 4]
  %offset = dims.const [0, 1]
  %border = dims.const [0, 1]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x4x4x3xf32> -> tensor<1x4x4x3xf32>
  return %y : tensor<1x4x4x3xf32>
}

// CHECK-LABEL: @same_shape_other_scale(
// CHECK: image.resize
func.func @same_shape_other_scale(%x: tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32> {
  %scale = dims.const [1, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, -3]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x4x4x3xf32> -> tensor<1x4x4x3xf32>
  return %y : tensor<1x4x4x3xf32>
}

// CHECK-LABEL: @integer_gain(
// CHECK: image.resize
func.func @integer_gain(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x3xi32> {
  %scale = dims.const [2, 2, 2, 2]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x4x4x3xi8> -> tensor<1x4x4x3xi32>
  return %y : tensor<1x4x4x3xi32>
}

// Equal types do not make equal shapes.
// CHECK-LABEL: @dynamic_crop(
// CHECK: image.resize
func.func @dynamic_crop(%x: tensor<1x?x?x3xf32>) -> tensor<1x?x?x3xf32> {
  %scale = dims.const [1, 1, 1, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, -1]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x?x?x3xf32> -> tensor<1x?x?x3xf32>
  return %y : tensor<1x?x?x3xf32>
}

// CHECK-LABEL: @bilinear(
// CHECK-NEXT{LITERAL}: graph.constant dense<[[[[0.000000e+00], [2.000000e+00], [6.000000e+00], [8.000000e+00]]]]> : tensor<1x1x4x1xf32>
func.func @bilinear() -> tensor<1x1x4x1xf32> {
  %x = graph.constant dense<[[[[0.0], [8.0]]]]> : tensor<1x1x2x1xf32>
  %scale = dims.const [1, 1, 4, 2]
  %offset = dims.const [0, -1]
  %border = dims.const [0, 1]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x1x2x1xf32> -> tensor<1x1x4x1xf32>
  return %y : tensor<1x1x4x1xf32>
}

// CHECK-LABEL: @unsigned(
// CHECK-NEXT{LITERAL}: graph.constant dense<[[[[0], [200], [600], [800]]]]> : tensor<1x1x4x1xi32>
func.func @unsigned() -> tensor<1x1x4x1xi32> {
  %x = graph.constant dense<[[[[0], [200]]]]> : tensor<1x1x2x1xui8>
  %scale = dims.const [1, 1, 4, 2]
  %offset = dims.const [0, -1]
  %border = dims.const [0, 1]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x1x2x1xui8> -> tensor<1x1x4x1xi32>
  return %y : tensor<1x1x4x1xi32>
}

// CHECK-LABEL: @nearest(
// CHECK-NEXT{LITERAL}: graph.constant dense<[[[[true], [true], [false], [false]]]]> : tensor<1x1x4x1xi1>
func.func @nearest() -> tensor<1x1x4x1xi1> {
  %x = graph.constant dense<[[[[true], [false]]]]> : tensor<1x1x2x1xi1>
  %scale = dims.const [1, 1, 4, 2]
  %offset = dims.const [0, -1]
  %border = dims.const [0, 1]
  %y = image.resize nearest %x, %scale, %offset, %border : tensor<1x1x2x1xi1> -> tensor<1x1x4x1xi1>
  return %y : tensor<1x1x4x1xi1>
}

// CHECK-LABEL: @large_splat(
// CHECK-NEXT{LITERAL}: graph.constant dense<-60> : tensor<1x9000x18000x1xi48>
func.func @large_splat() -> tensor<1x9000x18000x1xi48> {
  %x = graph.constant dense<-3> : tensor<1x9000x9000x1xi16>
  %scale = dims.const [5, 5, 4, 2]
  %offset = dims.const [0, -1]
  %border = dims.const [0, 1]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<1x9000x9000x1xi16> -> tensor<1x9000x18000x1xi48>
  return %y : tensor<1x9000x18000x1xi48>
}
