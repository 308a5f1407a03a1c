"""Weighted minimax polynomials whose coefficients are floating-point numbers.

The arithmetic is `Decimal`, which is many times faster than mpmath's.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

MAX_EXCHANGES = 40
TOLERANCE = Decimal("0.001")


class Sample(NamedTuple):
    """A point of the function to approximate, and the cost of a unit error there."""

    x: Decimal
    y: Decimal
    weight: Decimal


def weighted_error(coefficients: list[Decimal], sample: Sample) -> Decimal:
    value = Decimal(0)
    for coefficient in reversed(coefficients):
        value = value * sample.x + coefficient
    return (sample.y - value) * sample.weight


def solve(rows: list[list[Decimal]]) -> list[Decimal]:
    """Gauss-Jordan elimination of an augmented matrix."""
    for column in range(len(rows)):
        best = max(range(column, len(rows)), key=lambda row: abs(rows[row][column]))
        rows[column], rows[best] = rows[best], rows[column]
        pivot = [entry / rows[column][column] for entry in rows[column]]
        rows = [[a - row[column] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[column] = pivot
    return [row[-1] for row in rows]


def alternating_peaks(errors: list[Decimal], level: Decimal, count: int) -> list[int]:
    """The indices of `count` errors of alternating sign, none below `level`."""
    peaks: list[int] = []
    for index, error in enumerate(errors):
        if abs(error) < level * (1 - TOLERANCE**4):
            continue
        if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(samples: list[Sample], terms: int) -> list[Decimal]:
    """The best real coefficients on the samples, lowest power first."""
    reference = [(i + 1) * (len(samples) - 1) // (terms + 1) for i in range(terms + 1)]
    for _ in range(MAX_EXCHANGES):
        rows = [
            [x**power for power in range(terms)] + [(-1) ** i / weight, y]
            for i, (x, y, weight) in enumerate(samples[j] for j in reference)
        ]
        *coefficients, level = solve(rows)
        errors = [weighted_error(coefficients, sample) for sample in samples]
        if max(map(abs, errors)) <= abs(level) * (1 + TOLERANCE):
            return coefficients
        reference = alternating_peaks(errors, abs(level), terms + 1)
    raise ArithmeticError("the exchange does not settle")


def fit(samples: list[Sample], terms: int, nearest: Callable[[Decimal], float]) -> list[float]:
    """Rounds one coefficient at a time, so that the rest make up for its error."""
    coefficients = []
    for remaining in range(terms, 0, -1):
        lowest = nearest(remez(samples, remaining)[0])
        coefficients.append(lowest)
        samples = [
            Sample(x, (y - Decimal(lowest)) / x, weight * abs(x)) for x, y, weight in samples
        ]
    return coefficients
