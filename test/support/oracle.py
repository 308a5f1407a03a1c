"""What each elementwise op takes and gives, in NumPy, mpmath and Python's own numbers.

Nothing here comes from the compiler. Functions are computed in `long double`, which has at least
eleven bits more than f64.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import ml_dtypes
import mpmath
import numpy as np
from harness import DTYPES

WIDE = np.longdouble
assert np.finfo(WIDE).nmant >= 63, "long double is too narrow to judge f64"
mpmath.mp.prec = 80

BOOL = ("i1",)
INTEGERS = ("i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64")
FLOATS = ("f16", "bf16", "f32", "f64")
TYPES = BOOL + INTEGERS + FLOATS


def width(element):
    return 1 if element == "i1" else 8 * np.dtype(DTYPES[element]).itemsize


def widen(array):
    """The same values as `long double`."""
    with np.errstate(invalid="ignore"):
        return (array.astype(np.float32) if array.dtype == DTYPES["bf16"] else array).astype(WIDE)


def ulp(values, element):
    """The spacing of `element` around each of the `long double` values."""
    info = ml_dtypes.finfo(DTYPES[element])
    exponent = np.frexp(np.maximum(np.abs(values), WIDE(2) ** info.minexp))[1]
    return np.ldexp(WIDE(1), exponent - 1 - info.nmant)


def rounded(values, element):
    """`long double` values as floats, with one rounding."""
    with np.errstate(all="ignore"):
        unit = ulp(values, element)
        return (np.rint(values / unit) * unit).astype(np.float64).astype(DTYPES[element])


def wrapped(numbers, element):
    """Python's integers, modulo the range of `element`."""
    mask = (1 << width(element)) - 1
    return np.array([int(n) & mask for n in numbers], np.uint64).astype(DTYPES[element])


def identical(a, b):
    """Where two arrays hold the same value. The zeros differ; the NaNs do not."""
    a, b = widen(a), widen(b)
    return (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)


def _truncated(x, y):
    return int(Fraction(x, y)) if y else 0


def _integer_power(bits, x, y):
    if y >= 0:
        return pow(x, y, 1 << bits)
    return x ** (y % 2) if abs(x) == 1 else 0


def _maximum(x, y):
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


def _minimum(x, y):
    return -_maximum(-x, -y)


def _erf(x):
    def one(value):
        if not 0 < abs(value) < 7:
            return WIDE(math.erf(value))
        fraction, exponent = mpmath.frexp(mpmath.erf(value))
        return np.ldexp(WIDE(int(fraction * 2**64)), exponent - 64)

    return np.array([one(float(value)) for value in x], WIDE)


def _fma(a, b, c):
    """The exact value rounded to odd, so that it can be rounded again."""
    result = a * b + c
    for i in np.flatnonzero(np.isfinite(result)):
        exact = Fraction(float(a[i])) * Fraction(float(b[i])) + Fraction(float(c[i]))
        if exact:
            whole, excess = abs(exact.numerator), max(abs(exact.numerator).bit_length() - 64, 0)
            odd = whole >> excess | (whole % (1 << excess) != 0)
            magnitude = np.ldexp(WIDE(odd), excess + 1 - exact.denominator.bit_length())
            result[i] = magnitude if exact > 0 else -magnitude
    return result


def _astype(x, target):
    if target == "i1":
        return widen(x) != 0
    if target in FLOATS:
        return rounded(widen(x), target)
    if x.dtype.kind in "biu":
        return wrapped(x.tolist(), target)
    info = np.iinfo(DTYPES[target])
    inside = np.clip(np.nan_to_num(widen(x)), WIDE(info.min), WIDE(info.max))
    return wrapped(inside, target)


@dataclass(frozen=True)
class Op:
    """An op takes the kinds of type for which it has a function."""

    arity: int
    #: On Python's integers, after the width in bits. The result wraps.
    integer: Callable | None = None
    #: On arrays of `long double`.
    real: Callable | None = None
    #: On arrays of booleans.
    boolean: Callable | None = None
    #: In ULP, for f32 and f64. Zero means exact or correctly rounded.
    bound: int = 0
    #: Whether the result is `i1`.
    is_test: bool = False
    #: Whether `real` is to get f32 or f64 itself, because it rounds on its own.
    is_native: bool = False
    #: For a formula that cancels: gives the least magnitude whose ULP measures the error.
    floor: Callable | None = None

    def takes(self, element):
        kinds = [(INTEGERS, self.integer), (FLOATS, self.real), (BOOL, self.boolean)]
        return any(element in kind and function for kind, function in kinds)


def _any_width(function):
    return lambda _, *operands: function(*operands)


def _arithmetic(arity, integer, real=None):
    return Op(arity, _any_width(integer), real or integer, is_native=True)


def _test(arity, function):
    return Op(arity, _any_width(function), function, function, is_test=True)


def _bitwise(arity, function):
    return Op(arity, _any_width(function), boolean=function)


def _function(real, arity=1, bound=2, floor=None):
    return Op(arity, real=real, bound=bound, floor=floor)


