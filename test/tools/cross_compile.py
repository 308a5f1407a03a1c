# An object built with --triple runs on that machine.
# REQUIRES: qemu-aarch64, aarch64-linux-gnu-gcc
# RUN: %python %s

import numpy as np
import objects
from harness import RefusedError

MODULE = """
func.func @main(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> tensor<?x?xf32> {
  %z = graph.add %x, %y : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %z : tensor<?x?xf32>
}
"""

x = np.random.default_rng(0).normal(size=(5, 37)).astype(np.float32)
for options in [[], ["--shape", "5x37", "--shape", "37"]]:
    [z] = objects.run(objects.on_aarch64, MODULE, [x, x[0]], [(np.float32, 2)], *options)
    np.testing.assert_array_equal(z, x + x[0])

try:
    objects.run(objects.on_aarch64, MODULE, [x, x[0, :11]], [(np.float32, 2)])
except RefusedError as error:
    assert "37" in str(error) and "11" in str(error), error
else:
    raise AssertionError("37 and 11 were broadcast")
