# RUN: %python %s --samples 4000
"""Measures each inexact function's largest error in compiled code, and prints a table.

A unary function of f16 or bf16 gets every input. The rest get seeded samples.
"""

import argparse

import edges
import graphs
import ml_dtypes
import numpy as np
import oracle
from harness import DTYPES, ELEMENTS

BATCH = 1 << 18
#: mpmath is far slower than the other oracles.
LARGEST_SAMPLE = {"erf": 1 << 14}
#: Among the worst of millions for two formulas of `log_add_exp`, which a small sample would miss.
HARD_PAIRS = [(-0.060491506, -2.1091845), (-0.1241607, -1.4251766)]


def hard_operand(op, x, generator):
    """A second operand that makes the op's errors largest."""
    element, wide = ELEMENTS[x.dtype], oracle.widen(x)
    largest_log = 1.05 * np.log(float(ml_dtypes.finfo(x.dtype).max))
    with np.errstate(all="ignore"):
        if op == "power":  # The result may be anywhere in the range.
            y = generator.uniform(-largest_log, largest_log, len(x)) / np.log(np.abs(wide))
        elif op == "atan2":
            y = wide * generator.uniform(-4, 4, len(x))
        else:  # The greater operand cancels much of the result, or the other is near it.
            near = wide + generator.uniform(-20, 20, len(x))
            cancelling = wide + np.log(np.expm1(-wide * generator.uniform(1, 3, len(x))))
            y = np.where((wide > -1) & (wide < 0), cancelling, near)
    return oracle.rounded(y, element)


def operands(case, xs, generator):
    if len(case.operand_elements) == 1:
        if oracle.width(case.element) == 16:
            return [np.arange(1 << 16, dtype=np.uint16).view(DTYPES[case.element])]
        return [xs[: LARGEST_SAMPLE.get(case.op)]]
    hard = hard_operand(case.op, xs, generator)
    ys = np.where(generator.random(len(xs)) < 0.5, hard, generator.permutation(xs))
    known = np.array(HARD_PAIRS, xs.dtype).T
    return [np.append(xs, known[0]), np.append(ys, known[1])]


def measure(element, samples, largest):
    generator = np.random.default_rng(0)
    cases = [case for case in oracle.cases([element]) if case.bound]
    for start in range(0, samples, BATCH):
        xs, graph = edges.random(element, min(BATCH, samples - start), generator), graphs.Graph()
        inputs = [operands(case, xs, generator) for case in cases]
        for case, arrays in zip(cases, inputs, strict=True):
            graph.results.append(graph.apply(case, [graph.input(x) for x in arrays]))
        for case, arrays, got in zip(cases, inputs, graph.run(), strict=True):
            yield record, largest, case, arrays, got
        if oracle.width(element) == 16:
            cases = [case for case in cases if len(case.operand_elements) > 1]


def record(largest, case, arrays, got):
    row = largest.setdefault(case.op, dict.fromkeys(oracle.FLOATS, 0.0))
    row[case.element] = max(row[case.element], case.check(arrays, got))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--samples", type=int, required=True, help="for each function and type")
samples, largest = parser.parse_args().samples, {}
graphs.check_all(check for element in oracle.FLOATS for check in measure(element, samples, largest))
print("| Function |", " | ".join(oracle.FLOATS), "|\n|---|" + "---:|" * len(oracle.FLOATS))
for op, row in largest.items():
    print(f"| `{op}` |", " | ".join(f"{error:.2f}" for error in row.values()), "|")
