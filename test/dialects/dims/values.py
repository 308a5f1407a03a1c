# RUN: %python %s
"""Arithmetic gives Python's integers or an error, the same whether it folds or runs."""

import itertools
import operator

import numpy as np
from harness import refusal, run

OPS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "ceil_divide": lambda a, b: -(-a // b),
    "floor_mod": operator.mod,
    "minimum": min,
    "maximum": max,
}
LEAST, GREATEST = -(2**63), 2**63 - 1
EDGES = [LEAST, LEAST + 1, -(2**32), -7, -1, 0, 1, 2, 2**31, GREATEST]


def programs(op, pairs):
    """The op on constants, and on arguments."""
    lhs, rhs = map(list, zip(*pairs, strict=True))
    shape = f"!dims.shape<{len(pairs)}>"
    body = f"%r = dims.{op} %a, %b : {shape}\n return %r : {shape}\n}}"
    yield (
        f"func.func @main() -> {shape} {{\n%a = dims.const {lhs}\n%b = dims.const {rhs}\n{body}",
        [],
    )
    yield f"func.func @main(%a: {shape}, %b: {shape}) -> {shape} {{\n{body}", np.array([lhs, rhs])


for op, function in OPS.items():
    divides = "divide" in op or "mod" in op
    pairs = [(a, b) for a, b in itertools.product(EDGES, EDGES) if b or not divides]
    fitting = [pair for pair in pairs if LEAST <= function(*pair) <= GREATEST]
    # Short shapes, since the compiled code checks entry by entry.
    for start in range(0, len(fitting), 50):
        some = fitting[start : start + 50]
        for module, inputs in programs(op, some):
            assert run(module, inputs)[0].tolist() == [function(*pair) for pair in some], op

for op, pair, message in [
    ("add", (GREATEST, 1), f"overflows: {GREATEST} + 1"),
    ("subtract", (0, LEAST), f"overflows: 0 - {LEAST}"),
    ("multiply", (2**32, 2**31), f"overflows: {2**32} * {2**31}"),
    ("multiply", (LEAST, -1), f"overflows: {LEAST} * -1"),
    ("multiply", (-1, LEAST), f"overflows: -1 * {LEAST}"),
    ("floor_divide", (LEAST, -1), f"overflows: {LEAST} / -1"),
    ("ceil_divide", (LEAST, -1), f"overflows: {LEAST} / -1"),
    ("floor_divide", (7, 0), "divides 7 by zero"),
    ("ceil_divide", (7, 0), "divides 7 by zero"),
    ("floor_mod", (7, 0), "divides 7 by zero"),
]:
    for module, inputs in programs(op, [(6, 3), pair]):
        error = refusal(module, inputs)
        assert f"'dims.{op}' op {message}" in error, error

REARRANGE = """
func.func @main(%x: tensor<?x?x?xi8>, %t: tensor<2xi32>) -> tensor<4xi64> {
  %extents = dims.of %x : tensor<?x?x?xi8> -> !dims.shape<3>
  %inner = dims.slice %extents[1 to 3] : !dims.shape<3>
  %none = dims.slice %extents[3 to 3] : !dims.shape<3>
  %given = dims.from_tensor %t : tensor<2xi32> -> !dims.shape<2>
  %all = dims.concat %given, %none, %inner : !dims.shape<2>, !dims.shape<0>, !dims.shape<2>
  %r = dims.to_tensor %all : !dims.shape<4> -> tensor<4xi64>
  return %r : tensor<4xi64>
}"""
for options in ([], ["--no-specialize"]):
    inputs = [np.zeros((2, 0, 5), np.int8), np.int32([-(2**31), 9])]
    assert run(REARRANGE, inputs, *options)[0].tolist() == [-(2**31), 9, 0, 5]
