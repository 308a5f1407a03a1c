# RUN: %python %s
"""Unusual entry functions run, or are refused at the op that is at fault."""

import harness
import numpy as np

x = np.float32([1, 8])
T = "tensor<2xf32>"


def calling(callee, kind=T):
    return f"""func.func @main(%x: {kind}) -> {kind} {{
      %y = func.call @{callee}(%x) : ({kind}) -> {kind}
      return %y : {kind}
    }}"""


assert harness.run(f"func.func @main(%x: {T}) {{ return }}", [x], results=0) == []

for name in ["llvm.foo", "memcpy", "ferrolect_entry"]:
    module = f'func.func @"{name}"(%x: {T}) -> {T} {{ return %x : {T} }}'
    np.testing.assert_array_equal(harness.run(module, [x])[0], x)

pair = f"tuple<{T}, {T}>"
module = f"""func.func @main(%pair: {pair}) -> {T} {{
  %y = graph.tuple_get %pair[1] : {pair}
  return %y : {T}
}}"""
np.testing.assert_array_equal(harness.run(module, [x, -x])[0], -x)

message = harness.refusal(calling("main"), [x])
assert "model.mlir:2:" in message and "is it recursive?" in message, message

declared = "\nfunc.func private @{}(f32) -> f32"
assert harness.run(calling("cbrtf", "f32") + declared.format("cbrtf"), [x[1]]) == [2]
message = harness.refusal(calling("absent", "f32") + declared.format("absent"), [x[1]])
assert "model.mlir:2:" in message and "@absent is called, but nothing" in message, message
