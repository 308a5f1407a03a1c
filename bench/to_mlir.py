"""A graph in the `graph` and `image` dialects."""

from dataclasses import dataclass, field
from math import gcd

import numpy as np

from bench.graph import Array, Graph, Resize, Shape, Value, is_float

ELEMENT_TYPES = {
    "bool": "i1",
    "bfloat16": "bf16",
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
}


def to_mlir(graph: Graph, dynamic: bool) -> tuple[str, list[Array]]:
    """The module and its inputs. `dynamic` leaves sizes and resize parameters to run time."""
    function = _Function(graph, dynamic)
    for value in graph.values:
        function.add(value)
    result_type = function.type(graph.result)
    lines = [
        f"func.func @main({', '.join(function.parameters)}) -> {result_type} {{",
        *(f"  {line}" for line in function.body),
        f"  return %{graph.name(graph.result)} : {result_type}",
        "}\n",
    ]
    return "\n".join(lines), function.inputs


@dataclass
class _Function:
    graph: Graph
    dynamic: bool
    parameters: list[str] = field(default_factory=list)
    inputs: list[Array] = field(default_factory=list)
    body: list[str] = field(default_factory=list)

    def add(self, value: Value) -> None:
        name, result_type = self.graph.name(value), self.type(value)
        operands = ", ".join(f"%{self.graph.name(operand)}" for operand in value.operands)
        operand_types = ", ".join(map(self.type, value.operands))
        if value.op == "input":
            self.parameters.append(f"%{name}: {result_type}")
            self.inputs.append(value.data.reshape(self.shape(value)))
        elif value.op == "constant":
            literal = _literal(value.data.reshape(self.shape(value)))
            self.body.append(f"%{name} = graph.constant dense<{literal}> : {result_type}")
        elif value.resize:
            for role, numbers in resize_parameters(value.operands[0].shape, value.resize).items():
                self.add_shape(f"%{name}_{role}", numbers)
                operands += f", %{name}_{role}"
            op = f"image.resize {value.resize.mode} {operands}"
            self.body.append(f"%{name} = {op} : {operand_types} -> {result_type}")
        else:
            op = f"graph.{value.op} {operands}"
            self.body.append(f"%{name} = {op} : ({operand_types}) -> {result_type}")

    def add_shape(self, name: str, numbers: list[int]) -> None:
        if not self.dynamic:
            self.body.append(f"{name} = dims.const {numbers}")
            return
        tensor, shape = f"tensor<{len(numbers)}xi64>", f"!dims.shape<{len(numbers)}>"
        self.parameters.append(f"{name}_tensor: {tensor}")
        self.inputs.append(np.array(numbers, np.int64))
        self.body.append(f"{name} = dims.from_tensor {name}_tensor : {tensor} -> {shape}")

    def shape(self, value: Value) -> Shape:
        """`image.resize` is NHWC only, so planar 1CHW data becomes CHW1: the same bytes."""
        planar = any(other.resize and other.resize.planar for other in self.graph.values)
        return (*value.shape[1:], 1) if planar and len(value.shape) == 4 else value.shape

    def type(self, value: Value) -> str:
        extents = [str(extent) for extent in self.shape(value)]
        if self.dynamic and value.op != "constant":
            # Per-channel constants fix the number of channels.
            fixed = any(other.op == "constant" and other.shape for other in self.graph.values)
            fixed &= any(other.resize for other in self.graph.values)
            extents = [extents[0], "?", "?", extents[3]] if fixed else ["?"] * len(extents)
        return f"tensor<{'x'.join([*extents, ELEMENT_TYPES[value.dtype.name]])}>"


def _literal(array: Array) -> str:
    if array.ndim:
        return f"[{', '.join(map(_literal, array))}]"
    return f"{float(array):.17e}" if is_float(array.dtype) else str(array)


def resize_parameters(source: Shape, resize: Resize) -> dict[str, list[int]]:
    parameters: dict[str, list[int]] = {"scale": [], "offset": [], "border": []}
    for axis, new in zip(resize.axes, resize.size, strict=True):
        old = source[axis]
        # The last term centres the pixels, or turns rounding to nearest into rounding down.
        terms = (2 * new, 2 * old, old - new if resize.mode == "bilinear" else -new)
        n, d, offset = (term // gcd(*terms) for term in terms)
        parameters["scale"] += [n, d]
        parameters["offset"].append(offset)
        parameters["border"].append((new - 1) * d - (old - 1) * n + offset)
    return parameters
