"""Matrix products: by weights with an epilogue, of two inputs, and in attention."""

import random
from functools import partial

from bench.case import Case, Setting, Workload
from bench.graph import Shape, Value, apply, layer
from bench.suites import activations, against_compilers, spelled, weights
from bench.suites.chains import erf_gelu

TARGET = 1.3
GROUP = "Matmul"
EPILOGUES = {"bias": lambda x: x, "relu": lambda x: apply("maximum", x, 0), "gelu": erf_gelu}
# Rows, depth and columns; the epilogue; whether it is in the default run.
DENSE = [
    ((1024, 1024, 1024), "relu", True),
    ((128, 384, 1536), "gelu", True),
    ((1, 2048, 1000), "bias", True),
    ((67, 131, 259), "relu", True),
    ((197, 3072, 768), "bias", False),
    ((1, 4096, 4096), "bias", False),
    ((8, 16, 32), "relu", False),
    ((4099, 64, 5), "bias", False),
]
DRAWN, DRAWN_SAMPLE = 8, 2


def cases(setting: Setting) -> list[Case]:
    generator = random.Random(setting.seed)

    def drawn(number: int) -> tuple[Shape, str, bool]:
        shape = tuple(round(2 ** generator.uniform(low, 10.5)) for low in (1, 5, 5))
        return shape, generator.choice(list(EPILOGUES)), number < DRAWN_SAMPLE

    def dense(group: str, shape: Shape, epilogue: str, is_sample: bool) -> Case:
        build = partial(_dense, shape, epilogue, varies=group == GROUP)
        return Case(group, f"{epilogue}/{spelled(shape)}", build, is_sample)

    return [
        *(dense(GROUP, *each) for each in DENSE),
        Case(GROUP, "inputs/512x512x512", partial(_of_inputs, (512, 512), (512, 512))),
        Case(GROUP, "inputs/96x33x17x49", partial(_of_inputs, (96, 33, 17), (96, 17, 49)), False),
        Case(GROUP, "attention/12x197x64", partial(_attention, (12, 197, 64))),
        Case(GROUP, "attention/8x1024x64", partial(_attention, (8, 1024, 64)), False),
        *(dense(f"{GROUP}, drawn", *drawn(number)) for number in range(DRAWN)),
    ]


def _dense(shape: Shape, epilogue: str, varies: bool) -> Workload:
    rows, depth, columns = shape
    x = activations((rows, depth), varying=(0,) if varies else ())
    biased: Value = layer("matmul", x, weights((depth, columns), depth)) + weights((columns,))
    return against_compilers(EPILOGUES[epilogue](biased))


def _of_inputs(left: Shape, right: Shape) -> Workload:
    # The sums are not scaled down, so those that cancel keep a larger error.
    return against_compilers(layer("matmul", activations(left), activations(right, seed=1)), 1e-3)


def _attention(shape: Shape) -> Workload:
    queries, keys, values = (activations(shape, seed=seed) for seed in range(3))
    scores = layer("matmul", queries, layer("transpose", keys, perm=(0, 2, 1))) * shape[-1] ** -0.5
    return against_compilers(layer("matmul", layer("softmax", scores, axis=-1), values))
