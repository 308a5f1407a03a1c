# RUN: %python %s
"""Products of whole numbers, which are exact in any order, at the edges of every tile."""

import numpy as np
from harness import DTYPES, run, tensor

SHAPES = [
    ((1, 1), (1, 1)),
    ((5, 1), (1, 19)),
    ((1, 600), (600, 70)),
    ((2, 7), (7, 33)),
    ((7, 300), (300, 16)),
    ((200, 9), (9, 37)),
    ((13, 70), (70, 3)),
    ((13, 70), (70, 2)),
    ((40, 131), (131,)),
    ((131,), (131,)),
    ((3, 1, 8, 5), (2, 5, 20)),
    ((4, 0), (0, 5)),
]
random = np.random.default_rng(0)

for element, dynamic, cases in [
    ("f32", False, SHAPES),
    ("f32", True, SHAPES),
    ("f64", False, SHAPES[3:6]),
    ("i8", False, SHAPES[3:9]),
    ("i64", True, SHAPES[4:5]),
]:
    arrays = [random.integers(-9, 9, shape) for pair in cases for shape in pair]
    expected = [a @ b for a, b in zip(arrays[::2], arrays[1::2], strict=True)]
    inputs, results = (
        [tensor([None if dynamic else n for n in np.shape(a)], element) for a in group]
        for group in (arrays, expected)
    )
    lines = [
        f"%y{i} = graph.matmul %x{2 * i}, %x{2 * i + 1}"
        f" : ({inputs[2 * i]}, {inputs[2 * i + 1]}) -> {result}"
        for i, result in enumerate(results)
    ]
    module = f"""
    func.func @main({", ".join(f"%x{i}: {t}" for i, t in enumerate(inputs))})
        -> ({", ".join(results)}) {{
      {" ".join(lines)}
      return {", ".join(f"%y{i}" for i in range(len(results)))} : {", ".join(results)}
    }}"""
    given = [array.astype(DTYPES[element]) for array in arrays]
    actual = run(module, given, "--no-specialize", results=len(results))
    for shapes, got, want in zip(cases, actual, expected, strict=True):
        want = np.asarray(want).astype(DTYPES[element])
        np.testing.assert_array_equal(got, want, f"{element} {shapes}", strict=True)
