// One compiled function for every image and every bilinear resize: the four extents, the scale
// [n_y, d_y, n_x, d_x], the offset [y, x] and the border [y, x] are all read when it is called.
//
//   ferrolect run runtime_resize.mlir --no-specialize -i x.npy -i scale.npy -i offset.npy -i border.npy
func.func @main(%x: tensor<?x?x?x?xf32>, %s: tensor<4xi64>, %o: tensor<2xi64>, %b: tensor<2xi64>)
    -> tensor<?x?x?x?xf32> {
  %scale = dims.from_tensor %s : tensor<4xi64> -> !dims.shape<4>
  %offset = dims.from_tensor %o : tensor<2xi64> -> !dims.shape<2>
  %border = dims.from_tensor %b : tensor<2xi64> -> !dims.shape<2>
  %y = image.resize bilinear %x, %scale, %offset, %border : tensor<?x?x?x?xf32> -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}
