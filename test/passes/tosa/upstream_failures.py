# RUN: %python %s
"""Resizes that MLIR 22 gets wrong. Those that it should refuse are in from_tosa_invalid.mlir."""

import numpy as np
from harness import refusal, run

SHAPES = "!tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>"


def shape(name, entries):
    length = len(entries)
    values = f"dense<{entries}> : tensor<{length}xindex>"
    return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{length}>\n"


DOUBLE_WIDTH = shape("s", [1, 1, 4, 2]) + shape("o", [0, -1]) + shape("b", [0, 1])


def module(source, result, parameters=DOUBLE_WIDTH):
    source, result = f"tensor<{source}>", f"tensor<{result}>"
    return f"""func.func @main(%x: {source}) -> {result} {{
      {parameters}
      %y = tosa.resize %x, %s, %o, %b {{mode = BILINEAR}} : ({source}, {SHAPES}) -> {result}
      return %y : {result}
    }}"""


def row(dtype, *values):
    return np.array(values, dtype).reshape(1, 1, -1, 1)


def check(text, image, expected):
    for options in ([], ["--no-specialize"]):
        np.testing.assert_array_equal(run(text, [image], *options)[0], expected, strict=True)


# A sample left of the first pixel takes that pixel, and does not extrapolate.
check(module("1x1x2x1xi8", "1x1x4x1xi32"), row("i1", 0, 100), row("i4", 0, 100, 300, 400))
check(module("1x1x2x1xf16", "1x1x4x1xf16"), row("f2", 60000, 60000), row("f2", *[60000] * 4))

RAMP, DOUBLED = row("f4", 0, 8), row("f4", 0, 2, 6, 8)

# Numerators beyond 32 bits.
for n in (2**31, 2**62):
    parameters = shape("s", [1, 1, n, n // 2]) + shape("o", [0, 0]) + shape("b", [0, 0])
    check(module("1x1x2x1xf32", "1x1x?x1xf32", parameters), RAMP, row("f4", 0, 4, 8))

# Unranked and dynamic types.
for source, result in [
    ("*", "*"),
    ("*", "1x1x4x1"),
    ("1x1x2x1", "*"),
    ("?x1x2x1", "1x1x4x1"),
    ("1x?x?x?", "1x?x?x?"),
]:
    check(module(f"{source}xf32", f"{result}xf32"), RAMP, DOUBLED)
error = refusal(module("?x1x2x1xf32", "2x1x4x1xf32"), [RAMP], "--no-specialize")
assert "gives extent 1 in dimension 0, where its result type has 2" in error, error

# A scale that shape ops compute: n_x = 2 * W and d_x = W. Upstream's verifier refuses a scale that
# is an argument, so only `image.resize` can take one.
ONE = "!tosa.shape<1>"
COMPUTED = f"""
  %w = tosa.dim %x {{axis = 2 : i32}} : (tensor<1x1x?x1xf32>) -> {ONE}
  %n = tosa.add_shape %w, %w : ({ONE}, {ONE}) -> {ONE}
  {shape("h", [1, 1]) + shape("o", [0, -1]) + shape("b", [0, 1])}
  %s = tosa.concat_shape %h, %n, %w : (!tosa.shape<2>, {ONE}, {ONE}) -> !tosa.shape<4>
"""
check(module("1x1x?x1xf32", "1x1x?x1xf32", COMPUTED), RAMP, DOUBLED)

# An extent below 1 ends the run with status 1.
parameters = shape("s", [1, 1, 1, 1]) + shape("o", [0, 5]) + shape("b", [0, 0])
assert "= -3 is below 1" in refusal(module("1x1x?x1xf32", "1x1x?x1xf32", parameters), [RAMP])

# An extent of 1 broadcasts, with the gain n_y * n_x = 3 * 4.
parameters = shape("s", [3, 1, 4, 2]) + shape("o", [0, -1]) + shape("b", [0, 1])
expected = np.tile(row("i4", 0, 300, 900, 1200), (1, 5, 1, 1))
check(module("?x1x2x1xi8", "?x5x4x1xi32", parameters), row("i1", 0, 100), expected)
