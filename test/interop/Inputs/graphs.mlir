// What the hand-over tests convert: static, dynamic, unsigned and resized tensors.

func.func @static(%x: tensor<2x3xf32>, %row: tensor<3xf32>) -> tensor<2x3xf32> {
  %half = graph.constant dense<0.5> : tensor<f32>
  %sum = graph.add %x, %row : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %scaled = graph.multiply %sum, %half : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %y = graph.tanh %scaled : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

func.func @dynamic(%a: tensor<?x?xi32>, %b: tensor<?xi32>) -> tensor<?x?xi32> {
  %y = graph.floor_mod %a, %b : (tensor<?x?xi32>, tensor<?xi32>) -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// The same op on the same bits, read as signed and as unsigned.
func.func @unsigned(%a: tensor<4xui8>, %b: tensor<4xui8>) -> tensor<4xi32> {
  %quotient = graph.divide %a, %b : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xui8>
  %signed_a = graph.astype %a : (tensor<4xui8>) -> tensor<4xi8>
  %signed_b = graph.astype %b : (tensor<4xui8>) -> tensor<4xi8>
  %signed = graph.divide %signed_a, %signed_b : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %wide = graph.astype %quotient : (tensor<4xui8>) -> tensor<4xi32>
  %signed_wide = graph.astype %signed : (tensor<4xi8>) -> tensor<4xi32>
  %y = graph.subtract %wide, %signed_wide : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

func.func @resize(%x: tensor<1x2x3x1xf32>) -> tensor<1x3x5x1xf32> {
  %scale = dims.const [2, 1, 2, 1]
  %zeros = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %zeros, %zeros : tensor<1x2x3x1xf32> -> tensor<1x3x5x1xf32>
  return %y : tensor<1x3x5x1xf32>
}

func.func @resize_dynamic(%x: tensor<1x?x?x1xf32>, %by: tensor<4xi64>) -> tensor<1x?x?x1xf32> {
  %scale = dims.from_tensor %by : tensor<4xi64> -> !dims.shape<4>
  %zeros = dims.const [0, 0]
  %y = image.resize bilinear %x, %scale, %zeros, %zeros : tensor<1x?x?x1xf32> -> tensor<1x?x?x1xf32>
  return %y : tensor<1x?x?x1xf32>
}
