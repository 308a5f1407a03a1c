# RUN: %python %s
"""Whatever the tosa backend claims keeps the oracle's values."""

import graphs
import harness
import oracle
from resize_cases import Case


def elementwise(element):
    cases = oracle.cases([element])
    graph = graphs.alone(cases)
    claimed = harness.optimize(str(graph), "--graph-fuse-by-pattern=backends=tosa")
    assert claimed.count("graph.composite") >= 10, f"few ops on {element} were claimed"
    graphs.check_alone(cases, graph.run("--offload=tosa"))


def resize(index):
    case = Case(0, index)
    case.check(*harness.run(case.module, case.inputs, *case.options, "--offload=tosa"))


graphs.check_all(
    [(elementwise, element) for element in ["i1", "i8", "i16", "i32", "f16", "bf16", "f32"]]
    + [(resize, index) for index in range(25)]
)
