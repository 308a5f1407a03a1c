func.func @main(%x: tensor<?x3xf32> {graph.name = "pixels"},
                %y: tensor<?x3xf32> {graph.name = "*/ \"odd\" ??/\n\\ é"})
    -> (tensor<?x3xf32> {graph.name = "scaled"}, tensor<?x3xi1>) {
  %weights = graph.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %product = graph.multiply %x, %weights : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %sum = graph.add %product, %y : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %less = graph.less %x, %y : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xi1>
  return %sum, %less : tensor<?x3xf32>, tensor<?x3xi1>
}
