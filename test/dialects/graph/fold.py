# RUN: %python %s
"""When constants fold, and to what shape. test/ops/constants.py checks the values of every op."""

import re

import harness
import numpy as np
from harness import tensor


def constant(name, array, shape=None):
    literal = array if shape is not None else array.tolist()
    shape = array.shape if shape is None else shape
    return name, tensor(shape, "i32"), f"{name} = graph.constant dense<{literal}>"


def canonical(op, operands, result, also_returned=()):
    names, types, _ = zip(*operands, strict=True)
    returned = [("%y", result), *(operand[:2] for operand in also_returned)]
    values, results = (", ".join(column) for column in zip(*returned, strict=True))
    definitions = [f"{text} : {type_}" for _, type_, text in dict.fromkeys(operands)]
    module = f"""func.func @main() -> ({results}) {{
      {" ".join(definitions)}
      %y = graph.{op} {", ".join(names)} : ({", ".join(types)}) -> {result}
      return {values} : {results}
    }}"""
    return harness.optimize(module, "--canonicalize")


def has_folded(module):
    return set(re.findall(r"graph\.\w+", module)) == {"graph.constant"}


def ramp(name, *shape):
    return constant(name, np.arange(np.prod(shape)).reshape(shape))


# A splat stays one number, however large its tensor.
huge = (1 << 20, 1 << 20)
splats = [constant("%a", 2, (huge[0], 1)), constant("%b", 5, huge[1:])]
assert f"dense<7> : {tensor(huge, 'i32')}" in canonical("add", splats, tensor(huge, "i32"))

# Operands broadcast, in any dimension.
module = canonical("subtract", [ramp("%a", 2, 1, 3), ramp("%b", 4, 1)], "tensor<2x4x3xi32>")
expected = np.arange(6).reshape(2, 1, 3) - np.arange(4).reshape(4, 1)
assert has_folded(module) and f"dense<{expected.tolist()}>" in module, module

for other in [ramp("%b", 3), constant("%b", 4, ())]:
    module = canonical("add", [constant("%a", "", (0, 3)), other], "tensor<0x3xi32>")
    assert has_folded(module) and "dense<> : tensor<0x3xi32>" in module, module

# A large result is folded only in exchange for as many bytes of constants.
large, one = ramp("%a", 5000), constant("%one", 1, ())
assert has_folded(canonical("add", [large, one], "tensor<5000xi32>"))
assert has_folded(canonical("astype", [large], "tensor<5000xf32>"))
assert not has_folded(canonical("astype", [large], "tensor<5000xf64>"))
assert not has_folded(canonical("add", [large, one], "tensor<5000xi32>", also_returned=[large]))
assert not has_folded(canonical("add", [ramp("%a", 99, 1), ramp("%b", 99)], "tensor<99x99xi32>"))
assert not has_folded(canonical("clip", [large, ramp("%b", 2, 1), large], "tensor<2x5000xi32>"))

# A constant needs a static type, which `graph-infer-shapes` provides.
assert not has_folded(canonical("add", [ramp("%a", 3), one], "tensor<?xi32>"))
