# RUN: %python %s 120
"""Random chains of exact ops, fused, give what the oracle gives one op at a time.

This is where a simplification, in Ferrolect or in LLVM, could drop a rounding or use poison.
The arguments are the number of chains and a seed.
"""

import itertools
import sys

import edges
import graphs
import numpy as np
import oracle
from oracle import Case

count, seed = map(int, [*sys.argv[1:], 0][:2])
generator = np.random.default_rng(seed)
EXACT = {
    element: [case for case in oracle.cases([element]) if not case.bound]
    for element in oracle.TYPES
}


def pick(items):
    return items[generator.integers(len(items))]


def random_steps():
    element = pick(oracle.TYPES + oracle.FLOATS)
    for _ in range(5):
        case = pick(EXACT[element])
        yield case
        element = case.result


def conversions():
    """Pairs of conversions that could be mistaken for one, or for none."""
    for source, middle in itertools.product(["i32", "ui64", *oracle.FLOATS], oracle.FLOATS):
        for result in dict.fromkeys([source, "bf16", "f16"]):
            yield [Case("astype", source, middle), Case("astype", middle, result)]
    for source, middle in itertools.product(oracle.FLOATS, ["i8", "ui32", "i64"]):
        yield [Case("astype", source, middle), Case("astype", middle, source)]


def other_operand(graph, element, earlier):
    """An earlier value of the chain, a scalar constant or a new input."""
    fitting = [pair for pair in earlier if pair[0].element == element]
    kind = generator.integers(3)
    if kind == 0 and fitting:
        return pick(fitting)
    if kind == 1:
        scalar = np.asarray(pick(edges.special(element)))
        return graph.constant(scalar), np.broadcast_to(scalar, edges.LENGTH)
    array = pick(edges.operands(oracle.case("equal", element)))
    return graph.input(array), array


def add_chain(graph, steps):
    array = edges.operands(Case("astype", steps[0].element, "i1"))[0].copy()
    values = [(graph.input(array), array)]
    for case in steps:
        operands = [other_operand(graph, element, values) for element in case.operand_elements]
        places = [i for i, element in enumerate(case.operand_elements) if element == case.element]
        operands[pick(places)] = values[-1]
        names, arrays = zip(*operands, strict=True)
        values.append((graph.apply(case, names), case.expected(arrays)))
    graph.results.append(values[-1][0])
    return values[-1][1]


def check(steps, got, expected):
    wrong = np.flatnonzero(~oracle.identical(got, expected))
    assert not len(wrong), (
        f"{', '.join(map(str, steps))} gave {got[wrong[0]]} at {wrong[0]}, not {expected[wrong[0]]}"
    )


graph = graphs.Graph()
chains = [*conversions(), *(list(random_steps()) for _ in range(count))]
expected = [add_chain(graph, steps) for steps in chains]
graphs.check_all((check, *row) for row in zip(chains, graph.run(), expected, strict=True))
