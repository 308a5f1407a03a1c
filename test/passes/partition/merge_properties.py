# RUN: %python %s
"""Merges random graphs, and judges the regions by brute force. Takes a seed and a count."""

import random
import re
import sys
from graphlib import CycleError, TopologicalSorter

import numpy as np
from harness import optimize, run

T = "tensor<3xi32>"
PAIR = f"tuple<{T}, {T}>"
OPS = {"add": np.add, "subtract": np.subtract, "bitwise_xor": np.bitwise_xor}
BACKENDS = "ABC"
X = np.array([3, -70001, 12345678], np.int32)

PRELUDE = "".join(
    f"""func.func private @{backend}_{op}(%a: {T}, %b: {T}) -> {T}
          attributes {{graph.composite = "{backend}.{op}"}} {{
      %c = graph.{op} %a, %b : ({T}, {T}) -> {T}
      return %c : {T}
    }}\n"""
    for backend in BACKENDS
    for op in OPS
)
PRELUDE += """func.func private @kernel(%in: memref<3xi32>, %out: memref<3xi32>) {
  linalg.map { math.ctpop } ins(%in : memref<3xi32>) outs(%out : memref<3xi32>)
  return
}\n"""


class Graph:
    """Node 0 is the argument. Every other node is an op that carries its number as `id`."""

    def __init__(self, rng, name):
        self.name, self.lines = name, []
        self.operands, self.kinds, self.values = [[]], ["host"], [X]
        self.tensors = [0]
        window, backends = rng.choice([2, 4, 50]), BACKENDS[: rng.randint(1, 3)]
        host_share, size = rng.choice([0.1, 0.3, 0.5]), rng.choice([5, 12, 40])
        while len(self.kinds) < size:
            a, b = (rng.choice(self.tensors[-window:]) for _ in range(2))
            if rng.random() < host_share:
                self.add_host(rng, a, b)
            else:
                backend, op = rng.choice(backends), rng.choice(list(OPS))
                text = f"func.call @{backend}_{op}(%{a}, %{b}) ID : ({T}, {T}) -> {T}"
                self.add(backend, text, [a, b], OPS[op](self.values[a], self.values[b]))

    def add(self, kind, text, operands, value):
        node = len(self.kinds)
        self.lines.append(f"  %{node} = " + text.replace("ID", f'{{id = "{self.name}.{node}"}}'))
        self.operands.append(operands)
        self.kinds.append(kind)
        self.values.append(value)
        if value is not None:
            self.tensors.append(node)
        return node

    def add_host(self, rng, a, b):
        x, y = self.values[a], self.values[b]
        match rng.choice(["op", "op", "kernel", "branch", "tuple"]):
            case "op":
                text = f"graph.multiply %{a}, %{b} ID : ({T}, {T}) -> {T}"
                self.add("host", text, [a, b], x * y)
            case "kernel":
                ones = np.bitwise_count(x.view(np.uint32)).astype(np.int32)
                self.add("host", f"graph.call_kernel @kernel(%{a}) ID : ({T}) -> {T}", [a], ones)
            case "branch":
                then, otherwise = (f"{{ scf.yield %{node} : {T} }}" for node in (a, b))
                self.add("host", f"scf.if %flag -> {T} {then} else {otherwise} ID", [a, b], x)
            case "tuple":
                text = f"graph.tuple %{a}, %{b} ID : ({T}, {T}) -> {PAIR}"
                pair = self.add("tuple", text, [a, b], None)
                for field in rng.choice([[0], [1], [0, 1]]):
                    text = f"graph.tuple_get %{pair}[{field}] ID : {PAIR}"
                    self.add("tuple", text, [pair], [x, y][field])

    def __str__(self):
        head = f"func.func @{self.name}(%0: {T}, %flag: i1) -> {T} {{"
        return "\n".join([head, *self.lines, f"  return %{self.tensors[-1]} : {T}", "}\n"])

    def is_acyclic(self, groups):
        producers = {}
        for node, operands in enumerate(self.operands):
            producers.setdefault(groups[node], set()).update(groups[x] for x in operands)
        try:
            TopologicalSorter({group: own - {group} for group, own in producers.items()}).prepare()
        except CycleError:
            return False
        return True

    def judge(self, regions):
        """`regions` gives for the id of an op in a region that region's name and backend."""
        found = [regions.get(f"{self.name}.{node}") for node in range(len(self.kinds))]
        groups = [region or node for node, region in enumerate(found)]
        edges = [(x, node) for node, operands in enumerate(self.operands) for x in operands]
        for kind, region in zip(self.kinds, found, strict=True):
            assert kind == "tuple" or kind == (region[1] if region else "host"), "wrong backend"
        assert self.is_acyclic(groups), "the regions form a cycle"

        linked = {node: {node} for node in range(len(groups))}
        for a, b in edges:
            if groups[a] == groups[b]:
                both = linked[a] | linked[b]
                linked.update(dict.fromkeys(both, both))
            elif found[a] and found[b] and found[a][1] == found[b][1]:
                merged = [groups[a] if group == groups[b] else group for group in groups]
                assert not self.is_acyclic(merged), f"%{a} and %{b} could merge"
            if self.values[a] is None:
                assert found[a] == found[b], f"tuple %{a} is used outside its region"
        assert all(len(linked[node]) == groups.count(groups[node]) for node in linked), "not joined"


def regions_in(module):
    pattern = r'@(\w+)\([^\n]*graph.codegen = "(\w)"[^\n]*\n(.*?)return'
    return {
        op: (name, backend)
        for name, backend, body in re.findall(pattern, module, re.DOTALL)
        for op in re.findall(r'id = "([^"]+)"', body)
    }


def calling_all(graphs):
    calls = [
        f"  %{index} = call @{graph.name}(%x, %flag) : ({T}, i1) -> {T}\n"
        for index, graph in enumerate(graphs)
    ]
    names, types = ", ".join(f"%{i}" for i in range(len(graphs))), ", ".join([T] * len(graphs))
    head = f"func.func @main(%x: {T}, %flag: i1) -> ({types}) {{\n"
    return f"{head}{''.join(calls)}  return {names} : {types}\n}}\n"


def main(seed=0, count=400):
    rng = random.Random(seed)
    graphs = [Graph(rng, f"graph{index}") for index in range(count)]
    executed = graphs[:20]
    module = PRELUDE + "".join(map(str, graphs)) + calling_all(executed)
    merged = optimize(module, "--graph-merge-composites")
    assert optimize(module, "--graph-merge-composites") == merged, "it is not deterministic"
    assert optimize(merged, "--graph-merge-composites") == merged, "a second run changed it"

    regions = regions_in(merged)
    for graph in graphs:
        try:
            graph.judge(regions)
        except AssertionError as failure:
            sys.exit(f"{failure} in\n{graph}")
    results = run(merged, [X, np.array(True)], results=len(executed))
    for graph, result in zip(executed, results, strict=True):
        np.testing.assert_array_equal(result, graph.values[graph.tensors[-1]], str(graph))


main(*map(int, sys.argv[1:]))
