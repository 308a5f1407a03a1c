"""Builds one function out of many elementwise ops, so that they share a compilation."""

from dataclasses import dataclass

import edges
import harness
import numpy as np
from harness import ELEMENTS, tensor


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return tensor(self.shape, self.element)


def _literal(array):
    if array.dtype.kind in "biu":
        items = [str(item).lower() for item in array.ravel().tolist()]
    else:
        items = [f"0x{bits:X}" for bits in array.ravel().view(f"u{array.itemsize}").tolist()]
    return f"[{', '.join(items)}]" if array.ndim else items[0]


class Graph:
    """`@main`, whose MLIR is `str(graph)` and whose arguments are to be `graph.inputs`."""

    def __init__(self, dynamic=False):
        self.dynamic = dynamic
        self.inputs = []
        self.results = []
        self._arguments = {}
        self._lines = []

    def input(self, array):
        """The argument for this very array."""
        if id(array) not in self._arguments:
            shape = (None,) * array.ndim if self.dynamic else array.shape
            name = f"%in{len(self.inputs)}"
            self._arguments[id(array)] = Value(name, shape, ELEMENTS[array.dtype])
            self.inputs.append(array)
        return self._arguments[id(array)]

    def _define(self, shape, element, text):
        value = Value(f"%{len(self._lines)}", shape, element)
        self._lines.append(f"  {value.name} = {text} {value.type}\n")
        return value

    def constant(self, array):
        """A scalar or a flat array."""
        text = f"graph.constant dense<{_literal(array)}> :"
        return self._define(array.shape, ELEMENTS[array.dtype], text)

    def apply(self, case, operands):
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type for x in operands)
        shapes = [x.shape for x in operands]
        is_dynamic = any(None in shape for shape in shapes)
        shape = (None,) * max(map(len, shapes)) if is_dynamic else np.broadcast_shapes(*shapes)
        return self._define(shape, case.result, f"graph.{case.op} {names} : ({types}) ->")

    @property
    def body(self):
        return "".join(self._lines)

    def __str__(self):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self._arguments.values())
        names = ", ".join(x.name for x in self.results)
        types = ", ".join(x.type for x in self.results)
        body = f"{self.body}  return {names} : {types}\n"
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}}}\n"

    def kernel_count(self):
        fused = harness.optimize(str(self), "--ferrolect-to-linalg", "--ferrolect-fuse")
        return fused.count("linalg.generic")

    def run(self, *options):
        options += ("--no-specialize",) * self.dynamic
        return harness.run(str(self), self.inputs, *options, results=len(self.results))


def alone(cases, positions=slice(None), dynamic=False):
    """A graph with one result for each case, on its edge inputs at `positions`."""
    graph, chosen = Graph(dynamic), {}
    for case in cases:
        arrays = [chosen.setdefault(id(x), x[positions]) for x in edges.operands(case)]
        graph.results.append(graph.apply(case, [graph.input(x) for x in arrays]))
    return graph


def check_all(checks):
    """Calls each `(function, *arguments)`, and reports every one that fails."""
    failures = []
    for function, *arguments in checks:
        try:
            function(*arguments)
        except AssertionError as failure:
            failures.append(str(failure))
    assert not failures, "\n" + "\n".join(failures)


def check_alone(cases, results):
    """Judges the results of `alone(cases)`."""
    pairs = zip(cases, results, strict=True)
    check_all((case.check, edges.operands(case), np.asarray(got)) for case, got in pairs)