def _gated(gate, bound):
    """`x * gate(x)`, which is not accurate in its own ULP where the gate is nearly shut."""
    return _function(lambda x: x * gate(x), bound=bound, floor=lambda x: np.minimum(np.abs(x), 1))


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _normal_cdf(x):
    return np.vectorize(math.erfc, [float])(x.astype(float) / -math.sqrt(2)).astype(WIDE) / 2


def _hardsigmoid(x):
    return np.clip(x + 3, 0, 6) / 6


def _elu(x, alpha=1):
    return np.where(x < 0, alpha * np.expm1(x), x)


def _prelu(x, slope):
    return np.where(x < 0, x * slope, x)


OPS = {
    "add": _arithmetic(2, operator.add),
    "subtract": _arithmetic(2, operator.sub),
    "multiply": _arithmetic(2, operator.mul),
    "divide": _arithmetic(2, _truncated, np.divide),
    "floor_divide": _arithmetic(2, lambda x, y: x // y if y else 0, np.floor_divide),
    "mod": _arithmetic(2, lambda x, y: x - y * _truncated(x, y) if y else 0, np.fmod),
    "floor_mod": _arithmetic(2, lambda x, y: x % y if y else 0, np.remainder),
    "power": Op(2, _integer_power, np.power, bound=2),
    "atan2": _function(np.arctan2, arity=2),
    "log_add_exp": _function(np.logaddexp, arity=2, bound=4, floor=np.maximum),
    "maximum": _arithmetic(2, max, _maximum),
    "minimum": _arithmetic(2, min, _minimum),
    "equal": _test(2, operator.eq),
    "not_equal": _test(2, operator.ne),
    "greater": _test(2, operator.gt),
    "greater_equal": _test(2, operator.ge),
    "less": _test(2, operator.lt),
    "less_equal": _test(2, operator.le),
    "bitwise_and": _bitwise(2, operator.and_),
    "bitwise_or": _bitwise(2, operator.or_),
    "bitwise_xor": _bitwise(2, operator.xor),
    "left_shift": Op(2, lambda bits, x, y: x << y if 0 <= y < bits else 0),
    "right_shift": Op(2, lambda bits, x, y: x >> (y if 0 <= y < bits else bits)),
    "logical_and": Op(2, boolean=np.logical_and),
    "logical_or": Op(2, boolean=np.logical_or),
    "logical_xor": Op(2, boolean=np.logical_xor),
    "abs": _arithmetic(1, abs),
    "negative": _arithmetic(1, operator.neg),
    "sign": _arithmetic(1, lambda x: (x > 0) - (x < 0), np.sign),
    "relu": _arithmetic(1, lambda x: max(x, 0), lambda x: _maximum(x, np.zeros_like(x))),
    "square": _arithmetic(1, lambda x: x * x),
    "floor": _arithmetic(1, int, np.floor),
    "ceil": _arithmetic(1, int, np.ceil),
    "trunc": _arithmetic(1, int, np.trunc),
    "round": _arithmetic(1, int, np.rint),
    "nearbyint": _arithmetic(1, int, np.rint),
    "sqrt": Op(1, real=np.sqrt, is_native=True),
    "reciprocal": Op(1, real=np.reciprocal, is_native=True),
    "rsqrt": _function(lambda x: 1 / np.sqrt(x)),
    "exp": _function(np.exp),
    "exp2": _function(np.exp2),
    "exp10": _function(lambda x: WIDE(10) ** x),
    "expm1": _function(np.expm1),
    "log": _function(np.log),
    "log2": _function(np.log2),
    "log10": _function(np.log10),
    "log1p": _function(np.log1p),
    "sin": _function(np.sin),
    "cos": _function(np.cos),
    "tan": _function(np.tan),
    "asin": _function(np.arcsin),
    "acos": _function(np.arccos),
    "atan": _function(np.arctan),
    "sinh": _function(np.sinh),
    "cosh": _function(np.cosh),
    "tanh": _function(np.tanh),
    "asinh": _function(np.arcsinh),
    "acosh": _function(np.arccosh),
    "atanh": _function(np.arctanh),
    "erf": _function(_erf),
    "sigmoid": _function(_sigmoid, bound=3),
    "gelu": _gated(_normal_cdf, 4),
    "gelu_tanh": _gated(
        lambda x: (1 + np.tanh(np.sqrt(2 / WIDE(np.pi)) * (x + 0.044715 * x**3))) / 2, 4
    ),
    "silu": _gated(_sigmoid, 4),
    "mish": _gated(lambda x: np.tanh(np.logaddexp(x, 0)), 4),
    "softplus": _function(lambda x: np.logaddexp(x, 0), bound=3),
    "hardsigmoid": _function(_hardsigmoid),
    "hardswish": _function(lambda x: x * _hardsigmoid(x), bound=3),
    "selu": _function(lambda x: 1.0507009873554805 * _elu(x, WIDE(1.6732632423543772)), bound=4),
    "elu": _function(_elu),
    "leakyrelu": _function(lambda x: _prelu(x, 0.01)),
    "prelu": _arithmetic(2, lambda x, slope: x * slope if x < 0 else x, _prelu),
    "isnan": _test(1, lambda x: x != x),
    "isinf": _test(1, lambda x: abs(x) == math.inf),
    "isfinite": _test(1, lambda x: abs(x) < math.inf),
    "bitwise_not": _bitwise(1, operator.invert),
    "logical_not": Op(1, boolean=np.logical_not),
    "popcount": Op(1, lambda bits, x: (x % (1 << bits)).bit_count()),
    "clz": Op(1, lambda bits, x: bits - (x % (1 << bits)).bit_length()),
    "fma": Op(3, real=_fma),
    "where": Op(3, lambda _, c, a, b: a if c else b, np.where, np.where),
    "clip": _arithmetic(
        3,
        lambda x, low, high: min(max(x, low), high),
        lambda x, low, high: _minimum(_maximum(x, low), high),
    ),
    "astype": Op(1, _astype, _astype, _astype),
}


@dataclass(frozen=True)
class Case:
    """An op on one element type, giving another."""

    op: str
    element: str
    result: str

    def __str__(self):
        return f"{self.op} on {self.element}" + f" to {self.result}" * (self.op == "astype")

    @property
    def operand_elements(self):
        elements = [self.element] * OPS[self.op].arity
        return ["i1", *elements[1:]] if self.op == "where" else elements

    @property
    def bound(self):
        """The largest error allowed, in ULP; zero if only one result is right."""
        bound = OPS[self.op].bound if self.element in FLOATS else 0
        return min(bound, 1) if width(self.element) == 16 else bound

    def _real(self, operands):
        op = OPS[self.op]
        # An f32 result of one operation can be rounded again to 16 bits with no harm.
        native = np.float64 if self.element == "f64" else np.float32
        with np.errstate(all="ignore"):
            return op.real(*(x.astype(native) if op.is_native else widen(x) for x in operands))

    def expected(self, operands):
        """The correctly rounded result, for flat arrays of one length."""
        op = OPS[self.op]
        if self.op == "astype":
            return _astype(*operands, self.result)
        if self.element == "i1":
            return op.boolean(*operands)
        if self.element in INTEGERS:
            bits, rows = width(self.element), zip(*(x.tolist() for x in operands), strict=True)
            return wrapped((op.integer(bits, *row) for row in rows), self.result)
        exact = self._real(operands)
        return exact if op.is_test else rounded(widen(exact), self.result)

    def scale(self, exact, operands):
        """The magnitude in whose ULP the error of `exact` is measured."""
        floor = OPS[self.op].floor
        return np.maximum(np.abs(exact), np.abs(floor(*operands)) if floor else 0)

    def errors(self, operands, got):
        """Each element's error in ULP: infinite for a wrong sign, special or exact value."""
        if not self.bound:
            return np.where(identical(got, self.expected(operands)), 0.0, np.inf)
        exact, got = self._real(operands), widen(got)
        nearest = widen(rounded(exact, self.result))
        is_ordinary = (exact != 0) & (np.signbit(got) == np.signbit(exact))
        is_ordinary |= OPS[self.op].floor is not None
        with np.errstate(all="ignore"):
            scale = self.scale(exact, list(map(widen, operands)))
            distance = (np.abs(got - exact) / ulp(scale, self.result)).astype(np.float64)
        is_ordinary &= np.isfinite(got) & np.isfinite(nearest)
        is_same = (got == nearest) & (np.signbit(got) == np.signbit(nearest))
        is_same |= np.isnan(got) & np.isnan(nearest)
        return np.where(is_ordinary, distance, np.where(is_same, 0.0, np.inf))

    def check(self, operands, got):
        """Raises AssertionError unless `got` is right. Returns the largest error."""
        operands = np.broadcast_arrays(*operands)
        assert got.dtype == DTYPES[self.result], f"{self} gave {got.dtype}"
        assert got.shape == operands[0].shape, f"{self} gave the shape {got.shape}"
        operands, got = [x.ravel() for x in operands], got.ravel()
        errors = self.errors(operands, got)
        if (wrong := np.count_nonzero(errors > self.bound)) > 0:
            at = errors.argmax()
            row = [x[at : at + 1] for x in operands]
            raise AssertionError(
                f"{self} of {[x.item() for x in row]} gave {got[at].item()} at {at}, not "
                f"{self.expected(row).item()}: {errors[at]:.3f} ULP off; {wrong} are wrong"
            )
        return errors.max(initial=0.0)


def case(op, element):
    """`op`, which is not `astype`, on `element`."""
    return Case(op, element, "i1" if OPS[op].is_test else element)


def cases(elements=TYPES):
    """Every op that takes one of `elements`, with `astype` to every type."""
    return [
        found
        for element in elements
        for name, op in OPS.items()
        if op.takes(element)
        for found in (
            [Case(name, element, result) for result in TYPES]
            if name == "astype"
            else [case(name, element)]
        )
    ]
