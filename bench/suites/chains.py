"""Chains of elementwise ops, where fusion matters."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bench.case import FERROLECT, Case, Form, Workload
from bench.graph import Graph, Shape, Value, apply, argument
from bench.peers import COMPILERS
from bench.suites import SIZES

PEERS = (*COMPILERS, "numpy")


def cases() -> list[Case]:
    chains: dict[str, Callable[[Shape], Workload]] = {
        "add": partial(_of_two_normals, lambda x, y: x + y),
        "silu": partial(_of_two_normals, lambda x, _: x * apply("sigmoid", x)),
        "ten_ops": partial(_of_two_normals, _ten_ops),
        "log_add_exp": partial(_of_two_normals, _log_add_exp),
        "mask_non_finite": _mask_non_finite,
        "integers": _integers,
    }
    return [
        Case("Elementwise chains", f"{name}/{size}", partial(build, shape))
        for name, build in chains.items()
        for size, shape in SIZES.items()
    ]


def _for_everyone(result: Value) -> Form:
    return Form("", Graph(result), (FERROLECT, *PEERS))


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
    random = np.random.default_rng(0)
    faults = random.choice([0, np.nan, np.inf, -np.inf], shape, p=[0.94, 0.02, 0.02, 0.02])
    x = argument((random.standard_normal(shape) + faults).astype(np.float32))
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
