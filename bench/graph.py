"""The one description of a workload, from which every contender's program is derived."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bench.layers import LAYERS
from bench.operators import OPERATORS

Array = NDArray[Any]
Shape = tuple[int, ...]
T = TypeVar("T")
Mode = Literal["nearest", "bilinear", "cubic"]


@dataclass(frozen=True)
class Resize:
    """Filters sample at pixel centres; nearest takes the pixel at `floor(index * in / out)`."""

    mode: Mode
    size: tuple[int, int]
    planar: bool
    antialias: bool = False
    """As Pillow does: the filter widens as the image shrinks, and ends at the image's edges."""

    @property
    def needs_onnx(self) -> bool:
        """Whether `image.resize` lacks it."""
        return self.antialias or self.mode == "cubic"

    @property
    def slope(self) -> float:
        """Of the cubic filter at distance 1: Pillow's, or OpenCV's."""
        return -0.5 if self.antialias else -0.75

    @property
    def axes(self) -> tuple[int, int]:
        """Where the rows and the columns are: NCHW if planar, and otherwise NHWC."""
        return (2, 3) if self.planar else (1, 2)


@dataclass(frozen=True, eq=False)
class Value:
    """An `input`, a `constant`, or the result of an op.

    The ops are `astype`, `resize`, the `OPERATORS`, the `LAYERS`, and a whole `network`.
    """

    op: str
    shape: Shape
    dtype: np.dtype[Any]
    operands: tuple[Value, ...] = ()
    leaf_data: Array | None = None
    resize: Resize | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    """A layer's, by ONNX's names; a network's `path`, `key` and `multiply_adds`; any value's
    `name`; and the axes of an input that are `varying` when an ONNX model is to be dynamic."""

    @property
    def bytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    @property
    def data(self) -> Array:
        assert self.leaf_data is not None, "only inputs and constants hold data"
        return self.leaf_data

    def __add__(self, other: Value | float) -> Value:
        return apply("add", self, other)

    def __sub__(self, other: Value | float) -> Value:
        return apply("subtract", self, other)

    def __mul__(self, other: Value | float) -> Value:
        return apply("multiply", self, other)

    def __truediv__(self, other: Value | float) -> Value:
        return apply("divide", self, other)

    def __pow__(self, other: Value | float) -> Value:
        return apply("power", self, other)

    def astype(self, dtype: DTypeLike) -> Value:
        return Value("astype", self.shape, np.dtype(dtype), (self,))

    def resized(self, resize: Resize) -> Value:
        extents = dict(enumerate(self.shape)) | dict(zip(resize.axes, resize.size, strict=True))
        return Value("resize", tuple(extents.values()), self.dtype, (self,), resize=resize)


def is_float(dtype: np.dtype[Any]) -> bool:
    """NumPy gives bfloat16 no kind of its own."""
    return "float" in dtype.name


def argument(data: Array, **attributes: Any) -> Value:
    return Value("input", data.shape, data.dtype, leaf_data=data, attributes=attributes)


def constant(data: Array) -> Value:
    return Value("constant", data.shape, data.dtype, leaf_data=data)


def apply(op: str, *arguments: Value | float) -> Value:
    """Applies an elementwise operator. Numbers take the type of the last tensor among them."""
    dtype = [a.dtype for a in arguments if isinstance(a, Value)][-1]
    operands = tuple(a if isinstance(a, Value) else constant(np.array(a, dtype)) for a in arguments)
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    return Value(op, shape, np.dtype(bool) if OPERATORS[op].is_predicate else dtype, operands)


def layer(op: str, *operands: Value, **attributes: Any) -> Value:
    """Applies one of `LAYERS`. Its shape and type are those that its reference gives."""
    trial = LAYERS[op].numpy(*(np.zeros(each.shape, each.dtype) for each in operands), **attributes)
    return Value(op, trial.shape, trial.dtype, operands, attributes=attributes)


@dataclass(frozen=True)
class Graph:
    """A function with one result, together with the inputs that it is run on."""

    result: Value

    @cached_property
    def values(self) -> list[Value]:
        """Every value, each after its operands."""
        ordered: list[Value] = []

        def visit(value: Value) -> None:
            if value not in ordered:
                for operand in value.operands:
                    visit(operand)
                ordered.append(value)

        visit(self.result)
        return ordered

    @property
    def inputs(self) -> list[Value]:
        return [value for value in self.values if value.op == "input"]

    def name(self, value: Value) -> str:
        return str(value.attributes.get("name", f"v{self.values.index(value)}"))

    @property
    def network(self) -> Path | None:
        """The ONNX file, if the graph is a whole network."""
        return self.result.attributes.get("path")

    def evaluate(self, inputs: list[T], compute: Callable[[Value, list[T]], T]) -> T:
        """Binds `inputs`, and calls `compute` on each other value with its operands' results."""
        results = dict(zip(self.inputs, inputs, strict=True))
        for value in self.values:
            if value.op != "input":
                results[value] = compute(value, [results[operand] for operand in value.operands])
        return results[self.result]
