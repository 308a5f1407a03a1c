"""Graphs as one MLIR function, so that they share a compilation."""

import random

import numpy as np
from harness import ELEMENTS, tensor

from .nodes import Node, ancestry

FORMS = ("static", "unfused", "folded", "unranked", "dynamic")
#: Attributes that are written before the operands.
KEYWORDS = ("mode", "reduction")


def _attribute(name, value):
    if value is True:
        return name
    if isinstance(value, list):
        return f"{name} = array<i64{':' * bool(value)} {', '.join(map(str, value))}>"
    if isinstance(value, str):
        return f"{name} = #graph.causal<{value}>"
    return f"{name} = {value:.17e}" if isinstance(value, float) else f"{name} = {value}"


class Module:
    """`@main`, whose MLIR is `str(module)`. It takes `inputs` and returns the values of `results`.

    | Form | Means |
    |---|---|
    | `static` | every extent and shape is a constant |
    | `unfused` | the same, with every op's result returned |
    | `folded` | the same as `static`, with constants for inputs |
    | `unranked` | the same as `static`, but no op says the shape of its results |
    | `dynamic` | some or all extents are unknown, and shapes are inputs or computed |
    """

    def __init__(self, graphs, form):
        self.form, self.inputs, self.results = form, [], []
        self._arguments, self._lines, self._blobs, self._values = [], [], [], {}
        for graph in graphs:
            nodes = ancestry(graph)
            # A graph is spelled the same whatever else is in the module.
            self._random = random.Random(repr([(node.op, node.shape) for node in nodes]))
            self._hidden = self._random.choice([0.3, 0.7, 1]) * (form == "dynamic")
            for node in nodes:
                self._values[node] = self._node(node)
            self.results += [x for x in nodes if x.operands] if form == "unfused" else graph

    def _chance(self, probability):
        return self._random.random() < probability

    def _type(self, array):
        shape = [None if self._chance(self._hidden) else n for n in array.shape]
        return tensor(shape, ELEMENTS[array.dtype])

    def _define(self, text, count=1):
        name = f"%{len(self._lines)}"
        self._lines.append(f"  {name}{f':{count}' * (count > 1)} = {text}\n")
        return name

    def _argument(self, array, type_):
        self.inputs.append(np.array(array, order="C"))
        self._arguments.append(f"%in{len(self._arguments)}: {type_}")
        return f"%in{len(self._arguments) - 1}", type_

    def _constant(self, array):
        type_, data = tensor(array.shape, ELEMENTS[array.dtype]), array.tobytes().hex()
        if array.dtype == bool or not array.size:
            literal = f"dense<{str(array.tolist()).lower() if array.size else ''}>"
        # No folder reads a resource.
        elif self.form != "folded" and self._chance(0.3):
            literal = f"dense_resource<blob{len(self._blobs)}>"
            self._blobs.append(f'blob{len(self._blobs)}: "0x40000000{data}"')
        else:
            literal = f'dense<"0x{data}">'
        return self._define(f"graph.constant {literal} : {type_}"), type_

    def _entry(self, entry, x):
        """As exporters write it: an extent of `x`, or a multiple of one, where there is such."""
        axes = [axis for axis, n in enumerate(x.shape) if n and entry > 0 and entry % n == 0]
        if not axes:
            return self._define(f"dims.const [{entry}]")
        (name, type_), axis = self._values[x], max(axes, key=lambda axis: x.shape[axis])
        extents = self._define(f"dims.of {name} : {type_} -> !dims.shape<{x.rank}>")
        extent = self._define(f"dims.slice {extents}[{axis} to {axis + 1}] : !dims.shape<{x.rank}>")
        if entry == x.shape[axis]:
            return extent
        factor = self._define(f"dims.const [{entry // x.shape[axis]}]")
        return self._define(f"dims.multiply {extent}, {factor} : !dims.shape<1>")

    def _shape(self, entries, node):
        type_ = f"!dims.shape<{len(entries)}>"
        if not entries or not self._chance(self._hidden):
            return self._define(f"dims.const {list(entries)}"), type_
        if node.tensors and self._chance(0.5):
            parts = ", ".join(self._entry(entry, node.tensors[0]) for entry in entries)
            return self._define(
                f"dims.concat {parts} : {', '.join(['!dims.shape<1>'] * len(entries))}"
            ), type_
        name, given = self._argument(np.array(entries, np.int64), tensor([len(entries)], "i64"))
        return self._define(f"dims.from_tensor {name} : {given} -> {type_}"), type_

    def _node(self, node):
        if node.op == "constant" or (node.op == "input" and self.form == "folded"):
            return self._constant(node.value)
        if node.op == "input":
            return self._argument(node.value, self._type(node.value))
        operands = [
            self._values[x] if isinstance(x, Node) else self._shape(x, node) for x in node.operands
        ]
        if node.op.endswith("_nd"):
            # The length of a tuple of indices must be static.
            (name, old), indices = operands[1], node.operands[1]
            new = tensor([None] * (indices.rank - 1) + [indices.shape[-1]], indices.element)
            if f"?x{indices.element}" in old:
                operands[1] = self._define(f"tensor.cast {name} : {old} to {new}"), new
        names, types = (", ".join(column) for column in zip(*operands, strict=True))
        results = [
            f"tensor<*x{result.element}>" if self.form == "unranked" else self._type(result.value)
            for result in node.results
        ]
        own = {name: value for name, value in node.attributes.items() if name != "to"}
        head = " ".join([*(own.pop(name) for name in KEYWORDS if name in own), names])
        if node.op == "resize":
            text = f"image.resize {head} : {operands[0][1]} -> {results[0]}"
        else:
            head += f" {{{', '.join(_attribute(*pair) for pair in own.items())}}}" * bool(own)
            text = f"graph.{node.op} {head} : ({types}) -> ({', '.join(results)})"
        name = self._define(text, len(results))
        return name + f"#{node.position}" * (len(results) > 1), results[node.position]

    def __str__(self):
        names, types = (", ".join(self._values[x][part] for x in self.results) for part in (0, 1))
        head = f"func.func @main({', '.join(self._arguments)}) -> ({types}) {{\n"
        blobs = f"{{-# dialect_resources: {{ builtin: {{ {', '.join(self._blobs)} }} }} #-}}\n"
        body = f"{''.join(self._lines)}  return {names} : {types}\n}}\n"
        return head + body + blobs * bool(self._blobs)
