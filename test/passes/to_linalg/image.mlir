// RUN: ferrolect-opt %s --ferrolect-to-linalg | mlir-opt | FileCheck %s

// One table for each axis, and one kernel that reads them. Nothing is left to check at run time.
// CHECK-LABEL: func.func @constant_parameters(%arg0: tensor<1x2x3x4xi8> {graph.unsigned})
// CHECK-NOT: cf.assert
// CHECK: %[[ROWS:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<3xindex>)
// CHECK: %[[COLUMNS:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<7xindex>)
// CHECK: linalg.generic {{.*}} ins(%[[ROWS]], %[[COLUMNS]] : {{.*}}) outs(%{{.*}} : tensor<1x3x7x4xi8>)
// CHECK: %[[PIXEL:.*]] = tensor.extract %arg0
// CHECK-NEXT: linalg.yield %[[PIXEL]]
func.func @constant_parameters(%x: tensor<1x2x3x4xui8>) -> tensor<*xui8> {
  %scale = dims.const [2, 1, 3, 1]
  %zero = dims.const [0, 0]
  %y = image.resize nearest %x, %scale, %zero, %zero : tensor<1x2x3x4xui8> -> tensor<*xui8>
  return %y : tensor<*xui8>
}

// Every check comes before the first kernel.
// CHECK-LABEL: func.func @run_time_scale(%arg0: tensor<1x2x3x4xf32>, %arg1: tensor<4xi64>)
// CHECK: cf.assert {{.*}} "'image.resize' op scale n_y must be positive, but is {}"
// CHECK: linalg.generic {{.*}} : tensor<?xindex>, tensor<?xindex>, tensor<?xf32>)
// CHECK-NOT: cf.assert
// CHECK-COUNT-4: tensor.extract %arg0
// CHECK-NOT: cf.assert
func.func @run_time_scale(%x: tensor<1x2x3x4xf32>, %scale: !dims.shape<4>) -> tensor<*xf32> {
  %zero = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %zero, %zero : tensor<1x2x3x4xf32> -> tensor<*xf32>
  return %y : tensor<*xf32>
}
