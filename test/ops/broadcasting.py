# RUN: %python %s
"""Operands of every width broadcast as in NumPy, with static extents and with dynamic ones."""

import edges
import graphs
import harness
import numpy as np
import oracle

SHAPES = [
    [(), (), ()],
    [(19,), (), (1,)],
    [(3, 1), (37,), ()],
    [(), (41, 3), (3,)],
    [(2, 1, 5), (7, 1), (2, 7, 5)],
    [(1, 1), (9, 1), (1, 70)],
    [(0,), (1,), ()],
    [(4, 1), (1, 0), (4, 0)],
]
generator = np.random.default_rng(0)


def checks(dynamic):
    graph, made = graphs.Graph(dynamic), []
    for shapes in SHAPES:
        for case in [oracle.case("where", e) for e in ["i1", "ui8", "f16", "bf16", "f32", "i64"]]:
            arrays = [
                edges.random(element, int(np.prod(shape)), generator).reshape(shape)
                for element, shape in zip(case.operand_elements, shapes, strict=True)
            ]
            graph.results.append(graph.apply(case, [graph.input(x) for x in arrays]))
            made.append((case.check, arrays))
    return [(*check, got) for check, got in zip(made, graph.run(), strict=True)]


graphs.check_all(checks(dynamic=False) + checks(dynamic=True))

graph = graphs.Graph(dynamic=True)
operands = [graph.input(np.zeros(length, np.float32)) for length in [2, 3]]
graph.results.append(graph.apply(oracle.case("add", "f32"), operands))
for options in [[], ["--no-specialize"]]:
    assert "cannot broadcast extents 2 and 3" in harness.refusal(str(graph), graph.inputs, *options)
