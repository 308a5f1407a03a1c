# RUN: %python %s
"""The blas backend against NumPy. Small integers make every order of summing exact."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import DTYPES, refusal, run, tensor

rng = np.random.default_rng(0)


def product(lhs, rhs, transposed=(), bias=None, element="f32", dynamic=False):
    """A module, its inputs and its result. `lhs` and `rhs` are the shapes that are multiplied."""
    arrays = [rng.integers(-8, 9, shape).astype(DTYPES[element]) for shape in (lhs, rhs)]
    expected = arrays[0] @ arrays[1]

    def spell(shape):
        return tensor([None] * len(shape) if dynamic else shape, element)

    names, types, lines = ["%0", "%1"], [spell(lhs), spell(rhs)], []
    for side in transposed:
        arrays[side] = np.ascontiguousarray(arrays[side].swapaxes(-1, -2))
        axes = ", ".join(map(str, [*range(arrays[side].ndim - 2), -1, -2]))
        signature = f"({spell(arrays[side].shape)}) -> {types[side]}"
        lines.append(f"%t{side} = graph.permute_dims %{side} {{axes = array<i64: {axes}>}}")
        lines.append(f": {signature}")
        names[side] = f"%t{side}"
    parameters = [spell(array.shape) for array in arrays]
    result, last = spell(expected.shape), "%product"
    lines.append(f"%product = graph.matmul {', '.join(names)} : ({', '.join(types)}) -> {result}")
    if bias is not None:
        arrays.append(rng.integers(-8, 9, bias).astype(DTYPES[element]))
        parameters.append(tensor(bias, element))
        expected, last, operands = expected + arrays[2], "%sum", f"({parameters[2]}, {result})"
        result = spell(expected.shape)
        lines.append(f"%sum = graph.add %2, %product : {operands} -> {result}")
    head = ", ".join(f"%{index}: {type_}" for index, type_ in enumerate(parameters))
    body = "\n".join([*lines, f"return {last} : {result}"])
    return f"func.func @main({head}) -> {result} {{\n{body}\n}}", arrays, expected


def check(gemms, *arguments, **options):
    module, inputs, expected = product(*arguments, **options)
    flags = ["--offload=blas", "--no-specialize"]
    np.testing.assert_array_equal(run(module, inputs, *flags)[0], expected, module, strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        path.write_text(module)
        command = ["ferrolect", "compile", path, "--emit=linalg", "--offload=blas"]
        linalg = subprocess.check_output(command, text=True)
    assert linalg.count("call @cblas_") == gemms, linalg
    assert ('"reduction"' in linalg) == (gemms == 0), linalg
    return linalg


for transposed in [(), (0,), (1,), (0, 1)]:
    assert "linalg.generic" not in check(1, (5, 7), (7, 3), transposed)
    check(1, (2, 3, 5, 7), (7, 3), transposed, dynamic=True, element="f64")
check(1, (5, 7), (4, 7, 3), (1,), dynamic=True)
check(1, (4, 5, 7), (4, 7, 3), (0,))
for bias in [(), (3,), (5, 1), (2, 5, 3)]:
    assert "arith.addf" not in check(1, (2, 5, 7), (7, 3), (1,), bias)
assert "arith.addf" in check(1, (5, 7), (7, 3), bias=(2, 5, 3))
check(1, (0, 7), (7, 3), dynamic=True)
check(1, (5, 0), (0, 3), dynamic=True)
check(1, (5, 0), (0, 3), bias=(3,), dynamic=True)
check(1, (130, 200), (200, 90), bias=(90,))

# What gemm cannot do stays on the host.
check(0, (5, 7), (7, 3), element="i32")
check(0, (7,), (7, 3))
check(0, (1, 5, 7), (4, 7, 3))

module, inputs, _ = product((5, 7), (7, 3), dynamic=True)
message = refusal(module, [inputs[0], inputs[1][:6]], "--offload=blas", "--no-specialize")
assert "model.mlir:2:12" in message and "rows of length 7 by columns of length 6" in message, (
    message
)

os.environ["FERROLECT_BLAS"] = "libno-such-blas.so"
message = refusal(module, inputs, "--offload=blas")
assert "cannot load 'libno-such-blas.so'" in message, message
