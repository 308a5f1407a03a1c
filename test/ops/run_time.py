# RUN: %python %s
"""Every op on every type gives the oracle's values, and the same bits however it is run.

Each type takes its turn at two of the six other lengths. Name types as arguments to check only
those, at all of them.
"""

import sys

import edges
import graphs
import numpy as np
import oracle

#: Enough for several threads to share even the cheapest kernel, and a multiple of no vector.
LONG = 70_001


def same_bits(how, case, got, expected):
    differing = np.flatnonzero(~oracle.identical(got, expected))
    assert not len(differing), (
        f"{case}, {how}, gave {got[differing[0]]} at {differing[0]}, not {expected[differing[0]]}"
    )


def at_other_lengths(cases, baseline, turn):
    generator = np.random.default_rng(0)
    ways = [(False, 1), (False, 17), (False, LONG), (True, LONG), (True, 1), (True, 17)]
    for dynamic, length in ways if sys.argv[1:] else ways[turn % 3 :: 3]:
        positions = generator.integers(edges.LENGTH, size=length)
        results = graphs.alone(cases, positions, dynamic).run("--threads", "3")
        how = f"at {'dynamic' if dynamic else 'static'} length {length}"
        for case, got, expected in zip(cases, results, baseline, strict=True):
            yield same_bits, how, case, got, expected[positions]


def fused(cases, baseline):
    """Each op between a product with ones and a difference, which the compiler cannot see through.

    The first half subtracts zeros, and so shows the value. The second subtracts the value itself,
    which leaves a residue if the op's last rounding was contracted or dropped.
    """
    graph, expected = graphs.Graph(), []
    for case, alone in zip(cases, baseline, strict=True):
        before = oracle.case("logical_and" if case.element == "i1" else "multiply", case.element)
        after = oracle.case("logical_xor" if case.result == "i1" else "subtract", case.result)
        *operands, last = [np.tile(x, 2) for x in edges.operands(case)]
        last = graph.apply(before, [graph.input(last), graph.input(np.ones_like(last))])
        value = graph.apply(case, [*map(graph.input, operands), last])
        subtrahend = np.concatenate([np.zeros_like(alone), alone])
        graph.results.append(graph.apply(after, [value, graph.input(subtrahend)]))
        expected.append(after.expected([np.tile(alone, 2), subtrahend]))
    assert graph.kernel_count() <= len(cases), "the ops were not fused"
    for case, got, wanted in zip(cases, graph.run(), expected, strict=True):
        yield same_bits, "fused", case, got, wanted


def checks(element):
    cases = oracle.cases([element])
    baseline = graphs.alone(cases).run("--threads", "1")
    yield graphs.check_alone, cases, baseline
    yield from at_other_lengths(cases, baseline, oracle.TYPES.index(element))
    yield from fused(cases, baseline)


graphs.check_all(check for element in sys.argv[1:] or oracle.TYPES for check in checks(element))
