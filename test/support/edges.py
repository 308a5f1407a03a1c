"""Seeded inputs for elementwise ops, crowded where implementations go wrong."""

import itertools
import math
from functools import cache

import ml_dtypes
import numpy as np
from harness import DTYPES
from oracle import FLOATS, OPS, WIDE, rounded, width, wrapped

LENGTH = 1000


def _signed(magnitudes):
    return [value for magnitude in magnitudes for value in (magnitude, -magnitude)]


def _floats(values, element):
    return rounded(np.array(values, WIDE), element)


def _with_neighbours(array):
    bits = array.view(f"u{array.itemsize}")
    return np.concatenate([bits, bits + 1, bits - 1]).view(array.dtype)


@cache
def special(element):
    """At most 31 values, the most important first, so that all pairs fit in `LENGTH`."""
    if element == "i1":
        return np.array([False, True])
    if element in FLOATS:
        info = ml_dtypes.finfo(DTYPES[element])
        least, normal, most = map(float, [info.smallest_subnormal, info.tiny, info.max])
        magnitudes = [0, math.inf, 1, most, least, 0.5, 2, 3, 0.1, 2.5, 7, 89, normal]
        magnitudes += [1 + float(info.eps), min(1e10, most / 3)]
        return _floats([math.nan, *_signed(magnitudes)], element)
    bits = width(element)
    top = 1 << bits - 1
    values = [0, 1, -1, top, top - 1, 2, -2, 3, 7, -7, top + 1, bits - 1, bits, bits + 1, -bits]
    return wrapped(
        [*values, -3, 4, 5, 10, 31, 32, 100, top >> 1, top // 3, 1 << bits // 2], element
    )


def _ties():
    """Numbers at, and barely off, halfway between two floats of each narrower type."""
    for places, scale in itertools.product([8, 11, 24, 53], [0, 14, 30, 62]):
        for odd, nudge in itertools.product([1, 3], [0, 2.0**-23, 2.0**-30, 2.0**-52, 2.0**-62]):
            tie = WIDE(1) + odd * 2.0**-places
            yield from [np.ldexp(tie + nudge, scale), -np.ldexp(tie - nudge, scale)]


@cache
def borders(element):
    """Where ranges, conversions and formulas end."""
    if element == "i1":
        return special(element)
    if element not in FLOATS:
        powers = wrapped(_signed(1 << bit for bit in range(width(element))), element)
        ties = wrapped([*_ties(), 65519, 65520], element)
        return np.unique(np.concatenate([_with_neighbours(powers), ties]))
    info = ml_dtypes.finfo(DTYPES[element])
    centres = [1.5, 3.5, 65520, math.pi / 4, math.pi / 2, math.pi, 1e-4, 1e-20]
    centres += [2.0**n for n in [7, 8, 15, 16, 31, 32, 63, 64, info.nmant, -25, -134, -150]]
    for exponent in [info.maxexp, info.maxexp + 1, -info.minexp, info.nmant + 1 - info.minexp]:
        centres += [exponent, exponent * math.log(2), exponent * math.log10(2)]
    # The f32 and the f64 that come closest to a multiple of pi/2.
    centres += [16367173 * 2.0**72, 6381956970095103 * 2.0**797]
    centres = np.concatenate([special(element), _floats(_signed(centres), element)])
    values = np.concatenate([_with_neighbours(centres), _floats(list(_ties()), element)])
    return np.unique(values.view(f"u{values.itemsize}")).view(values.dtype)


def random(element, count, generator):
    """Values of every magnitude, with more of them in the ranges where functions change most."""
    if element == "i1":
        return generator.random(count) < 0.5
    bits = generator.integers(0, 1 << 64, count, np.uint64)
    if element not in FLOATS:
        shifts = generator.integers(64 - width(element), 64, count)
        return (bits.view(np.int64) >> shifts).astype(DTYPES[element])
    info, uniform = ml_dtypes.finfo(DTYPES[element]), generator.uniform
    magnitudes = [
        2 ** uniform(-4, 3, count),
        2 ** uniform(-30, 30, count),
        uniform(0, 1, count),
        1 + uniform(-1, 1, count) * 2 ** uniform(-info.nmant, 0, count),
        uniform(0, 1.2 * info.maxexp, count),
        np.rint(2 ** uniform(0, info.nmant, count)) * (math.pi / 2),
    ]
    values = np.choose(generator.integers(len(magnitudes), size=count), magnitudes)
    values = _floats(values * generator.choice([-1, 1], count), element)
    any_bits = bits.astype(f"u{values.itemsize}").view(values.dtype)
    return np.where(generator.random(count) < 0.2, any_bits, values)


def _double_rounding_traps(element):
    """Rows for `fma` whose product is a tie, which only a tiny addend breaks."""
    info = ml_dtypes.finfo(DTYPES[element])
    a, tiny = (1 + float(info.eps)) * 2**10, float(info.smallest_subnormal)
    rows = [(a, 1.5, tiny), (a, 1.5, -tiny), (a, -1.5, tiny), (a, a / 2**10, -(2**10))]
    return [_floats(column, element) for column in zip(*rows, strict=True)]


@cache
def _columns(element, arity):
    if arity == 1:
        columns = [borders(element)]
    else:
        values = special(element)[: 31 if arity == 2 else 9]
        columns = [grid.ravel() for grid in np.meshgrid(*[values] * arity)]
    if arity == 3 and element in FLOATS:
        columns = map(np.append, columns, _double_rounding_traps(element))
    generator = np.random.default_rng(arity)
    columns = [np.append(x, random(element, LENGTH - len(x), generator)) for x in columns]
    # Shuffled, so that special values share vectors with ordinary ones.
    order = generator.permutation(LENGTH)
    return [column[order] for column in columns]


def operands(case):
    """`LENGTH` values for each operand. Cases of one type and arity get the very same arrays."""
    if case.op == "where":
        return _columns("i1", 3)[:1] + _columns(case.element, 2)
    return _columns(case.element, OPS[case.op].arity)
