"""One module per peer, each with `load(graph: Graph, threads: int) -> Program`.

`load` raises `NotImplementedError` for a graph that the peer cannot express.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.graph import Array, Graph, Value

COMPILERS = ("onnxruntime", "openvino", "iree", "xla", "torch", "tvm")
PEERS = (*COMPILERS, "opencv", "numpy", "upstream_tosa")
CACHE_LINE = 64


@dataclass(frozen=True)
class Program:
    call: Callable[[], Any]
    """Runs the graph to completion. Only this is timed."""
    read: Callable[[Any], Any] = np.asarray
    """Turns what `call` returned into an array."""
    compile_ms: float | None = None
    borrowed: Sequence[Array] = ()
    """Memory that the peer uses without keeping it alive."""


def buffer_for(value: Value) -> Array:
    """Uninitialized memory, aligned as Ferrolect's is."""
    size = int(np.prod(value.shape)) * value.dtype.itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(value.dtype).reshape(value.shape)


def aligned_inputs(graph: Graph) -> list[Array]:
    buffers = [buffer_for(value) for value in graph.inputs]
    for buffer, value in zip(buffers, graph.inputs, strict=True):
        np.copyto(buffer, value.data)
    return buffers
