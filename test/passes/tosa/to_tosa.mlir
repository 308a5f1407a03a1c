// RUN: ferrolect-opt %s --convert-to-tosa | mlir-opt --tosa-validate=strict-op-spec-alignment | FileCheck %s

// CHECK: tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_int, pro_fp], extensions = [bf16, int16]>

// CHECK-LABEL: @computed_scale(
// CHECK-NEXT: %0 = tosa.const_shape {values = dense<[2, 1, 3, 1]> : tensor<4xindex>}
// CHECK: tosa.resize %arg0, %0, %1, %2 {mode = BILINEAR} {{.*}} -> tensor<1x3x7x1xi48>
func.func @computed_scale(%x: tensor<1x2x3x1xi16>) -> tensor<1x3x7x1xi48> {
  %extents = dims.of %x : tensor<1x2x3x1xi16> -> !dims.shape<4>
  %height = dims.slice %extents[1 to 2] : !dims.shape<4>
  %rest = dims.slice %extents[2 to 4] : !dims.shape<4>
  %one = dims.const [1]
  %scale = dims.concat %height, %one, %rest : !dims.shape<1>, !dims.shape<1>, !dims.shape<2>
  %zero = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %zero, %zero : tensor<1x2x3x1xi16> -> tensor<1x3x7x1xi48>
  return %y : tensor<1x3x7x1xi48>
}

// CHECK-LABEL: @equal_ranks(
// CHECK-NEXT: %0 = "tosa.const"() <{values = dense<2.000000e+00> : tensor<1x1xbf16>}>
// CHECK-NEXT: %1 = tosa.add %arg0, %0
// CHECK: %[[ROW:.*]] = tosa.reshape %arg1, {{.*}} -> tensor<1x3xbf16>
// CHECK-NEXT: tosa.greater %[[ROW]], %1
func.func @equal_ranks(%x: tensor<2x3xbf16>, %row: tensor<3xbf16>) -> tensor<2x3xi1> {
  %two = graph.constant dense<2.0> : tensor<bf16>
  %0 = graph.add %x, %two : (tensor<2x3xbf16>, tensor<bf16>) -> tensor<2x3xbf16>
  %1 = graph.less %0, %row : (tensor<2x3xbf16>, tensor<3xbf16>) -> tensor<2x3xi1>
  return %1 : tensor<2x3xi1>
}

// CHECK-LABEL: @between_half_types(
// CHECK-NEXT: tosa.cast %arg0 : (tensor<f16>) -> tensor<f32>
// CHECK-NEXT: tosa.cast %0 : (tensor<f32>) -> tensor<bf16>
func.func @between_half_types(%a: tensor<f16>) -> tensor<bf16> {
  %y = graph.astype %a : (tensor<f16>) -> tensor<bf16>
  return %y : tensor<bf16>
}
