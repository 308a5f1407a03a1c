# RUN: %python %s
"""What random graphs have found, reduced."""

import numpy as np
from differential import themes, ways
from differential.nodes import apply, leaf
from harness import DTYPES

generator = np.random.default_rng(0)


def data(*shape, element="f32", op="input"):
    return leaf(generator.normal(0, 2, shape).astype(DTYPES[element]), op)


def constant(*shape, element="f32"):
    return data(*shape, element=element, op="constant")


same_filters = leaf(np.full((18, 2, 3, 3), 0.25, np.float32), "constant")

#: For each way to run them, graphs by what went wrong.
CASES = {
    "dynamic:host": {
        "several dynamic extents from one": [
            apply("reshape", data(n, 6), (2, n, 3)) for n in range(1, 6)
        ],
        "a read of an empty tensor": themes.graph("anything", 5503),
    },
    "static:host": {
        "a window whose sum is the same for every filter": [
            apply("conv2d", data(1, 2, 32, 1), same_filters, strides=[2, 2], padding=[1] * 4)
        ],
    },
    "static:partitioned": {
        "a resource in a TOSA region": [apply("add", data(n), constant(n)) for n in range(2, 9)],
    },
}

for way, graphs in CASES.items():
    ways.check(graphs, [way])
