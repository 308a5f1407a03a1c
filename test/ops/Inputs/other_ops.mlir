// One use of each op that random graphs lack, on operands that do not let it fold.

func.func @main(%x: tensor<?x?xf32>, %image: tensor<1x?x?x3xf32>, %numbers: tensor<2xi64>)
    -> (tensor<2xi64>, tensor<?x?xf32>, tensor<1x?x?x3xf32>) {
  %given = dims.from_tensor %numbers : tensor<2xi64> -> !dims.shape<2>
  %extents = dims.of %x : tensor<?x?xf32> -> !dims.shape<2>
  %c = dims.const [3, 5]
  %0 = dims.add %given, %extents : !dims.shape<2>
  %1 = dims.subtract %0, %c : !dims.shape<2>
  %2 = dims.multiply %1, %extents : !dims.shape<2>
  %3 = dims.floor_divide %2, %given : !dims.shape<2>
  %4 = dims.ceil_divide %3, %c : !dims.shape<2>
  %5 = dims.floor_mod %4, %given : !dims.shape<2>
  %6 = dims.minimum %5, %extents : !dims.shape<2>
  %7 = dims.maximum %6, %c : !dims.shape<2>
  %scale = dims.concat %7, %given : !dims.shape<2>, !dims.shape<2>
  %middle = dims.slice %scale[1 to 3] : !dims.shape<4>
  %entries = dims.to_tensor %middle : !dims.shape<2> -> tensor<2xi64>

  %weights = graph.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %repeated = graph.broadcast_to %weights, %given : (tensor<1x2xf32>, !dims.shape<2>) -> tensor<?x2xf32>
  %product = graph.matmul %x, %repeated : (tensor<?x?xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %turned = graph.permute_dims %product : (tensor<?x2xf32>) -> tensor<2x?xf32>
  %tuple = graph.tuple %turned : (tensor<2x?xf32>) -> tuple<tensor<2x?xf32>>
  %field = graph.tuple_get %tuple[0] : tuple<tensor<2x?xf32>>
  %y = graph.call_kernel @kernel(%field, %given) : (tensor<2x?xf32>, !dims.shape<2>) -> tensor<?x?xf32>

  %resized = image.resize bilinear %image, %scale, %given, %c
      : tensor<1x?x?x3xf32> -> tensor<1x?x?x3xf32>
  return %entries, %y, %resized : tensor<2xi64>, tensor<?x?xf32>, tensor<1x?x?x3xf32>
}

func.func private @kernel(%input: memref<2x?xf32>, %output: memref<?x?xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%output : memref<?x?xf32>)
  return
}
