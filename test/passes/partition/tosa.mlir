// RUN: rm -rf %t && ferrolect-opt %s --graph-fuse-by-pattern=backends=tosa --graph-merge-composites \
// RUN:   --graph-run-codegen='backends=tosa export=%t' --symbol-dce -o %t.mlir
// RUN: FileCheck %s --implicit-check-not='= tosa.' < %t.mlir
// RUN: ferrolect-opt %t.mlir --graph-run-codegen=backends=tosa | diff - %t.mlir
// RUN: mlir-opt %t/tosa_region*.mlir --tosa-validate=strict-op-spec-alignment | FileCheck %s --check-prefix=EXPORTED

!image = tensor<1x4x4x2xf32>

// CHECK:      @tosa_region{{.*}} attributes {graph.codegen = "tosa", graph.offloaded}
// CHECK:        image.resize
// CHECK:        linalg.batch_matmul
// CHECK:      @main
// CHECK-NEXT:   call @tosa_region
// CHECK-NEXT:   graph.divide

// EXPORTED:      func.func @main(%arg0: tensor<1x2x2x2xf32>, %arg1: tensor<1x4x4x2xf32>) -> (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>) {
// EXPORTED:        tosa.resize
// EXPORTED:        tosa.matmul
// EXPORTED:        tosa.add
func.func @main(%x: tensor<1x2x2x2xf32>, %pair: tuple<!image>) -> !image {
  %scale = dims.const [4, 2, 4, 2]
  %offset = dims.const [-1, -1]
  %border = dims.const [1, 1]
  %large = image.resize bilinear %x, %scale, %offset, %border : tensor<1x2x2x2xf32> -> !image
  %weights = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %mixed = graph.matmul %large, %weights : (!image, tensor<2x2xf32>) -> !image
  %field = graph.tuple_get %pair[0] : tuple<!image>
  %sum = graph.add %mixed, %field : (!image, !image) -> !image
  %y = graph.divide %sum, %large : (!image, !image) -> !image
  return %y : !image
}
