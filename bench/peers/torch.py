"""`torch.compile`, with its default backend, Inductor."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional

from bench.graph import Graph, Value
from bench.layers import pad_widths
from bench.models import NETWORKS
from bench.peers import Program, aligned_inputs
from bench.peers.tracing import traceable


def load(graph: Graph, threads: int) -> Program:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    torch.compiler.reset()
    inputs = [torch.from_numpy(array) for array in aligned_inputs(graph)]
    if graph.network:
        function = NETWORKS[graph.result.attributes["key"]].module().eval()
    else:
        # Tracing first leaves only tensor ops, so that calls have no guards on our Python objects.
        function = make_fx(traceable(graph, torch, OVERRIDES))(*inputs)
    # Freezing lets it pack weights beforehand.
    compiled = torch.compile(function, fullgraph=True, dynamic=False, options={"freezing": True})
    return Program(partial(compiled, *inputs), read=_first_array)


def _first_array(result: Any) -> Any:
    return (result if torch.is_tensor(result) else result[0]).numpy()


def _resize(value: Value, image: Any) -> Any:
    resize = value.resize
    assert resize
    mode = "bicubic" if resize.mode == "cubic" else resize.mode
    interpolate = partial(
        functional.interpolate, size=resize.size, mode=mode, antialias=resize.antialias
    )
    if resize.planar:
        return interpolate(image)
    # NHWC is PyTorch's channels-last format, so neither `movedim` copies.
    return interpolate(image.movedim(3, 1)).movedim(1, 3)


OVERRIDES: dict[str, Callable[..., Any]] = {
    "astype": lambda value, x: x.to(getattr(torch, value.dtype.name)),
    "resize": _resize,
    "maximum": lambda _, x, y: torch.maximum(x, y) if torch.is_tensor(y) else x.clamp(min=y),
    "minimum": lambda _, x, y: torch.minimum(x, y) if torch.is_tensor(y) else x.clamp(max=y),
    "conv": lambda _, x, w, b, strides, pads, group: functional.conv2d(
        x, w, b, strides, pads[:2], groups=group
    ),
    "max_pool": lambda _, x, kernel_shape, strides, pads: functional.max_pool2d(
        x, kernel_shape, strides, pads[:2]
    ),
    "softmax": lambda _, x, axis: x.softmax(axis),
    "layer_norm": lambda _, x, scale, bias: functional.layer_norm(x, x.shape[-1:], scale, bias),
    "instance_norm": lambda _, x, scale, bias: functional.group_norm(x, len(scale), scale, bias),
    "sum": lambda _, x, axes: x.sum(axes, keepdim=True),
    "mean": lambda _, x, axes: x.mean(axes, keepdim=True),
    "max": lambda _, x, axes: x.amax(axes, keepdim=True),
    "argmax": lambda _, x, axis: x.argmax(axis, keepdim=True),
    "cumsum": lambda _, x, axis: x.cumsum(axis),
    "transpose": lambda _, x, perm: x.permute(perm).contiguous(),
    "concat": lambda _, *parts, axis: torch.cat(parts, axis),
    "pad": lambda _, x, pads: functional.pad(
        x, [n for ends in pad_widths(pads)[::-1] for n in ends]
    ),
    "take": lambda _, table, indices: table[indices],
}
