"""What `image.resize` computes, in NumPy and Python's unbounded integers."""

from typing import NamedTuple

import ml_dtypes
import numpy as np


class Axis(NamedTuple):
    """The parameters of the height or the width."""

    n: int
    d: int
    offset: int
    border: int

    @classmethod
    def between(cls, source, target, n, d, offset):
        """With the border that makes `target` outputs of `source` inputs."""
        return cls(n, d, offset, (target - 1) * d - (source - 1) * n + offset)

    def taps(self, extent):
        """For each output: the input before it, the one after it, and the remainder."""
        last, inexact = divmod((extent - 1) * self.n - self.offset + self.border, self.d)
        assert last >= 0 and not inexact, f"{self} does not fit extent {extent}"
        taps = []
        for index in range(last + 1):
            whole, remainder = divmod(index * self.d + self.offset, self.n)
            taps.append([*(min(max(i, 0), extent - 1) for i in (whole, whole + 1)), remainder])
        return np.array(taps, np.int64).T


def operands(y, x):
    """The op's three shapes, by name."""
    return {
        "scale": [y.n, y.d, x.n, x.d],
        "offset": [y.offset, x.offset],
        "border": [y.border, x.border],
    }


def is_float(dtype):
    return np.dtype(dtype).kind not in "biu"


def nearest(image, y, x):
    for dimension, axis in ((1, y), (2, x)):
        low, high, remainder = axis.taps(image.shape[dimension])
        picks = np.where(remainder >= axis.n - remainder, high, low)
        image = image.take(picks, dimension)
    return image


def bilinear(image, y, x):
    """Exact int64 sums for integers; for floats, values in extended precision."""
    wide = np.longdouble if is_float(image.dtype) else np.int64
    total = image.astype(np.float64).astype(wide)
    for dimension, axis in ((1, y), (2, x)):
        low, high, remainder = axis.taps(image.shape[dimension])
        weights = [w.astype(wide) for w in (axis.n - remainder, remainder)]
        if wide is np.longdouble:
            weights = [weight / wide(axis.n) for weight in weights]
        before, after = (weight.reshape(-1, *[1] * (3 - dimension)) for weight in weights)
        total = total.take(low, dimension) * before + total.take(high, dimension) * after
    return total


def bounds(mode, image, y, x):
    """The least and the greatest correct result, and where the definition binds it at all."""
    if mode == "nearest" or not is_float(image.dtype):
        exact = (nearest if mode == "nearest" else bilinear)(image, y, x)
        return exact, exact, np.ones(exact.shape, bool)

    largest = np.abs(image.astype(np.float64))
    for dimension, axis in ((1, y), (2, x)):
        low, high, _ = axis.taps(image.shape[dimension])
        largest = np.maximum(largest.take(low, dimension), largest.take(high, dimension))
    info = ml_dtypes.finfo(image.dtype)
    _, exponent = np.frexp(np.maximum(largest, float(info.smallest_normal)))
    four_ulp = np.ldexp(4.0, exponent - 1 - info.nmant)
    exact = bilinear(image, y, x)

    def inward(limit, direction):
        rounded = np.clip(limit, float(info.min), float(info.max)).astype(np.float64)
        rounded = rounded.astype(image.dtype)
        is_outside = (rounded.astype(np.float64) - limit) * direction < 0
        step = np.nextafter(rounded, np.array(direction * np.inf, image.dtype))
        return np.where(is_outside, step, rounded)

    return inward(exact - four_ulp, 1), inward(exact + four_ulp, -1), np.isfinite(largest)
