# RUN: %python %s
"""Transpositions give NumPy's values at the edges of squares and tiles, alone and fused."""

import numpy as np
from differential import ways
from differential.nodes import apply, leaf

RANDOM = np.random.default_rng(0)


def transposed(shape, axes, dtype=np.float32):
    return apply("permute_dims", leaf(RANDOM.integers(0, 100, shape).astype(dtype)), axes=axes)


def fused(shape):
    """Two reads that need a tile, one that does not, and one that is the same along a row."""
    total = apply("subtract", transposed(shape, [0, 2, 1]), transposed(shape, [0, 2, 1]))
    for own in (total.shape, (shape[2], 1)):
        total = apply("add", total, leaf(RANDOM.integers(0, 100, own).astype(np.float32)))
    return total


graphs = {
    "one square": transposed((16, 16), [1, 0]),
    "ragged tiles": transposed((67, 130), [1, 0]),
    "small squares": transposed((2, 70, 5), [0, 2, 1]),
    "a loop between": transposed((18, 3, 33), [2, 1, 0]),
    "planes": transposed((2, 3, 41), [0, 2, 1]),
    "planes of bytes": transposed((3, 150), [1, 0], np.uint8),
    "bytes": transposed((37, 20), [1, 0], np.uint8),
    "doubles": transposed((9, 66), [1, 0], np.float64),
    "fused": fused((2, 21, 65)),
    "padded": apply("pad", transposed((19, 17), [1, 0]), (1, 2), (0, 3), mode="constant"),
}
ways.check({name: [graph] for name, graph in graphs.items()}, ["static:guarded", "dynamic:threads"])
