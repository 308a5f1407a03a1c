# RUN: %python %s
"""graph.matmul and graph.permute_dims against NumPy."""

import itertools

import numpy as np
from harness import DTYPES, ELEMENTS, optimize, refusal, run, tensor

rng = np.random.default_rng(0)


def module_of(cases, dynamic):
    """One function for all `(op, attributes, inputs, expected)`."""

    def spell(array):
        return tensor([None] * array.ndim if dynamic else array.shape, ELEMENTS[array.dtype])

    parameters, lines = [], []
    for index, (op, attributes, inputs, expected) in enumerate(cases):
        names = [f"%in{index}_{position}" for position in range(len(inputs))]
        parameters += [f"{name}: {spell(x)}" for name, x in zip(names, inputs, strict=True)]
        signature = f"({', '.join(map(spell, inputs))}) -> {spell(expected)}"
        lines.append(f"%{index} = graph.{op} {', '.join(names)} {attributes} : {signature}")
    types = ", ".join(spell(case[3]) for case in cases)
    lines.append(f"return {', '.join(f'%{index}' for index in range(len(cases)))} : {types}")
    return "\n".join([f"func.func @main({', '.join(parameters)}) -> ({types}) {{", *lines, "}"])


def matmul(lhs, rhs, element="f32"):
    """Floats hold integers whose sums are exact in f32, and not in f16 or bf16. Integers wrap."""
    dtype = DTYPES[element]
    if element[0] in "fb":
        a, b = (rng.integers(-20, 21, shape).astype(dtype) for shape in (lhs, rhs))
        return "matmul", "", [a, b], np.asarray(a.astype(float) @ b.astype(float)).astype(dtype)
    limits = np.iinfo(dtype)
    a, b = (rng.integers(limits.min, limits.max, shape, dtype) for shape in (lhs, rhs))
    return "matmul", "", [a, b], np.asarray(a @ b)


def permute(axes, element="f32"):
    x = rng.integers(0, 2 if element == "i1" else 100, (2, 19, 3)).astype(DTYPES[element])
    attributes = f"{{axes = array<i64: {', '.join(map(str, axes))}>}}" if axes else ""
    return "permute_dims", attributes, [x], x.transpose(axes)


cases = [
    matmul((5,), (5,)),
    matmul((5,), (2, 5, 3)),
    matmul((2, 3, 5), (5,)),
    matmul((1, 1), (1, 1)),
    matmul((37, 41), (41, 67)),
    matmul((3, 0), (0, 2)),
    matmul((0, 3), (3, 2)),
    matmul((2, 1, 3, 4), (5, 4, 2)),
    matmul((3, 4), (2, 4, 2)),
    matmul((1, 3, 4), (0, 4, 2)),
    *(
        matmul((3, 150), (150, 5), element)
        for element in ["f16", "bf16", "f64", "i8", "ui32", "i64"]
    ),
    *(permute(axes) for axes in itertools.permutations([0, 1, -1])),
    permute(None, "i1"),
    permute((1, 2, 0), "ui8"),
]
for dynamic in [False, True]:
    module, inputs = module_of(cases, dynamic), [x for case in cases for x in case[2]]
    results = run(module, inputs, "--no-specialize", results=len(cases))
    for index, (case, result) in enumerate(zip(cases, results, strict=True)):
        np.testing.assert_array_equal(result, case[3], f"case {index}", strict=True)
    linalg = optimize(module, "--ferrolect-to-linalg")
    assert "= graph." not in linalg and "unrealized" not in linalg and "xui" not in linalg

module = module_of([matmul((2, 3, 4), (2, 4, 5))], dynamic=True)
for rhs, complaint in [
    ((2, 6, 5), "cannot multiply rows of length 4 by columns of length 6"),
    ((3, 4, 5), "cannot broadcast extents 2 and 3"),
]:
    inputs = [np.zeros(shape, np.float32) for shape in [(2, 3, 4), rhs]]
    assert complaint in refusal(module, inputs, "--no-specialize")
