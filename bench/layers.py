"""The ops that are not elementwise, in ONNX and in NumPy. Attributes go by ONNX's names."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
from scipy import special

# ONNX's and PyTorch's default.
EPSILON = 1e-5


@dataclass(frozen=True)
class Layer:
    onnx: str
    numpy: Callable[..., Any]
    """Takes the operands, and the attributes by name."""
    operand_attribute: str | None = None
    """The attribute that ONNX takes as a last operand."""


def pad_widths(pads: list[int]) -> list[tuple[int, int]]:
    """From ONNX's order, all the starts and then all the ends, to a pair for each axis."""
    return list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True))


def multiply_adds(onnx: str, *shapes: tuple[int, ...]) -> int:
    """Of a `Conv`, `MatMul` or `Gemm`, given the shapes of its result and its two factors."""
    result, left, right = shapes
    return prod(result) * (prod(right[1:]) if onnx == "Conv" else left[-1])


def _windows(x: Any, size: Any, strides: list[int], pads: list[int], fill: float) -> Any:
    padded = np.pad(x, [(0, 0), (0, 0), *pad_widths(pads)], constant_values=fill)
    windows = np.lib.stride_tricks.sliding_window_view(padded, size, (2, 3))  # type: ignore[call-overload,unused-ignore]
    return windows[:, :, :: strides[0], :: strides[1]]


def _conv(x: Any, w: Any, bias: Any, strides: list[int], pads: list[int], group: int) -> Any:
    windows = _windows(x, w.shape[2:], strides, pads, 0)
    batch, channels, height, width = windows.shape[:4]
    filters = w.reshape(group, -1, *w.shape[1:])
    total = sum(
        filters[..., i, j] @ windows[..., i, j].reshape(batch, group, channels // group, -1)
        for i, j in product(*map(range, w.shape[2:]))
    )
    return np.reshape(total, (batch, -1, height, width)) + bias[:, None, None]


def _max_pool(x: Any, kernel_shape: list[int], strides: list[int], pads: list[int]) -> Any:
    return _windows(x, kernel_shape, strides, pads, -np.inf).max((-2, -1))


def _normalized(x: Any, axes: tuple[int, ...]) -> Any:
    return (x - x.mean(axes, keepdims=True)) / (x.var(axes, keepdims=True) + EPSILON) ** 0.5


LAYERS = {
    "matmul": Layer("MatMul", np.matmul),
    "conv": Layer("Conv", _conv),
    "max_pool": Layer("MaxPool", _max_pool),
    "softmax": Layer("Softmax", special.softmax),
    "layer_norm": Layer("LayerNormalization", lambda x, a, b: _normalized(x, (-1,)) * a + b),
    "instance_norm": Layer(
        "InstanceNormalization",
        lambda x, a, b: _normalized(x, (2, 3)) * a[:, None, None] + b[:, None, None],
    ),
    "sum": Layer("ReduceSum", lambda x, axes: x.sum(axes, keepdims=True), "axes"),
    "mean": Layer("ReduceMean", lambda x, axes: x.mean(axes, keepdims=True), "axes"),
    "max": Layer("ReduceMax", lambda x, axes: x.max(axes, keepdims=True), "axes"),
    "argmax": Layer("ArgMax", lambda x, axis: x.argmax(axis, keepdims=True)),
    "cumsum": Layer("CumSum", lambda x, axis: x.cumsum(axis), "axis"),
    "transpose": Layer("Transpose", lambda x, perm: x.transpose(perm)),
    "concat": Layer("Concat", lambda *parts, axis: np.concatenate(parts, axis)),
    "pad": Layer("Pad", lambda x, pads: np.pad(x, pad_widths(pads)), "pads"),
    "take": Layer("Gather", lambda table, indices: table[indices]),
}
