// Two dense layers, for `--offload blas,tosa`. The weights are stored one output to a row.
func.func @main(%x: tensor<4x16xf32>, %w1: tensor<32x16xf32>, %b1: tensor<32xf32>,
                %w2: tensor<32x8xf32>) -> tensor<4x8xf32> {
  %t = graph.permute_dims %w1 : (tensor<32x16xf32>) -> tensor<16x32xf32>
  %product = graph.matmul %x, %t : (tensor<4x16xf32>, tensor<16x32xf32>) -> tensor<4x32xf32>
  %biased = graph.add %product, %b1 : (tensor<4x32xf32>, tensor<32xf32>) -> tensor<4x32xf32>
  %hidden = graph.relu %biased : (tensor<4x32xf32>) -> tensor<4x32xf32>
  %squared = graph.square %hidden : (tensor<4x32xf32>) -> tensor<4x32xf32>
  %logits = graph.matmul %squared, %w2 : (tensor<4x32xf32>, tensor<32x8xf32>) -> tensor<4x8xf32>
  %three = graph.constant dense<3.0> : tensor<f32>
  %y = graph.divide %logits, %three : (tensor<4x8xf32>, tensor<f32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
