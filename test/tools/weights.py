# RUN: %python %s %t
"""Weights of every type reach a run, a library and an object file, from text and from bytecode."""

import re
import subprocess
import sys
from pathlib import Path

import harness
import libraries
import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
random = np.random.default_rng(0)


def module(constants, resources):
    """A function that returns constants, each given as its attribute and its type."""
    names = ", ".join(f"%c{index}" for index in range(len(constants)))
    types = ", ".join(kind for _, kind in constants)
    body = "\n".join(
        f"%c{i} = graph.constant {c} : {kind}" for i, (c, kind) in enumerate(constants)
    )
    data = ", ".join(f'{name}: "0x08000000{raw.hex()}"' for name, raw in resources.items())
    return f"""func.func @main() -> ({types}) {{
      {body}
      return {names} : {types}
    }}
    {{-# dialect_resources: {{ builtin: {{ {data} }} }} #-}}"""


arrays = [(random.random((7, 41)) * 100).astype(dtype) for dtype in harness.DTYPES.values()]
arrays[0] = random.random((7, 41)) < 0.5
arrays += [np.array(2.5, np.float32), np.array(True)]
names = [rf'"a \"weight\"\0A{index}"' for index in range(len(arrays))]
resources = {name: array.tobytes() for name, array in zip(names, arrays, strict=True)}
values = [f"dense_resource<{name}>" for name in names]
# The same resource as another type, and dense data that is too large for LLVM too.
values += [values[3], f'dense<"0x{arrays[3].tobytes().hex()}">']
arrays += [arrays[3].view(np.uint8), arrays[3]]
text = module(list(zip(values, map(harness.type_of, arrays), strict=True)), resources)

subprocess.run(
    ["ferrolect-opt", "--emit-bytecode", "-o", bytecode := folder / "model.mlirbc"],
    input=text.encode(),
    check=True,
)
reprinted = subprocess.check_output(["ferrolect-opt", bytecode], text=True)
linalg = libraries.compile_to("linalg", text).read_text()
for model in [text, bytecode, reprinted, linalg, libraries.compile_to("so", text)]:
    for actual, expected in zip(harness.run(model, [], results=len(arrays)), arrays, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)

code = libraries.compile_to("obj", text)
assert not subprocess.check_output(["llvm-nm", "--undefined-only", code])
assert all(array.tobytes() in code.read_bytes() for array in arrays if array.size > 1)

[empty] = harness.run(module([("dense_resource<w>", "tensor<0x3xi8>")], {"w": b""}), [])
assert empty.shape == (0, 3)
for resources in [{}, {"w": bytes(12)}]:
    message = harness.refusal(module([("dense_resource<w>", "tensor<4xf32>")], resources), [])
    assert re.search(r"model.mlir:\d.*data is missing, or is not the size of", message), message
