# RUN: %python %s
"""The schedules for reductions give NumPy's values, on both sides of each choice between them.

Each function has static channels and weights. It is compiled once with its other extents dynamic,
and once for all of their values.
"""

import numpy as np
from differential import ways
from differential.nodes import apply, leaf
from differential.text import Module
from harness import ELEMENTS, tensor

RANDOM = np.random.default_rng(0)


class OpenExtents(Module):
    """The inputs' extents are dynamic, apart from those that are `FIXED`."""

    FIXED = (17, 20, 35, 4200)

    def _argument(self, array, _):
        shape = [n if n in self.FIXED else None for n in array.shape]
        return super()._argument(array, tensor(shape, ELEMENTS[array.dtype]))

    def _type(self, array):
        return tensor([None] * array.ndim, ELEMENTS[array.dtype])


def data(*shape, op="input"):
    return leaf(RANDOM.normal(0, 1, shape).astype(np.float32), op)


def whole(*shape, op="input"):
    """For long sums, whose bound on rounding errors would hide a lost term."""
    return leaf(RANDOM.integers(-9, 9, shape, np.int32), op)


def narrow(x):
    return leaf(x.value.astype(np.float16), x.op)


def convolved(x, filters, size=3, **attributes):
    channels = x.shape[1] // attributes.get("groups", 1)
    weight = data(filters, channels, size, size, op="constant")
    return apply("relu", apply("conv2d", x, weight, padding=[size // 2] * 4, **attributes))


def special_rows(length):
    """Rows whose greatest element is each kind of float, at the very end."""
    ends = np.array([np.nan, -np.nan, np.inf, -0.0, 0.0, -1e-45, -np.inf], np.float32)
    rows = np.full((len(ends), length), -np.inf, np.float32)
    rows[:-1, ::2], rows[:, -1] = -3, ends
    return leaf(rows)


def attention(queries, keys, values):
    """With the heads third, so that the last product has other loops than the first."""
    queries, values = (apply("permute_dims", x, axes=[0, 2, 1, 3]) for x in (queries, values))
    scores = apply("matmul", queries, apply("permute_dims", keys, axes=[0, 2, 3, 1]))
    weights = apply("softmax", apply("add", scores, data(2, 1, 263, 301)), axis=3)
    return apply("permute_dims", apply("matmul", weights, values), axes=[0, 2, 1, 3])


def channels_last(*shape):
    return apply("permute_dims", data(*shape), axes=[0, 3, 1, 2])


graphs = {
    **{f"{n} rows": apply("matmul", data(n, 35), data(35, 67, op="constant")) for n in (2, 301)},
    "several slabs": apply("matmul", whole(13, 4200), whole(4200, 20, op="constant")),
    "patches": apply(
        "conv2d", data(1, 17, 8, 12), data(20, 17, 4, 4, op="constant"), strides=[4, 4]
    ),
    # Winograd's larger patches in several bands, its smaller ones, and too few pixels for either.
    **{
        f"3x3 on {n}": convolved(data(n[0], 17, *n[1:]), 35)
        for n in [(2, 70, 113), (1, 13, 11), (1, 3, 90)]
    },
    **{f"softmax of {n}": apply("softmax", data(11, n), axis=1) for n in (31, 49, 333)},
    "one row": apply("softmax", data(1, 1001), axis=1),
    "long rows": apply("softmax", data(2, 65537), axis=1),
    "narrow weights": apply("matmul", narrow(data(13, 35)), narrow(data(35, 67, op="constant"))),
    "two sums": apply("log_softmax", data(3, 100), axis=1),
    "norm": apply("layer_norm", data(3, 5, 35), data(35), data(35), axes=[2]),
    **{f"maximum of {n}": apply("max", special_rows(n), axes=[1]) for n in (3, 101)},
    "few results": apply("sum", whole(2, 3, 20011), axes=[0, 2]),
    "few columns": apply("min", data(5003, 17), axes=[0]),
    "bands": attention(data(2, 263, 3, 17), data(2, 301, 3, 17), data(2, 301, 3, 20)),
    "depthwise": convolved(data(2, 17, 7, 37), 17, groups=17),
    "strided depthwise": convolved(channels_last(1, 13, 9, 35), 35, 7, groups=35, strides=[2, 2]),
    "pool": apply(
        "max_pool2d", data(1, 3, 11, 45), pool_size=[3, 3], strides=[2, 2], padding=[1] * 4
    ),
    "short pool": apply("max_pool2d", data(1, 3, 4, 9), pool_size=[2, 2], strides=[1, 1]),
    **{f"scan along {n}": apply("cumsum", data(19, 3, 301), axis=n) for n in (0, 2)},
}
graphs = {name: [result] for name, result in graphs.items()}
ways.check(graphs, ["static:threads", "static:guarded-avx2"])

module = OpenExtents(graphs.values(), "static")
results = ways.MACHINES["threads"](module)
for name, node, result in zip(graphs, module.results, results, strict=True):
    assert not ways.mismatch(node, result), (name, ways.mismatch(node, result))
