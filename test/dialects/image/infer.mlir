// RUN: ferrolect-opt %s --graph-infer-shapes | FileCheck %s

// CHECK-LABEL: @static(
// CHECK-SAME: -> tensor<2x7x9x3xi32>
func.func @static(%x: tensor<2x4x5x3xi8>) -> tensor<*xi32> {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<2x4x5x3xi8> -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// CHECK-LABEL: @unranked(
// CHECK-SAME: -> tensor<?x?x?x?xf32>
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<*xf32> -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @axis_by_axis(
// CHECK-SAME: -> tensor<?x7x?x3xf32>
func.func @axis_by_axis(%x: tensor<?x4x?x3xf32>) -> tensor<?x?x?x?xf32> {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x4x?x3xf32> -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

// CHECK-LABEL: @keeps_what_is_declared(
// CHECK-SAME: -> tensor<5x7x9x?xf32>
func.func @keeps_what_is_declared(%x: tensor<?x4x?x?xf32>) -> tensor<5x?x9x?xf32> {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x4x?x?xf32> -> tensor<5x?x9x?xf32>
  return %y : tensor<5x?x9x?xf32>
}

// The height's parameters are known although the scale as a whole is not.
// CHECK-LABEL: @half_known_scale(
// CHECK-SAME: -> tensor<1x10x?x3xf32>
func.func @half_known_scale(%x: tensor<1x4x4x3xf32>, %width: !dims.shape<2>) -> tensor<*xf32> {
  %height = dims.const [3, 1]
  %scale = dims.concat %height, %width : !dims.shape<2>, !dims.shape<2>
  %zero = dims.const [0, 0]
  %y = image.resize nearest %x, %scale, %zero, %zero : tensor<1x4x4x3xf32> -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// One input row gives the same height at every scale.
// CHECK-LABEL: @single_row(
// CHECK-SAME: -> tensor<1x1x?x3xf32>
func.func @single_row(%x: tensor<1x1x4x3xf32>, %scale: !dims.shape<4>) -> tensor<*xf32> {
  %zero = dims.const [0, 0]
  %y = image.resize nearest %x, %scale, %zero, %zero : tensor<1x1x4x3xf32> -> tensor<*xf32>
  return %y : tensor<*xf32>
}
