"""One module per suite, each with `cases(Setting) -> list[Case]` and the speed-up that is its
`TARGET`."""

import numpy as np

from bench.case import FERROLECT, FERROLECT_DYNAMIC, Form, Workload
from bench.graph import Graph, Shape, Value, argument, constant
from bench.peers import COMPILERS

# Odd extents, so that no contender is spared its loop tails. The first fits in L2, the second in
# no cache.
SIZES = {"small": (127, 257), "large": (4099, 2053)}


def activations(shape: Shape, varying: tuple[int, ...] = (), seed: int = 0) -> Value:
    data = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return argument(data, varying=varying)


def weights(shape: Shape, fan_in: int = 1) -> Value:
    """Scaled so that a sum of `fan_in` products is about as large as one activation."""
    data = np.random.default_rng(shape).standard_normal(shape, np.float32)
    return constant(data / np.float32(fan_in**0.5))


def against_compilers(result: Value, tolerance: float = 1e-4) -> Workload:
    """Ferrolect also runs it with dynamic shapes, if an input has axes that are `varying`."""
    graph = Graph(result)
    varies = any(value.attributes.get("varying") for value in graph.inputs)
    ours = (FERROLECT, FERROLECT_DYNAMIC) if varies else (FERROLECT,)
    return Workload([Form("", graph, (*ours, *COMPILERS))], tolerance)


def spelled(shape: Shape) -> str:
    return "x".join(map(str, shape))
