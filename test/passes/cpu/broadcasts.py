# RUN: %python %s
"""Every way in which the stream schedule reads, at the edges of its blocks, against NumPy."""

import numpy as np
from harness import ELEMENTS, run, tensor

random = np.random.default_rng(0)


def check(pairs, dtype, dynamic=False, threads=2):
    """Computes `(x - y) * x` for each pair of shapes, all in one module."""
    arrays = [random.integers(-99, 99, shape).astype(dtype) for pair in pairs for shape in pair]
    expected = [(x - y) * x for x, y in zip(arrays[::2], arrays[1::2], strict=True)]
    inputs, results = (
        [tensor([None if dynamic else n for n in a.shape], ELEMENTS[a.dtype]) for a in group]
        for group in (arrays, expected)
    )
    lines = [
        f"%d{i} = graph.subtract %x{2 * i}, %x{2 * i + 1} : ({x}, {y}) -> {result}\n"
        f"%y{i} = graph.multiply %d{i}, %x{2 * i} : ({result}, {x}) -> {result}\n"
        for i, (x, y, result) in enumerate(zip(inputs[::2], inputs[1::2], results, strict=True))
    ]
    module = f"""
    func.func @main({", ".join(f"%x{i}: {t}" for i, t in enumerate(inputs))})
        -> ({", ".join(results)}) {{
      {"".join(lines)}
      return {", ".join(f"%y{i}" for i in range(len(results)))} : {", ".join(results)}
    }}"""
    actual = run(module, arrays, "--no-specialize", f"--threads={threads}", results=len(results))
    for pair, got, want in zip(pairs, actual, expected, strict=True):
        np.testing.assert_array_equal(got, want, f"{pair} {dtype} {dynamic=}", strict=True)


def patterns(rows, columns):
    shape = (rows, columns)
    return [
        (shape, (columns,)),
        (shape, (rows, 1)),
        ((rows, 1), (1, columns)),
        (shape, ()),
        (shape, shape),
    ]


# Short rows are packed several to a vector; longer ones overlap at their ends.
for dtype in [np.float32, np.int8, np.float64]:
    sizes = [(1, 3), (2, 3), (37, 3), (50, 5), (9, 7), (5, 13), (6, 24), (3, 33), (2, 2100)]
    check([pair for size in sizes for pair in patterns(*size)[:3]], dtype)

# Many odd rows run as one, with a repeated row laid out beside them.
for dtype in [np.float32, np.int8]:
    check([((70, 9), (9,)), ((3, 41, 67), (3, 1, 67)), ((9, 1023), (1023,))], dtype)

middle = [((4, 3, 40), (4, 1, 40)), ((2, 1, 5, 3), (7, 1, 3)), ((0, 4), (4,)), ((), ())]
check(middle, np.int32)

# An extent of 1 that is only known at run time broadcasts too.
sizes = [(1, 1), (3, 5), (4, 16), (3, 47), (300, 400), (0, 9), (9, 0)]
check([pair for size in sizes for pair in patterns(*size)] + middle, np.float32, dynamic=True)

# Large enough to be written around the cache, with rows that end inside cache lines.
for dynamic in [False, True]:
    check([((2501, 2307), (2307,)), ((2_000_001, 3), (3,))], np.float32, dynamic, threads=3)
    check([((7001, 3333), (7001, 1)), ((21_001, 1001), (1001,))], np.int8, dynamic)
