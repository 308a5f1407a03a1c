// RUN: ferrolect-opt %s | ferrolect-opt | FileCheck %s --strict-whitespace
// RUN: ferrolect-opt %s --mlir-print-op-generic | ferrolect-opt | FileCheck %s
// RUN: ferrolect-opt %s --emit-bytecode | ferrolect-opt | FileCheck %s

// CHECK-LABEL: @modes(
func.func @modes(%x: tensor<*xi16>, %scale: !dims.shape<4>, %pair: !dims.shape<2>) {
  // CHECK-NEXT: image.resize nearest %arg0, %arg1, %arg2, %arg2 : tensor<*xi16> -> tensor<*xi16>
  %0 = image.resize nearest %x, %scale, %pair, %pair : tensor<*xi16> -> tensor<*xi16>
  // CHECK-NEXT: image.resize bilinear %0, %arg1, %arg2, %arg2 {tag} : tensor<*xi16> -> tensor<1x?x?x3xi48>
  %1 = image.resize bilinear %0, %scale, %pair, %pair {tag} : tensor<*xi16> -> tensor<1x?x?x3xi48>
  return
}
