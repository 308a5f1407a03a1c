# RUN: %python %s
"""What `ferrolect-to-linalg` makes of a resize runs on upstream's passes and runner alone."""

import itertools
import sys
from pathlib import Path

import mlir_runner
import numpy as np
from harness import RefusedError
from resize_cases import Case


def run(module, inputs):
    return mlir_runner.run(
        mlir_runner.transform("ferrolect-opt", "ferrolect-to-linalg", module), inputs
    )


count = int(sys.argv[1]) if sys.argv[1:] else 12
drawn = (Case("upstream", index) for index in itertools.count())
small = (case for case in drawn if sum(array.size for array in case.inputs) < 20_000)
for case in itertools.islice(small, count):
    try:
        case.check(*run(case.module, case.inputs))
    except (AssertionError, RefusedError):
        print(case.module)
        raise

# The checks are `cf.assert`, so another pipeline stops before it reads out of bounds.
example = (Path(__file__).parents[3] / "examples/runtime_resize.mlir").read_text()
image, zeros = np.ones((1, 2, 2, 1), np.float32), np.zeros(2, np.int64)
try:
    run(example, [image, np.array([2, 1, 2, 3]), zeros, zeros])
except RefusedError:
    (result,) = run(example, [image, np.array([2, 1, 2, 2]), zeros, zeros])
    assert result.shape == (1, 3, 2, 1)
else:
    raise AssertionError("an inexact division went unnoticed")
