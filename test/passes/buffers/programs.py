# RUN: %python %s %S/Inputs/programs.mlir
"""Runs tensors through control flow, aliases, storage types and slices."""

import sys
from pathlib import Path

import numpy as np
from harness import refusal, run

MODULE = Path(sys.argv[1])


def check(function, inputs, *expected):
    inputs, options = map(np.asarray, inputs), [f"--function={function}", "--no-specialize"]
    results = run(MODULE, inputs, *options, results=len(expected))
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, function)
        assert result.shape == np.shape(wanted), function


def check_refused(function, inputs, complaint):
    options = [f"--function={function}", "--no-specialize"]
    options += ["--output=second.npy"] * (function == "slices")
    message = refusal(MODULE, map(np.asarray, inputs), *options)
    assert "programs.mlir:" in message and complaint in message, message


x = np.array([3, -1, 4, 15], np.int32)
y = x[::-1] * 10

check("branch", [True, x], -x * x, x * x)
check("branch", [False, x], x, x * x)
check("fibonacci", [0, x, y], x, y)
check("fibonacci", [6, x, y], 13 * x + 8 * y, 8 * x + 5 * y)
long = -x
while len(long) < 5000:
    long = np.concatenate([long, -long])
check("doubling", [5000, x], long, -x)
check("fresh_each_time", [3, x], [-3, 1, 7, -15])
check("returned", [x, 0.1], x, -x, -x, [1, -2, 3], [0.5, 0.5], 0.1)

# Any byte but 0 is true, and an i48 is sign-extended to 64 bits.
flags, wide = np.array([2, 255, 0], np.uint8).view(bool), [-1, 2**47, 2**48 + 9]
expected = [False, True, True], [True] * 3, [-1, -(2**47), 9], [-(2**47), 5]
check("storage", [flags, True, wide], *expected)

check("cast", [x], x)
check_refused("cast", [x[:3]], "casts extent 3 to 4")

matrix = np.arange(40, dtype=np.int32).reshape(5, 8)
for offset, size, stride in [(1, 3, 3), (7, 4, -2), (8, 0, 1)]:
    part, whole = matrix[1, offset::stride][:size], matrix.copy()
    whole[:size, 2] = part
    check("slices", [matrix, offset, size, stride], part, whole)
check_refused("slices", [matrix, 2, 3, 3], "takes 3 elements from 2 in steps of 3, out of 8")
check_refused("slices", [matrix, 0, 5, 2**62], "takes 5 elements from 0")
check_refused("slices", [matrix, 0, 6, 1], "takes 6 elements from 0 in steps of 1, out of 5")

padded = np.repeat(np.arange(8)[:, None], 13, axis=1)
padded[2:7, :11] = np.hstack([matrix, -matrix[:, :3]])
check("joined", [matrix, -matrix[:, :3], 2], padded)
check_refused("joined", [matrix[:0], matrix[:0], -1], "pads by -1")
check_refused("joined", [matrix, matrix[:4], 2], "puts extent 4 in a slice of 5")
