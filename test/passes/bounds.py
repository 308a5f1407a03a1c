# RUN: %python %s
"""What upstream's ops leave undefined is an error with its numbers, not a read out of bounds."""

import numpy as np
from harness import refusal, run

READ = """
func.func @main(%x: tensor<?xf32>, %i: index, %axis: index) -> (f32, index) {
  %v = tensor.extract %x[%i] : tensor<?xf32>
  %n = tensor.dim %x, %axis : tensor<?xf32>
  return %v, %n : f32, index
}"""
ADD = """
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = arith.addf %x, %y : tensor<?xf32>
  return %z : tensor<?xf32>
}"""
x = np.float32([5, 6, 7])

assert run(READ, [x, np.array(2), np.array(0)], "--no-specialize", results=2) == [7, 3]
assert run(ADD, [x, x], "--no-specialize")[0].tolist() == [10, 12, 14]
for module, inputs, message in [
    (READ, [x, 3, 0], "reads index 3 of a dimension of extent 3"),
    (READ, [x, -1, 0], "reads index -1 of a dimension of extent 3"),
    (READ, [x, 0, 1], "asks for dimension 1 of a tensor of rank 1"),
    (ADD, [x, x[:2]], "has operands of extents 3 and 2 along one loop"),
]:
    extra = ["-o", "/dev/null"] if module is READ else []
    assert message in refusal(module, map(np.asarray, inputs), "--no-specialize", *extra)
