# RUN: %python %s 0 40 static:host
# RUN: %python %s 40 55 dynamic:host
"""Random graphs that are mostly transpositions, reshapes and joins give NumPy's values."""

import contextlib
import sys

from differential import nodes, ways
from differential.draws import Chance
from differential.estimates import UnsuitableError

OPS = [
    ["permute_dims"],
    ["permute_dims", "reshape", "reshape", "expand_dims", "squeeze"],
    ["pad", "concat", "concat", "strided_slice", "resize", "flip", "broadcast_to"],
    ["add", "add", "relu", "multiply", "astype"],
    ["matmul", "matmul", "conv1d", "conv2d", "max_pool2d", "sum", "max", "softmax"],
]
EXTENTS = [1, 1, 2, 3, 4, 6, 16, 18]
ATTEMPTS = 200


def graph(seed):
    draw = Chance(f"layout {seed}", EXTENTS, 20_000)
    for _ in range(ATTEMPTS):
        with contextlib.suppress(UnsuitableError):
            if not draw.nodes:
                draw.nodes = [nodes.leaf(draw.data(draw.some(EXTENTS, draw.randint(2, 4)), "f32"))]
            x = draw.nodes[-1] if draw.chance(0.85) else draw.choice(draw.nodes)
            draw.extend(draw.choice(draw.choice(OPS)), x)
        if len(draw.nodes) > 8:
            break
    used = {x for node in draw.nodes for x in node.tensors}
    return [node for node in draw.nodes[1:] if node not in used]


first, end = map(int, sys.argv[1:3])
ways.check({f"graph {seed}": graph(seed) for seed in range(first, end)}, sys.argv[3:])
