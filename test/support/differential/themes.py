"""Whole graphs, at random. A seed decides everything about one."""

import contextlib
import random
from dataclasses import dataclass

import oracle

from . import nodes
from .draws import DRAWS, Chance, elements_of
from .estimates import UnsuitableError

STRUCTURED = [op for op in DRAWS if op not in oracle.OPS]
SMALL = [0] + [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 17] * 3
#: Around the multiples of a vector's lanes, and of a register tile's rows.
TILED = [1, 3, 5, 6, 7, 8, 12, 13, 15, 16, 17, 24, 31, 32, 33, 47, 48, 49, 64, 65, 96, 100, 129]
EPILOGUES = ["add", "add", "multiply", "relu", "relu", "gelu", "silu", "clip", "subtract", "astype"]
MOVES = ["concat", "permute_dims", "strided_slice", "reshape"]
ATTEMPTS = 400


@dataclass(frozen=True)
class Theme:
    #: How many graphs in a thousand have it.
    share: int
    #: An op is drawn from one of these lists.
    ops: list
    elements: tuple
    #: For each dimension of the first tensor, the extents that it may have.
    shapes: list
    extents: list
    max_size: int
    max_ops: int = 6
    #: The chance that a new operand is a constant is one of these, for a whole graph.
    constants: tuple = (0, 0.4, 0.4, 1)


MOSTLY_F32 = ("f32",) * 12 + ("f16", "bf16", "f64", "i32")
ROW_OPS = ["softmax", "layer_norm", "rms_norm", "sum", "max", "mean", "argmax"]
FEW = [1, 1, 2, 3, 4, 6, 16, 18]
#: Enough channels and pixels for Winograd's algorithm, with either size of patch.
CHANNELS, PIXELS = [16, 16, 17, 20, 24, 31, 32, 33, 48], [9, 12, 13, 14, 16, 21, 23, 24, 26]
#: Past the blocks that products and transpositions are cut into.
LONG = [1, 7, 33, 70, 130, 257, 300, 520, 1030, 2100]
NETWORK_OPS = [["conv2d"], ["conv2d"], EPILOGUES, ["max_pool2d", "concat", "pad", *EPILOGUES]]

THEMES = {
    "anything": Theme(
        600,
        [STRUCTURED, STRUCTURED, list(oracle.OPS)],
        oracle.TYPES + ("f32",) * 6,
        [[SMALL] * rank for rank in [0, 1, 2, 2, 3, 3, 4, 4, 5]],
        SMALL,
        4000,
    ),
    "layouts": Theme(
        150,
        [
            ["permute_dims"],
            ["permute_dims", "reshape", "reshape", "expand_dims", "squeeze"],
            ["pad", "concat", "concat", "strided_slice", "resize", "flip", "broadcast_to"],
            ["add", "add", "relu", "multiply", "astype"],
            ["matmul", "matmul", "conv1d", "conv2d", "max_pool2d", "sum", "max", "softmax"],
        ],
        (*MOSTLY_F32, "i8", "i16"),
        [[FEW] * rank for rank in [2, 3, 4]],
        FEW,
        8000,
        max_ops=8,
    ),
    "sequences": Theme(
        120,
        [
            ["matmul", "matmul", "matmul", "softmax", "layer_norm", "rms_norm", "attention"],
            EPILOGUES,
            ["matmul", "permute_dims", "split", "take", "sum", "max", "mean", "argmax", *MOVES],
        ],
        MOSTLY_F32,
        [
            [TILED, [*TILED, 260, 520]],
            [[1, 2, 3], TILED, TILED],
            [[1, 2], TILED[:-4], [1, 2, 3], TILED[:-4]],
        ],
        TILED,
        40_000,
    ),
    "images": Theme(
        90,
        [
            ["conv2d"] * 6
            + ["conv2d_transpose", "max_pool2d", "avg_pool2d", "adaptive_avg_pool2d"],
            EPILOGUES,
            ["conv2d", "batch_norm", "group_norm", "resize", "pad", "mean", *MOVES],
        ],
        MOSTLY_F32,
        [[[1, 1, 2], TILED[:-3], *[[1, 4, 5, 7, 8, 9, 12, 14, 17, 28]] * 2]],
        TILED[:-2],
        60_000,
    ),
    "winograd": Theme(
        32,
        NETWORK_OPS,
        ("f32",) * 12 + ("f16",),
        [[[1, 1, 2, 3], CHANNELS, PIXELS, PIXELS]],
        CHANNELS,
        50_000,
        max_ops=4,
        constants=(0.8, 1),
    ),
    "large": Theme(
        8,
        [["matmul"], ["matmul", "conv2d"], ["permute_dims", *ROW_OPS], EPILOGUES[:5], ["conv2d"]],
        ("f32",) * 6 + ("f16",),
        [
            [LONG, LONG],
            [[2, 3], LONG[:-2], LONG],
            [[1, 2], [70, 130, 257], [7, 13, 14], [7, 13, 24]],
            [[1], [16, 17], [101, 122], [127, 150]],
        ],
        [17, *LONG],
        400_000,
        max_ops=3,
        constants=(0, 1, 1),
    ),
}


def _start(draw, theme, element):
    shape = [draw.choice(extents) for extents in draw.choice(theme.shapes)]
    return nodes.leaf(draw.data(shape, element))


def theme_of(seed, names):
    return random.Random(f"theme {seed}").choices(names, [THEMES[own].share for own in names])[0]


def graph(name, seed):
    """The results of a few ops, most of which take the one before."""
    theme = THEMES[name]
    draw = Chance(f"{name} {seed}", theme.extents, theme.max_size, theme.constants)
    length, element = draw.randint(2, theme.max_ops), draw.choice(theme.elements)
    for _ in range(ATTEMPTS):
        with contextlib.suppress(UnsuitableError):
            if len(draw.nodes) < 2:
                draw.nodes = [_start(draw, theme, element)]
            x = draw.nodes[-1] if draw.chance(0.85) else draw.choice(draw.nodes)
            draw.extend(draw.choice(draw.choice(theme.ops)), x)
        if len(draw.nodes) > length:
            break
    used = {x for node in draw.nodes for x in node.tensors}
    return [node for node in draw.nodes[1:] if node not in used or draw.chance(0.05)]


def one_op(op, element, seed):
    """A graph of that op alone."""
    draw = Chance(f"{op} {element} {seed}", SMALL[seed % 2 :], 1500)
    for _ in range(ATTEMPTS):
        with contextlib.suppress(UnsuitableError):
            return [draw.extend(op, _start(draw, THEMES["anything"], element))]
    raise AssertionError(f"nothing could be drawn for {op} on {element}")


def every_op(thorough=False):
    """By name, graphs of one op that is not elementwise: on f32 and two more types, or on all."""
    graphs = {}
    for index, op in enumerate(STRUCTURED):
        elements = list(elements_of(op))
        turn = [elements[(index + step) % len(elements)] for step in (0, len(elements) // 2)]
        for seed, element in enumerate([*elements, "f32"] if thorough else [*turn, "f32"], 1):
            graphs[f"{op} on {element}, draw {seed}"] = one_op(op, element, seed)
    return graphs
