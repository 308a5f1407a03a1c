# RUN: %python %s
"""Every op on every type gives the oracle's values when operands are constants.

Name element types as arguments to check only those, but with every special value as a scalar.
"""

import re
import sys

import edges
import graphs
import harness
import numpy as np
import oracle

#: Scalars for which the op has a formula of its own, by op and position.
DIVISORS = [0, -1, 3, 8]
SHORTCUTS = {
    ("power", 0): [2, 10, -1],
    ("power", 1): [0, 0.5, -0.5, 2, 3, 4, -1, -2, 7, 65],
    **{(op, 1): DIVISORS for op in ["divide", "mod", "floor_divide", "floor_mod"]},
    **{(op, side): [0.0, -0.0] for op in ["maximum", "minimum", "add"] for side in [0, 1]},
    **{(op, 1): [3, 64] for op in ["left_shift", "right_shift"]},
}


def folded(cases):
    for positions in [slice(1), slice(17), slice(None)]:
        graph = graphs.Graph()
        operands = [[x[positions] for x in edges.operands(case)] for case in cases]
        for case, arrays in zip(cases, operands, strict=True):
            graph.results.append(graph.apply(case, [graph.constant(x) for x in arrays]))
        module = harness.optimize(str(graph), "--canonicalize")
        assert set(re.findall(r"graph\.\w+", module)) == {"graph.constant"}, "an op did not fold"
        results = harness.run(module, [], results=len(cases))
        yield from zip([case.check for case in cases], operands, results, strict=True)


def scalars(case, position, generator):
    element = case.operand_elements[position]
    special = edges.special(element)
    shortcuts = np.array(SHORTCUTS.get((case.op, position), []), oracle.WIDE)
    convert = oracle.rounded if element in oracle.FLOATS else oracle.wrapped
    values = [
        special if sys.argv[1:] else generator.choice(special, 1),
        convert(shortcuts, element),
    ]
    return [np.asarray(value) for value in np.concatenate(values)]


def with_a_scalar(cases, generator):
    graph, made = graphs.Graph(), []
    for case in filter(lambda case: len(case.operand_elements) > 1, cases):
        for position in range(len(case.operand_elements)):
            for scalar in scalars(case, position, generator):
                arrays = list(edges.operands(case))
                arrays[position] = scalar
                operands = [graph.input(x) if x.ndim else graph.constant(x) for x in arrays]
                graph.results.append(graph.apply(case, operands))
                made.append((case.check, arrays))
    for (check, arrays), got in zip(made, graph.run(), strict=True):
        yield check, arrays, got


def checks(element):
    cases = oracle.cases([element])
    yield from folded(cases)
    yield from with_a_scalar(cases, np.random.default_rng(oracle.TYPES.index(element)))


graphs.check_all(check for element in sys.argv[1:] or oracle.TYPES for check in checks(element))
