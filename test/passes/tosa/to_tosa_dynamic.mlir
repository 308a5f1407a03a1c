// RUN: ferrolect-opt %s --convert-to-tosa=level=none | mlir-opt --tosa-validate | FileCheck %s

// CHECK: level = none
// CHECK-LABEL: @dynamic_batch(
// CHECK: tosa.resize {{.*}} {mode = NEAREST_NEIGHBOR} {{.*}} -> tensor<?x513x3x1xf32>
func.func @dynamic_batch(%x: tensor<?x2x2x1xf32>) -> tensor<?x513x3x1xf32> {
  %scale = dims.const [512, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [0, 0]
  %y = image.resize nearest %x, %scale, %offset, %border : tensor<?x2x2x1xf32> -> tensor<?x513x3x1xf32>
  return %y : tensor<?x513x3x1xf32>
}
