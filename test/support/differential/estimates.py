"""Values with a bound on how far a correct program's may lie from them.

Sums may be taken in any order, so one tolerance would be too loose for most graphs and too tight
for a few. Instead each element carries its own bound, which grows by the rules of rounding.
"""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
import oracle
from harness import DTYPES, ELEMENTS


class UnsuitableError(Exception):
    """An op does not take these operands, or its result would be too uncertain to judge."""


def require(condition):
    if not condition:
        raise UnsuitableError


@dataclass(frozen=True, eq=False)
class Estimate:
    """A tensor as stored. Each element of a correct result is within `slack` of `value`."""

    value: np.ndarray
    slack: np.ndarray

    @classmethod
    def exactly(cls, value):
        return cls(np.asarray(value), np.zeros(np.shape(value)))

    @property
    def element(self):
        return ELEMENTS[self.value.dtype]

    @property
    def shape(self):
        return self.value.shape

    @property
    def rank(self):
        return self.value.ndim

    @property
    def is_float(self):
        return self.element in oracle.FLOATS

    @property
    def is_exact(self):
        return not self.slack.any()

    @property
    def is_finite(self):
        return np.isfinite(self.value).all()

    @property
    def wide(self):
        """The values, in a type that holds them and in which rounding does not matter."""
        if not self.is_float:
            return self.value.astype(np.uint64 if self.element[0] == "u" else np.int64)
        return self.value.astype(oracle.WIDE if self.element == "f64" else np.float64)

    def real(self):
        """For computing in f32 or f64, as ops of several steps do."""
        info = np.finfo(np.float64 if self.element == "f64" else np.float32)
        return Real(self.wide, self.slack, info)

    def misses(self, got):
        """Where `got` is wrong."""
        if not self.is_float:
            return got != self.value
        got, wanted = Estimate.exactly(got).wide, self.wide
        is_same = (got == wanted) | np.isnan(got) & np.isnan(wanted)
        with np.errstate(invalid="ignore"):
            return ~(is_same | (np.abs(got - wanted) <= self.slack))


@dataclass(frozen=True, eq=False)
class Real:
    """An exact value, and the error of computing it in the float type that `info` describes."""

    value: np.ndarray
    slack: np.ndarray
    info: np.finfo

    def _rounded(self, value, slack, ulps=1):
        unit = np.abs(value) * float(self.info.eps) + float(self.info.smallest_subnormal)
        return Real(value, slack + ulps * unit, self.info)

    def _lift(self, other):
        return (
            other if isinstance(other, Real) else self._rounded(other + self.value.dtype.type(), 0)
        )

    def __add__(self, other):
        other = self._lift(other)
        return self._rounded(self.value + other.value, self.slack + other.slack)

    def __sub__(self, other):
        return self + self._lift(other).moved(np.negative, np.positive)

    def __mul__(self, other):
        return multilinear(np.multiply, [self, self._lift(other)], 1)

    def __truediv__(self, other):
        return self * self._lift(other).map(np.reciprocal)

    def moved(self, move, move_slack=None):
        """After a function that only rearranges elements."""
        slack = np.broadcast_to(self.slack, np.shape(self.value))
        return Real(move(self.value), (move_slack or move)(slack), self.info)

    def map(self, monotonic):
        value = monotonic(self.value)
        ends = [np.abs(monotonic(self.value + side * self.slack) - value) for side in (-1, 1)]
        return self._rounded(value, np.maximum(*ends), ulps=2)

    def sum(self, axes):
        count = np.prod([self.value.shape[axis] for axis in axes])
        return multilinear(lambda x: x.sum(tuple(axes), keepdims=True), [self], count)

    def mean(self, axes):
        return self.sum(axes) / np.prod([self.value.shape[axis] for axis in axes])

    def stored(self, element):
        """After the last rounding."""
        value = np.asarray(oracle.rounded(np.asarray(self.value, oracle.WIDE), element))
        info = ml_dtypes.finfo(DTYPES[element])
        unit = np.abs(self.value) * float(info.eps) + float(info.smallest_subnormal)
        slack = np.where(np.isfinite(self.value), self.slack + unit, 0)
        return Estimate(value, slack.astype(np.float64))


def multilinear(function, operands, steps):
    """A sum of products of the operands' elements, each rounded at most `steps` times."""
    info = operands[0].info
    size = function(*(np.abs(x.value) for x in operands))
    most = size
    if any(np.any(x.slack) for x in operands):
        most = function(*(np.abs(x.value) + x.slack for x in operands))
    rounding = (steps + 1) * (most * float(info.eps) / 2 + float(info.smallest_subnormal))
    return Real(function(*(x.value for x in operands)), np.abs(most - size) + rounding, info)
