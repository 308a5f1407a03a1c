"""Ops that only move elements: transposes, concatenation, padding and gathers."""

from functools import partial

import numpy as np

from bench.case import Case, Setting, Workload
from bench.graph import Shape, argument, layer
from bench.suites import SIZES, activations, against_compilers, spelled

TARGET = 1.0
GROUP = "Transposes and copies"
# The shape, the permutation, and whether it is in the default run.
TRANSPOSES = [
    ((1021, 515), (1, 0), True),
    (SIZES["large"], (1, 0), False),
    ((1, 480, 640, 3), (0, 3, 1, 2), True),
    ((1, 64, 57, 57), (0, 2, 3, 1), False),
    ((4, 197, 12, 64), (0, 2, 1, 3), False),
]


def cases(_: Setting) -> list[Case]:
    return [
        *(
            Case(GROUP, f"transpose/{spelled(shape)}", partial(_transpose, shape, order), is_sample)
            for shape, order, is_sample in TRANSPOSES
        ),
        Case(GROUP, "concat", _concat),
        Case(GROUP, "pad", _pad, is_sample=False),
        Case(GROUP, "take", _take),
    ]


def _transpose(shape: Shape, order: Shape) -> Workload:
    return against_compilers(layer("transpose", activations(shape), perm=order), tolerance=0)


def _concat() -> Workload:
    parts = (activations((2, channels, 57, 57), seed=channels) for channels in (32, 65))
    return against_compilers(layer("concat", *parts, axis=1), tolerance=0)


def _pad() -> Workload:
    padded = layer("pad", activations((1, 64, 57, 57)), pads=[0, 0, 1, 2, 0, 0, 1, 2])
    return against_compilers(padded, tolerance=0)


def _take() -> Workload:
    indices = argument(np.random.default_rng(0).integers(0, 8191, 1024))
    return against_compilers(layer("take", activations((8191, 384)), indices), tolerance=0)
