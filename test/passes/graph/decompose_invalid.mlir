// RUN: ferrolect-opt %s --graph-decompose --verify-diagnostics

func.func @groups_overflow(%x: tensor<65x?x?xf32>, %p: tensor<?xf32>) -> tensor<65x?x?xf32> {
  // expected-error @below {{has more elements than 64 bits can count}}
  %y = graph.group_norm %x, %p, %p {num_groups = 4611686018427387904}
      : (tensor<65x?x?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<65x?x?xf32>
  return %y : tensor<65x?x?xf32>
}
