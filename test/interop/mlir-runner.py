"""What ferrolect-to-linalg emits runs through upstream's passes alone, and agrees with NumPy."""

# RUN: %python %s %S/Inputs/graphs.mlir %mlir/lib

import re
import subprocess
import sys

import numpy as np
from harness import ELEMENTS, tensor

PASSES = [
    "one-shot-bufferize{bufferize-function-boundaries}",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-math-to-libm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
graphs, libraries = sys.argv[1:]
LINALG = subprocess.check_output(["ferrolect-opt", graphs, "--ferrolect-to-linalg"], text=True)


def run(function, *arrays):
    """Adds a `main` that calls `function` on constants and prints the result, and runs it."""
    signature = re.search(rf"func @{function}\((.*)\) -> (.*) {{", LINALG)
    parameters, result = re.findall(r"tensor<[^>]*>", signature[1]), signature[2]
    element = result.rstrip(">").split("x")[-1]
    lines = [f"func.func private @printMemref{element.upper()}(tensor<*x{element}>)"]
    lines.append("func.func @main() {")
    for index, (array, parameter) in enumerate(zip(arrays, parameters, strict=True)):
        given = tensor(array.shape, ELEMENTS[array.dtype].lstrip("u"))
        lines.append(f'%c{index} = arith.constant dense<"0x{array.tobytes().hex()}"> : {given}')
        lines.append(f"%a{index} = tensor.cast %c{index} : {given} to {parameter}")
    arguments = ", ".join(f"%a{index}" for index in range(len(arrays)))
    lines += [
        f"%y = call @{function}({arguments}) : ({', '.join(parameters)}) -> {result}",
        f"%any = tensor.cast %y : {result} to tensor<*x{element}>",
        f"call @printMemref{element.upper()}(%any) : (tensor<*x{element}>) -> ()",
        "return }",
    ]
    module = LINALG.rstrip().removesuffix("}") + "\n".join(lines) + "}"
    pipeline = f"--pass-pipeline=builtin.module({','.join(PASSES)})"
    lowered = subprocess.check_output(["mlir-opt", pipeline], input=module, text=True)
    command = ["stdbuf", "-o0", "mlir-runner", "--entry-point-result=void"]
    command.append(f"--shared-libs={libraries}/libmlir_runner_utils.so")
    return subprocess.run(command, input=lowered, capture_output=True, text=True)


def check(expected, function, *arrays):
    process = run(function, *arrays)
    assert process.returncode == 0, process.stderr
    header, data = process.stdout.split("data =")
    assert f"sizes = {list(expected.shape)}" in header, header
    values = [float(number) for number in re.findall(r"[-\d.e]+", data)]
    # The runner prints six digits.
    np.testing.assert_allclose(values, expected.ravel(), rtol=1e-5)


def halfway(image):
    """Adds the mean between each two rows, and then between each two columns."""
    for axis in (1, 2):
        positions = np.arange(2 * image.shape[axis] - 1)
        image = (image.take(positions // 2, axis) + image.take((positions + 1) // 2, axis)) / 2
    return image


x, row = np.float32([[1, -2, 3], [0.5, 0, -7]]), np.float32([0.25, 1, -1])
check(np.tanh((x + row) / 2), "static", x, row)

a, b = np.int32([[7, -7, 9], [-1, 5, -6]]), np.int32([3, 4, -4])
for lhs, rhs in [(a, b), (a, b[:1]), (a[:, :1], b)]:
    check(lhs % rhs, "dynamic", lhs, rhs)
failed = run("dynamic", a, b[:2])
assert failed.returncode != 0 and "cannot broadcast extents" in failed.stdout, failed

a, b = np.uint8([200, 255, 100, 128]), np.uint8([3, 130, 200, 7])
check(a // b - np.trunc(a.view(np.int8) / b.view(np.int8)), "unsigned", a, b)

image = x.reshape(1, 2, 3, 1)
check(halfway(image), "resize", image)
check(halfway(image), "resize_dynamic", image, np.int64([2, 1, 2, 1]))
failed = run("resize_dynamic", image, np.int64([2, 0, 2, 1]))
assert failed.returncode != 0 and "'image.resize' op" in failed.stdout, failed
