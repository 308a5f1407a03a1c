"""Every elementwise op alone, with each contender's largest error."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bench.case import FERROLECT, Case, Form, Setting, Workload
from bench.graph import Array, Graph, Shape, Value, apply, argument
from bench.operators import GRAPH_OPERATORS
from bench.suites import SIZES

TARGET = 1.0
# One op of each family.
SAMPLE = ("divide", "less", "logical_and", "exp", "log", "sin", "erf", "sigmoid", "astype")
CONTENDERS = (FERROLECT, "onnxruntime", "numpy")
PROBE_SIZE = 2**18

# The data for each letter of `Operator.operands`: ordinary values, which take no slow paths.
DATA: dict[str, Callable[[np.random.Generator, Shape], Array]] = {
    "f": lambda random, shape: random.standard_normal(shape, np.float32),
    "p": lambda random, shape: random.uniform(0.1, 10, shape).astype(np.float32),  # positive
    "w": lambda random, shape: random.uniform(-0.99, 0.99, shape).astype(np.float32),  # within 1
    "a": lambda random, shape: random.uniform(1, 10, shape).astype(np.float32),  # above 1
    "i": lambda random, shape: random.integers(-(2**20), 2**20, shape, np.int32),
    "d": lambda random, shape: random.integers(1, 1000, shape, np.int32),  # divisors
    "u": lambda random, shape: random.integers(0, 2**32, shape, np.uint32),
    "s": lambda random, shape: random.integers(0, 32, shape, np.uint32),  # shift amounts
    "b": lambda random, shape: random.random(shape) < 0.5,
}
CONSTANTS = {"l": -1.0, "h": 1.0}


def cases(_: Setting) -> list[Case]:
    return [
        Case(f"Single ops, {size}", f"{op}/{size}", partial(_workload, op, shape), op in SAMPLE)
        for size, shape in SIZES.items()
        for op in [*GRAPH_OPERATORS, "astype"]
    ]


def _workload(op: str, shape: Shape) -> Workload:
    random = np.random.default_rng(0)
    if op == "astype":
        return Workload(
            [Form("", Graph(argument(DATA["f"](random, shape)).astype(np.int32)), CONTENDERS)]
        )

    def graph(data: Callable[[str], Array]) -> Graph:
        operands: list[Value | float] = [
            CONSTANTS[kind] if kind in CONSTANTS else argument(data(kind))
            for kind in GRAPH_OPERATORS[op].operands
        ]
        return Graph(apply(op, *operands))

    timed = graph(lambda kind: DATA[kind](random, shape))
    probe = graph(partial(_whole_range, random)) if timed.result.dtype.kind == "f" else None
    return Workload([Form("", timed, CONTENDERS)], accuracy_probe=probe)


def _whole_range(random: np.random.Generator, kind: str) -> Array:
    """Ordinary values, of which half are replaced by finite floats of every magnitude."""
    ordinary = DATA[kind](random, (PROBE_SIZE,))
    if ordinary.dtype.kind != "f":
        return ordinary
    anything = DATA["u"](random, ordinary.shape).view(np.float32)
    return np.where(np.isfinite(anything) & DATA["b"](random, ordinary.shape), anything, ordinary)
