# RUN: %python %s
"""Values at the edges that the op reference settles, and that random graphs do not reach."""

import platform

import harness
import numpy as np
from harness import type_of

INF, NAN = np.inf, np.nan


def floats(values):
    return np.array(values, np.float32)


def heads(rows):
    """Rows of features, as one head of one sample."""
    return floats(rows)[None, :, None]


ROW = floats([1, NAN, 7, NAN, -INF, 7])
ZEROS = floats([[-0.0, 0.0] * 20, [-0.0] * 40])
#: Their squares have lost the spread in f32.
OFFSET, SIGNS = floats([4095, 4097] * 8), floats([-1, 1] * 8)
VALUES = heads([[2], [4]])
CASES = [
    ("softmax", [floats([[1e30, 0, -INF], [-1e30] * 3])], "", floats([[1, 0, 0], [1 / 3] * 3])),
    ("softmax", [floats([[-INF, -INF], [0, NAN], [0, INF]])], "", floats([[NAN] * 2] * 3)),
    ("log_softmax", [floats([1000, 0, -INF])], "", floats([0, -1000, -INF])),
    ("variance", [OFFSET], "", floats(1)),
    ("layer_norm", [OFFSET, floats([1])], "epsilon = 0.0", SIGNS),
    ("sum", [np.ones(5000, np.float16)], "", np.float16(5000)),
    ("mean", [np.full(300, 60000, np.float16)], "", np.float16(60000)),
    ("mean", [np.int8([-128, -128, -127])], "", np.int8(-127)),
    ("mean", [floats([])], "", floats(NAN)),
    ("max", [floats([])], "", floats(-INF)),
    ("max", [np.tile(ROW, 11)], "", floats(NAN)),
    ("max", [ZEROS], "axes = array<i64: 1>", floats([0.0, -0.0])),
    ("min", [-ZEROS], "axes = array<i64: 1>", floats([-0.0, 0.0])),
    ("argmax", [ROW], "", np.int64(1)),
    ("argmin", [ROW], "select_last_index", np.int64(3)),
    ("max_pool1d", [ROW[None, None]], "pool_size = array<i64: 2>", floats([[[NAN] * 4 + [7]]])),
    ("elu", [floats([-INF, 3])], "alpha = 0.5", floats([-0.5, 3])),
    ("leakyrelu", [floats([-2, 3])], "alpha = 4.0", floats([-8, 3])),
    (
        "attention",
        [heads([[0], [0]]), VALUES, VALUES, floats([[-INF, -INF], [0, -INF]])],
        "",
        heads([[0], [2]]),
    ),
    (
        "attention",
        [heads([[0]] * 3), VALUES, VALUES],
        "causal_mask = #graph.causal<bottom_right>",
        heads([[0], [2], [3]]),
    ),
]

inputs, arguments, lines, expected = [], [], [], []
for index, (op, operands, attributes, result) in enumerate(CASES):
    names = [f"%in{len(inputs) + position}" for position in range(len(operands))]
    inputs += operands
    arguments += [f"{name}: {type_of(x)}" for name, x in zip(names, operands, strict=True)]
    signature = f"({', '.join(map(type_of, operands))}) -> {type_of(result)}"
    lines.append(f"%{index} = graph.{op} {', '.join(names)} {{{attributes}}} : {signature}")
    expected.append(result)
types = ", ".join(map(type_of, expected))
lines.append(f"return {', '.join(f'%{index}' for index in range(len(CASES)))} : {types}")
module = "\n".join([f"func.func @main({', '.join(arguments)}) -> ({types}) {{", *lines, "}"])

for options in [[], *[["--cpu", "x86-64-v3"]] * (platform.machine() == "x86_64")]:
    results = harness.run(module, inputs, *options, results=len(CASES))
    for line, got, wanted in zip(lines, results, expected, strict=False):
        np.testing.assert_allclose(got, wanted, rtol=3e-7, err_msg=line, strict=True)
        assert (np.signbit(got) == np.signbit(wanted))[wanted == 0].all(), line
