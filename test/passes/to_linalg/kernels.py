# RUN: %python %s %S/Inputs/kernels.mlir
# RUN: ferrolect-opt %S/Inputs/kernels.mlir --ferrolect-to-linalg | mlir-opt -o %t \
# RUN:   --one-shot-bufferize='bufferize-function-boundaries allow-return-allocs-from-loops'
"""Runs graph.call_kernel, whose lowering upstream's bufferization also has to take."""

import sys
from pathlib import Path

import numpy as np
from harness import refusal, run
from numpy.testing import assert_array_equal

module, rng = Path(sys.argv[1]), np.random.default_rng(0)

x = rng.integers(0, 2**32, 9, np.uint32)
for options in [["--function=dynamic"], ["--function=dynamic", "--no-specialize"]]:
    sums, count = run(module, [x, np.array([9])], *options, results=2)
    assert_array_equal(sums, x.cumsum(dtype=np.uint32), strict=True)
    assert count == 9
    options.append("--output=second.npy")
    assert "needs a sum for each element" in refusal(module, [x, np.array([8])], *options)
    assert "cannot make an extent of -1" in refusal(module, [x, np.array([-1])], *options)

x, mask = rng.integers(-99, 99, 70, np.int32), rng.random(70) < 0.5
assert_array_equal(run(module, [x, mask], "--function=booleans")[0], (x % 2 == 1) ^ mask)
message = refusal(module, [x[:69], mask], "--function=booleans", "--no-specialize")
assert "casts extent 69 to 70" in message, message

x = rng.integers(-1, 2, (4, 4)).astype(np.float32)
powers = run(module, [x], "--function=repeated", results=2)
assert_array_equal(powers, [np.linalg.matrix_power(x, n) for n in (8, 4)])
