"""XLA, through `jax.jit`."""

import jax

from bench.graph import Graph
from bench.peers import Program
from bench.peers.tracing import traceable

OVERRIDES = {
    "astype": lambda value, x: x.astype(value.dtype),
    "sigmoid": lambda _, x: jax.nn.sigmoid(x),
    "resize": lambda value, x: jax.image.resize(x, value.shape, value.resize.mode, antialias=False),
}


def load(graph: Graph, threads: int) -> Program:
    """XLA has no setting for `threads`; the process's affinity limits it."""
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    inputs = [jax.device_put(value.data) for value in graph.inputs]
    compiled = jax.jit(traceable(graph, jax.numpy, OVERRIDES)).lower(*inputs).compile()
    return Program(lambda: compiled(*inputs).block_until_ready())
