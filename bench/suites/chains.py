"""Chains of elementwise ops, where fusion matters."""

import random
from collections.abc import Callable
from functools import partial

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from bench.case import FERROLECT, FERROLECT_DYNAMIC, Case, Form, Setting, Workload
from bench.graph import Graph, Shape, Value, apply, argument, is_float
from bench.peers import COMPILERS
from bench.suites import SIZES, activations, spelled

TARGET = 2.0
GROUP = "Elementwise chains"
PEERS = (*COMPILERS, "numpy")

# The shapes of `x`, and of the `scale` and `shift` that are broadcast over it.
BROADCASTS = {
    "tiny": ((5, 7), (7,)),
    "last_1": ((100_003, 1), (1, 1)),
    "last_3": ((40_001, 3), (3,)),
    "last_5": ((20_011, 5), (20_011, 1)),
    "middle": ((31, 129, 67), (31, 1, 67)),
    "channels": ((4, 64, 57, 57), (1, 64, 1, 1)),
}
FLOAT_TOLERANCES = {np.float16: 4e-3, ml_dtypes.bfloat16: 3e-2, np.float64: 1e-12}
INTEGERS = (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64)
SAMPLE_TYPES = ("float16", "float64", "int8")
TYPED_SHAPE = (1021, 515)

# Steps from which chains are drawn. Each keeps its values moderate, and amplifies no error much.
STEPS: dict[str, Callable[[Value, Value], Value]] = {
    "add": lambda x, y: x + y,
    "scale": lambda x, _: x * 0.75 + 0.25,
    "gate": lambda x, y: x * apply("sigmoid", y),
    "ratio": lambda x, y: x / (apply("abs", y) + 1),
    "relu": lambda x, _: apply("maximum", x, 0),
    "least": lambda x, y: apply("minimum", x, y),
    "leaky": lambda x, _: apply("where", apply("greater", x, 0), x, x * 0.125),
    "tanh": lambda x, _: apply("tanh", x),
    "decay": lambda x, _: apply("exp", apply("negative", apply("abs", x))),
    "log": lambda x, _: apply("log", apply("abs", x) + 1),
    "norm": lambda x, y: apply("sqrt", x * x + y * y),
}
DRAWN, DRAWN_SAMPLE = 12, 4


def cases(setting: Setting) -> list[Case]:
    chains: dict[str, Callable[[Shape], Workload]] = {
        "add": partial(_of_two_normals, lambda x, y: x + y),
        "silu": partial(_of_two_normals, lambda x, _: x * apply("sigmoid", x)),
        "erf_gelu": partial(_of_two_normals, lambda x, y: erf_gelu(x + y)),
        "ten_ops": partial(_of_two_normals, _ten_ops),
        "log_add_exp": partial(_of_two_normals, _log_add_exp),
        "mask_non_finite": _mask_non_finite,
        "integers": _integers,
    }
    types = [np.dtype(each) for each in (*FLOAT_TOLERANCES, *INTEGERS, np.bool_)]
    generator = random.Random(setting.seed)
    return [
        *(
            Case(GROUP, f"{name}/{size}", partial(build, shape))
            for name, build in chains.items()
            for size, shape in SIZES.items()
        ),
        *(
            Case(GROUP, f"broadcast/{name}", partial(_broadcast, *shapes))
            for name, shapes in BROADCASTS.items()
        ),
        *(Case(GROUP, f"type/{t}", partial(_typed, t), t.name in SAMPLE_TYPES) for t in types),
        *(_drawn(generator, number < DRAWN_SAMPLE) for number in range(DRAWN)),
    ]


def erf_gelu(x: Value) -> Value:
    """As PyTorch exports it to older opsets."""
    return x * (apply("erf", x / np.sqrt(2)) + 1) * 0.5


def _for_everyone(result: Value, *more: str) -> Form:
    return Form("", Graph(result), (FERROLECT, *more, *PEERS))


def _broadcast(shape: Shape, broadcast: Shape) -> Workload:
    scale, shift = (activations(broadcast, seed=seed) for seed in (1, 2))
    result = apply("maximum", activations(shape) * scale + shift, 0)
    return Workload([_for_everyone(result, FERROLECT_DYNAMIC)])


def _typed(dtype: DTypeLike) -> Workload:
    generator, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype == np.bool_:
        x, y, z = map(argument, generator.random((3, *TYPED_SHAPE)) < 0.5)
        either = apply("logical_or", apply("logical_and", x, y), apply("logical_not", z))
        return Workload([_for_everyone(either)], tolerance=0)
    if not is_float(dtype):
        x, y = map(argument, generator.integers(0, 11, (2, *TYPED_SHAPE)).astype(dtype))
        return Workload([_for_everyone(apply("maximum", x * y + x, y))], tolerance=0)
    x, y = map(argument, generator.standard_normal((2, *TYPED_SHAPE)).astype(dtype))
    graph = Graph(apply("tanh", x * y) + x)
    # The others cannot be handed NumPy's bfloat16.
    peers = ("xla", "numpy") if dtype == ml_dtypes.bfloat16 else PEERS
    return Workload([Form("", graph, (FERROLECT, *peers))], FLOAT_TOLERANCES[dtype.type])


def _drawn(generator: random.Random, is_sample: bool) -> Case:
    steps = generator.sample(list(STEPS), generator.randint(2, 6))
    shape = tuple(round(2 ** generator.uniform(low, low + 4)) for low in (1, 4, 5))
    other = tuple(extent if generator.random() < 0.7 else 1 for extent in shape)

    def build() -> Workload:
        x, y = activations(shape), activations(other, seed=1)
        for step in steps:
            x = STEPS[step](x, y)
        return Workload([_for_everyone(x)])

    name = f"{'+'.join(steps)}/{spelled(shape)}-{spelled(other)}"
    return Case(f"{GROUP}, drawn", name, build, is_sample)


def _of_two_normals(chain: Callable[[Value, Value], Value], shape: Shape) -> Workload:
    x, y = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    return Workload([_for_everyone(chain(argument(x), argument(y)))])


def _ten_ops(x: Value, y: Value) -> Value:
    softplus = apply("log", apply("exp", x) + 1)
    return x * apply("tanh", softplus) * (apply("abs", y) + 0.5) ** 1.7 - y


def _log_add_exp(x: Value, y: Value) -> Value:
    """Spelled out, since ONNX has no such op."""
    distance = apply("abs", x - y)
    return apply("maximum", x, y) + apply("log", apply("exp", apply("negative", distance)) + 1)


def _mask_non_finite(shape: Shape) -> Workload:
    generator = np.random.default_rng(0)
    faults = generator.choice([0, np.nan, np.inf, -np.inf], shape, p=[0.94, 0.02, 0.02, 0.02])
    x = argument((generator.standard_normal(shape) + faults).astype(np.float32))
    is_fault = apply("logical_or", apply("isnan", x), apply("isinf", x))
    return Workload([_for_everyone(apply("where", is_fault, 0, x))])


def _integers(shape: Shape) -> Workload:
    x, y = map(argument, np.random.default_rng(0).integers(-(2**20), 2**20, (2, *shape), np.int32))
    bucket = apply("floor_mod", x, 97)

    def mix(scaled: Value) -> Value:
        return apply("bitwise_or", apply("bitwise_and", apply("bitwise_xor", scaled, y), 0xFFFF), 1)

    # ONNX cannot shift signed integers, so peers may multiply instead.
    shifted = _for_everyone(mix(apply("left_shift", bucket, 3)))
    return Workload([shifted, Form("multiplying", Graph(mix(bucket * 8)), PEERS)], tolerance=0)
