"""Softmax, norms, reductions and pooling."""

import random
from collections.abc import Callable
from functools import partial

from bench.case import Case, Setting, Workload
from bench.graph import Shape, Value, apply, layer
from bench.suites import SIZES, activations, against_compilers, spelled, weights

TARGET = 1.3
NORMS, REDUCTIONS = "Softmax and norms", "Reductions"
# Peers may add up thousands of values one after another.
SUM_TOLERANCE = 2e-3
DRAWN, DRAWN_SAMPLE = 8, 2


def _rms_norm(x: Value) -> Value:
    return x / apply("sqrt", layer("mean", x * x, axes=(-1,)) + 1e-6) * weights(x.shape[-1:])


OPS: dict[str, Callable[[Value], Value]] = {
    "softmax": lambda x: layer("softmax", x, axis=-1),
    "softmax_of_channels": lambda x: layer("softmax", x, axis=1),
    "layer_norm": lambda x: layer("layer_norm", x, weights(x.shape[-1:]), weights(x.shape[-1:], 4)),
    "rms_norm": _rms_norm,
    "instance_norm": lambda x: layer(
        "instance_norm", x, weights(x.shape[1:2]), weights(x.shape[1:2], 4)
    ),
    "sum_rows": lambda x: layer("sum", x, axes=(-1,)),
    "sum_columns": lambda x: layer("sum", x, axes=(0,)),
    "max_all": lambda x: layer("max", x, axes=(0, 1)),
    "mean_of_planes": lambda x: layer("mean", x, axes=(2, 3)),
    "argmax": lambda x: layer("argmax", x, axis=-1),
    "cumsum": lambda x: layer("cumsum", x, axis=1),
    "max_pool": lambda x: layer("max_pool", x, kernel_shape=(3, 3), strides=(2, 2), pads=[1] * 4),
}
# The op, the shape, the axes that are also tried as dynamic, and whether it is in the default run.
JOBS: dict[str, list[tuple[str, Shape, Shape, bool]]] = {
    NORMS: [
        ("softmax", (12, 1024, 1024), (), True),
        ("softmax", (12, 197, 197), (1, 2), True),
        ("softmax", (20_011, 5), (), False),
        ("softmax_of_channels", (1, 21, 129, 129), (), False),
        ("layer_norm", (197, 768), (0,), True),
        ("layer_norm", SIZES["large"], (), False),
        ("rms_norm", (512, 2048), (), True),
        ("instance_norm", (1, 64, 129, 129), (), True),
    ],
    REDUCTIONS: [
        ("sum_rows", SIZES["large"], (), True),
        ("sum_rows", (40_001, 3), (), False),
        ("sum_columns", (1021, 515), (0, 1), True),
        ("max_all", (1021, 515), (), False),
        ("mean_of_planes", (8, 512, 7, 7), (), False),
        ("argmax", (127, 30_522), (), True),
        ("cumsum", (1021, 515), (), False),
        ("max_pool", (1, 64, 112, 112), (), True),
    ],
}


def cases(setting: Setting) -> list[Case]:
    generator = random.Random(setting.seed)

    def drawn(number: int) -> tuple[str, Shape, Shape, bool]:
        shape = tuple(round(2 ** generator.uniform(5, 11)) for _ in range(2))
        return (
            generator.choice(["softmax", "layer_norm", "rms_norm"]),
            shape,
            (),
            number < DRAWN_SAMPLE,
        )

    groups = JOBS | {f"{NORMS}, drawn": [drawn(number) for number in range(DRAWN)]}
    return [
        Case(group, f"{op}/{spelled(shape)}", partial(_workload, op, shape, varying), is_sample)
        for group, jobs in groups.items()
        for op, shape, varying, is_sample in jobs
    ]


def _workload(op: str, shape: Shape, varying: Shape) -> Workload:
    tolerance = SUM_TOLERANCE if "sum" in op else 1e-4
    return against_compilers(OPS[op](activations(shape, varying)), tolerance)
