# RUN: %python %s
"""The verifier takes an elementwise op on a type exactly where the oracle has a value for it."""

import itertools
import re
import subprocess

import graphs
import ods
import oracle

#: No op takes these.
OTHERS = ["i4", "si32", "ui1", "i128", "index", "f8E5M2", "f80", "complex<f32>"]


def function(case):
    graph = graphs.Graph()
    operands = [graphs.Value(f"%in{i}", (2,), e) for i, e in enumerate(case.operand_elements)]
    arguments = ", ".join(f"{x.name}: {x.type}" for x in operands)
    graph.apply(case, operands)
    return f'func.func @"{case}"({arguments}) {{\n{graph.body}  return\n}}\n'


declared = {op["opName"] for op in ods.instances("Graph_ElementwiseOp")}
assert not (odd := declared ^ oracle.OPS.keys()), f"{odd} need both an op and an oracle"

elements = [*oracle.TYPES, *OTHERS]
tried = [oracle.case(op, e) for op in oracle.OPS if op != "astype" for e in [*elements, "i48"]]
tried += [oracle.Case("astype", *pair) for pair in itertools.product(elements, repeat=2)]
module = "// -----\n".join(map(function, tried))
process = subprocess.run(
    ["ferrolect-opt", "--split-input-file"], input=module, capture_output=True, text=True
)
assert process.returncode == 1, process.stderr

taken = set(re.findall(r'func\.func @"(.*)"', process.stdout))
assert not (odd := taken ^ set(map(str, oracle.cases()))), f"the verifier is wrong on {odd}"
assert len(re.findall(r"error: 'graph\.\w+' op", process.stderr)) == len(tried) - len(taken)
