"""`torch.compile`, with its default backend, Inductor."""

from functools import partial
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

from bench.graph import Graph, Value
from bench.peers import Program, aligned_inputs
from bench.peers.tracing import traceable


def load(graph: Graph, threads: int) -> Program:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    torch.compiler.reset()
    overrides = {
        "astype": lambda value, x: x.to(getattr(torch, value.dtype.name)),
        "resize": _resize,
    }
    inputs = [torch.from_numpy(array) for array in aligned_inputs(graph)]
    # Tracing first leaves only tensor ops, so that calls have no guards on our Python objects.
    traced = make_fx(traceable(graph, torch, overrides))(*inputs)
    compiled = torch.compile(traced, fullgraph=True, dynamic=False)
    return Program(partial(compiled, *inputs), read=lambda result: result.numpy())


def _resize(value: Value, image: Any) -> Any:
    resize = value.resize
    assert resize
    interpolate = partial(torch.nn.functional.interpolate, size=resize.size, mode=resize.mode)
    if resize.planar:
        return interpolate(image)
    # NHWC is PyTorch's channels-last format, so neither `movedim` copies.
    return interpolate(image.movedim(3, 1)).movedim(1, 3)
