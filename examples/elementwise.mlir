// Mish of biased scores, for any number of rows, with 0 wherever the result is not finite.
// All five ops become one kernel.
func.func @main(%scores: tensor<?x768xf32>, %bias: tensor<768xf32>) -> tensor<?x768xf32> {
  %zero = graph.constant dense<0.0> : tensor<f32>
  %x = graph.add %scores, %bias : (tensor<?x768xf32>, tensor<768xf32>) -> tensor<?x768xf32>
  %softplus = graph.log_add_exp %x, %zero : (tensor<?x768xf32>, tensor<f32>) -> tensor<?x768xf32>
  %squashed = graph.tanh %softplus : (tensor<?x768xf32>) -> tensor<?x768xf32>
  %mish = graph.multiply %x, %squashed : (tensor<?x768xf32>, tensor<?x768xf32>) -> tensor<?x768xf32>
  %finite = graph.isfinite %mish : (tensor<?x768xf32>) -> tensor<?x768xi1>
  %result = graph.where %finite, %mish, %zero
      : (tensor<?x768xi1>, tensor<?x768xf32>, tensor<f32>) -> tensor<?x768xf32>
  return %result : tensor<?x768xf32>
}
