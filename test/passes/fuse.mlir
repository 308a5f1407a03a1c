// RUN: ferrolect-opt %s --ferrolect-to-linalg --ferrolect-fuse | FileCheck %s

// A value that two ops of the group read is computed once.
// CHECK-LABEL: @diamond
//       CHECK: linalg.generic
//       CHECK:   %[[E:.+]] = math.exp
//       CHECK:   %[[T:.+]] = math.tanh %[[E]]
//       CHECK:   arith.mulf %[[E]], %[[T]]
//   CHECK-NOT: linalg.generic
func.func @diamond(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %e = graph.exp %x : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %t = graph.tanh %e : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %y = graph.multiply %e, %t : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// What is also needed elsewhere is not computed twice.
// CHECK-LABEL: @shared
//       CHECK: %[[E:.+]] = linalg.generic
//       CHECK:   math.exp
//       CHECK: linalg.generic {{.*}} ins(%[[E]] :
//   CHECK-NOT:   math.exp
func.func @shared(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %e = graph.exp %x : (tensor<64xf32>) -> tensor<64xf32>
  %y = graph.negative %e : (tensor<64xf32>) -> tensor<64xf32>
  return %e, %y : tensor<64xf32>, tensor<64xf32>
}

// Nor is what is broadcast computed for every copy.
// CHECK-LABEL: @broadcast
//       CHECK: %[[E:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<8xf32>)
//       CHECK:   math.exp
//       CHECK: linalg.generic {{.*}}%[[E]]
//   CHECK-NOT:   math.exp
func.func @broadcast(%x: tensor<64x8xf32>, %bias: tensor<8xf32>) -> tensor<64x8xf32> {
  %e = graph.exp %bias : (tensor<8xf32>) -> tensor<8xf32>
  %y = graph.add %x, %e : (tensor<64x8xf32>, tensor<8xf32>) -> tensor<64x8xf32>
  return %y : tensor<64x8xf32>
}

// However often extents may broadcast on the way, each input is read once.
// CHECK-LABEL: @dynamic_broadcast
//       CHECK: linalg.generic
// CHECK-COUNT-2: tensor.extract
//   CHECK-NOT: tensor.extract
//   CHECK-NOT: linalg.generic
func.func @dynamic_broadcast(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %a = graph.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %b = graph.multiply %a, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %c = graph.subtract %x, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %c : tensor<?xf32>
}

// A producer is computed just where a shrinking resize samples it.
// CHECK-LABEL: @into_resize
//  CHECK-SAME: (%[[X:.+]]: tensor<1x65x65x1xf32>)
// CHECK-COUNT-2: linalg.generic {{.*}} outs(%{{.+}} : tensor<9xindex>)
//       CHECK: linalg.generic
//       CHECK:   %[[SAMPLE:.+]] = tensor.extract %[[X]]
//       CHECK:   %[[E:.+]] = math.exp %[[SAMPLE]]
//       CHECK:   arith.negf %[[E]]
//   CHECK-NOT: linalg.generic
func.func @into_resize(%x: tensor<1x65x65x1xf32>) -> tensor<1x9x9x1xf32> {
  %scale = dims.const [1, 8, 1, 8]
  %zero = dims.const [0, 0]
  %e = graph.exp %x : (tensor<1x65x65x1xf32>) -> tensor<1x65x65x1xf32>
  %r = image.resize nearest %e, %scale, %zero, %zero : tensor<1x65x65x1xf32> -> tensor<1x9x9x1xf32>
  %y = graph.negative %r : (tensor<1x9x9x1xf32>) -> tensor<1x9x9x1xf32>
  return %y : tensor<1x9x9x1xf32>
}

// But not where an enlarging one would repeat it many times over.
// CHECK-LABEL: @before_resize
//       CHECK: %[[E:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<1x9x9x1xf32>)
//       CHECK:   math.exp
//       CHECK: tensor.extract %[[E]]
func.func @before_resize(%x: tensor<1x9x9x1xf32>) -> tensor<1x65x65x1xf32> {
  %scale = dims.const [8, 1, 8, 1]
  %zero = dims.const [0, 0]
  %e = graph.exp %x : (tensor<1x9x9x1xf32>) -> tensor<1x9x9x1xf32>
  %r = image.resize bilinear %e, %scale, %zero, %zero : tensor<1x9x9x1xf32> -> tensor<1x65x65x1xf32>
  return %r : tensor<1x65x65x1xf32>
}
