# RUN: %python %s
"""Arguments narrowed to the shapes of the inputs, where control flow or a wrong rank meets them."""

import numpy as np
import resize_oracle
from harness import refusal, run
from resize_oracle import Axis

IMAGE, DOUBLE = np.arange(24, dtype=np.float32).reshape(1, 3, 4, 2), Axis(2, 1, 0, 0)
PARAMETERS = "%zero = dims.const [0, 0] %double = dims.const [2, 1, 2, 1]"

LOOP = f"""!image = tensor<?x?x?x?xf32>
func.func @main(%x: !image, %times: index) -> !image {{
  {PARAMETERS}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %times step %c1 iter_args(%image = %x) -> !image {{
    %y = image.resize nearest %image, %double, %zero, %zero : !image -> !image
    scf.yield %y : !image
  }}
  return %last : !image
}}"""

BRANCH = f"""!image = tensor<*xf32>
func.func @main(%x: !image, %enlarge: i1) -> !image {{
  {PARAMETERS}
  %either = scf.if %enlarge -> !image {{
    %y = image.resize nearest %x, %double, %zero, %zero : !image -> !image
    scf.yield %y : !image
  }} else {{
    scf.yield %x : !image
  }}
  return %either : !image
}}"""

once = resize_oracle.nearest(IMAGE, DOUBLE, DOUBLE)
for options in ([], ["--no-specialize"]):
    for module, argument, expected in [
        (LOOP, 2, resize_oracle.nearest(once, DOUBLE, DOUBLE)),
        (BRANCH, True, once),
        (BRANCH, False, IMAGE),
    ]:
        (result,) = run(module, [IMAGE, np.array(argument)], *options)
        np.testing.assert_array_equal(result, expected, strict=True)
    error = refusal(BRANCH, [IMAGE[0, 0], np.array(True)], *options)
    assert "input must have rank 4 (NHWC)" in error, error
