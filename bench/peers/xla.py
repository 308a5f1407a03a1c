"""XLA, through `jax.jit`."""

from collections.abc import Callable
from math import inf
from typing import Any

import jax

from bench.graph import Graph
from bench.layers import LAYERS, pad_widths
from bench.peers import Program
from bench.peers.tracing import traceable

OVERRIDES: dict[str, Callable[..., Any]] = {
    "astype": lambda value, x: x.astype(value.dtype),
    "sigmoid": lambda _, x: jax.nn.sigmoid(x),
    "resize": lambda value, x: jax.image.resize(x, value.shape, value.resize.mode, antialias=False),
    "erf": lambda _, x: jax.lax.erf(x),
    "conv": lambda _, x, w, b, strides, pads, group: (
        jax.lax.conv_general_dilated(x, w, strides, pad_widths(pads), feature_group_count=group)
        + b[:, None, None]
    ),
    "max_pool": lambda _, x, kernel_shape, strides, pads: jax.lax.reduce_window(
        x,
        -inf,
        jax.lax.max,
        (1, 1, *kernel_shape),
        (1, 1, *strides),
        [(0, 0)] * 2 + pad_widths(pads),
    ),
    "softmax": lambda _, x, axis: jax.nn.softmax(x, axis),
    # The reference's own code suits JAX's arrays too.
    **{
        op: lambda value, *operands, **attributes: LAYERS[value.op].numpy(*operands, **attributes)
        for op in (
            "layer_norm",
            "instance_norm",
            "sum",
            "mean",
            "max",
            "argmax",
            "cumsum",
            "transpose",
            "take",
        )
    },
    "concat": lambda _, *parts, axis: jax.numpy.concatenate(parts, axis),
    "pad": lambda _, x, pads: jax.numpy.pad(x, pad_widths(pads)),
}


def load(graph: Graph, threads: int) -> Program:
    """XLA has no setting for `threads`; the process's affinity limits it."""
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    values = [*graph.inputs, graph.result]
    jax.config.update("jax_enable_x64", any(value.dtype.itemsize == 8 for value in values))
    inputs = [jax.device_put(value.data) for value in graph.inputs]
    compiled = jax.jit(traceable(graph, jax.numpy, OVERRIDES)).lower(*inputs).compile()
    return Program(lambda: compiled(*inputs).block_until_ready())
