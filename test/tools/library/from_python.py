# RUN: %python %s
"""The Python package calls a library on NumPy arrays."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import libraries
import numpy as np

# isort: split
from ferrolect import FerrolectError, Parameter, Status, Type

MODULE = (Path(__file__).with_name("Inputs") / "scale.mlir").read_text()
x, y = np.random.default_rng(0).normal(size=(2, 50, 3)).astype(np.float32)


def check(results, x):
    np.testing.assert_array_equal(results[0], x * np.float32([1, 2, 4]) + y, strict=True)
    np.testing.assert_array_equal(results[1], x < y, strict=True)


def failure(kind, *positional, **named):
    try:
        model(*positional, **named)
    except kind as error:
        return error
    raise AssertionError("the call succeeded")


for options in [["--shape", "50x3", "--shape", "50x3"], []]:
    model = libraries.load(MODULE, *options)
    check(model(**{model.inputs[1].name: y, "pixels": x}), x)
    check(model(np.asfortranarray(x), y.astype(">f4")), x)
    with ThreadPoolExecutor(4) as threads:
        for n, results in enumerate(list(threads.map(model, [x + n for n in range(40)], [y] * 40))):
            check(results, x + n)

assert model.inputs[0] == Parameter("pixels", Type.F32, (None, 3))
assert model(x[:0], y[:0])[0].shape == (0, 3)
assert failure(FerrolectError, x[:2], y).status == Status.CHECK_FAILED
assert "array.astype(numpy.float32)" in str(failure(FerrolectError, x.astype(np.float64), y))
assert "takes 2 inputs, but got 1" in str(failure(FerrolectError, x))
assert "'pixels' is not among" in str(failure(TypeError, x, pixels=x))
assert "are missing" in str(failure(TypeError, pixels=x))
assert "complex64" in str(failure(TypeError, x.astype(np.complex64), y))

# Every element type keeps its number from the compiler to NumPy, as scalars too.
types = ", ".join(f"tensor<{element}>" for element in harness.DTYPES)
arguments = ", ".join(f"%{element}: tensor<{element}>" for element in harness.DTYPES)
names = ", ".join(f"%{element}" for element in harness.DTYPES)
echo = libraries.load(f"func.func @main({arguments}) -> ({types}) {{ return {names} : {types} }}")
scalars = [np.array(1, dtype) for dtype in harness.DTYPES.values()]
for got, given in zip(echo(*scalars), scalars, strict=True):
    assert (got.dtype, got.shape, got) == (given.dtype, (), given)
