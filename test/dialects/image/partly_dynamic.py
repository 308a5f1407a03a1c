# RUN: %python %s
"""A resize that mixes static and run-time operands so that one table is built in a branch."""

import numpy as np
import resize_oracle
from harness import run
from resize_oracle import Axis

MODULE = """
func.func @main(%x: tensor<?x?x?x?xui8>, %offset: !dims.shape<2>, %border: !dims.shape<2>)
    -> tensor<2x5x?x?xui8> {
  %0 = graph.astype %x : (tensor<?x?x?x?xui8>) -> tensor<?x?x?x?xf32>
  %scale = dims.const [3, 5, 1, 3]
  %1 = image.resize nearest %0, %scale, %offset, %border
      : tensor<?x?x?x?xf32> -> tensor<2x5x?x?xf32>
  %2 = graph.round %1 : (tensor<2x5x?x?xf32>) -> tensor<2x5x?x?xf32>
  %3 = graph.astype %2 : (tensor<2x5x?x?xf32>) -> tensor<2x5x?x?xui8>
  return %3 : tensor<2x5x?x?xui8>
}"""

image = np.random.default_rng(0).integers(0, 256, (2, 8, 7, 36), np.uint8)
(result,) = run(MODULE, [image, np.array([-4, 0]), np.array([-5, 0])], "--no-specialize")
expected = resize_oracle.nearest(image, Axis(3, 5, -4, -5), Axis(1, 3, 0, 0))
np.testing.assert_array_equal(result, expected, strict=True)
