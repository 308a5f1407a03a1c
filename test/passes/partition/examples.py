# RUN: %python %s %examples
"""The examples give the same values at each step of partitioning, whoever computes them."""

import sys
from pathlib import Path

import numpy as np
from harness import optimize, run
from numpy.testing import assert_array_equal

examples, rng = Path(sys.argv[1]), np.random.default_rng(0)

module = (examples / "composites.mlir").read_text()
merged = optimize(module, "--graph-merge-composites")
assert merged.count('graph.codegen = "npu"') == 2
x = rng.integers(-99, 99, 8).astype(np.float32)
for text, options in [(module, []), (merged, []), (merged, ["--offload=blas,tosa"])]:
    assert_array_equal(run(text, [x], *options)[0], np.maximum(x / 2 + x[::-1] / 4, 0))

shapes = [(4, 16), (32, 16), (32,), (32, 8)]
x, w1, b1, w2 = inputs = [rng.integers(-3, 4, shape).astype(np.float32) for shape in shapes]
expected = np.maximum(x @ w1.T + b1, 0) ** 2 @ w2 / np.float32(3)
for options in [
    [],
    *([f"--offload={names}"] for names in ["blas", "tosa", "blas,tosa", "tosa,blas"]),
]:
    assert_array_equal(run(examples / "mlp.mlir", inputs, *options)[0], expected)
