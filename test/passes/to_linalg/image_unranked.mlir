// RUN: ferrolect-opt %s --ferrolect-to-linalg --verify-diagnostics

func.func @unranked(%x: tensor<*xf32>, %scale: !dims.shape<4>, %pair: !dims.shape<2>) -> tensor<*xf32> {
  // expected-error @+1 {{cannot be lowered while the rank of tensor<*xf32> is unknown}}
  %y = image.resize nearest %x, %scale, %pair, %pair : tensor<*xf32> -> tensor<*xf32>
  return %y : tensor<*xf32>
}
