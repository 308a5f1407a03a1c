"""Derives every constant of the built-in rules, and prints them as Rust.

    python3 scalar/tools/coefficients.py > scalar/src/builtin/coefficients.rs

Needs mpmath.
"""

import decimal
import math
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import mpmath as mp
from minimax import Sample, fit, weighted_error

Real = Any  # mpmath has no type annotations.

DIGITS = 100
SAMPLES = 600
LIMB_BITS = 24
LIMBS = 51

mp.mp.dps = decimal.getcontext().prec = DIGITS


def nearest_f32(value: Real) -> float:
    return float(struct.unpack("f", struct.pack("f", float(value)))[0])


FORMATS: dict[str, Callable[[Real], float]] = {"f32": nearest_f32, "f64": float}


class Polynomial(NamedTuple):
    """A polynomial P for a formula `exact(x) = head(x) + factor(x) * P(variable(x))`.

    What is minimized is the formula's error, divided by `unit(x)` or else by `exact(x)`.
    """

    name: str
    formula: str
    terms: tuple[int, int]
    interval: tuple[Real, Real]
    exact: Callable[[Real], Real]
    head: Callable[[Real], Real]
    factor: Callable[[Real], Real]
    variable: Callable[[Real], Real] = lambda x: x * x
    unit: Callable[[Real], Real] | None = None
    f64_end: Real = None

    def samples(self, format_name: str) -> list[Sample]:
        """Chebyshev nodes, which crowd where the error swings fastest."""
        start, end = self.interval
        if format_name == "f64" and self.f64_end:
            end = self.f64_end
        angles = (mp.pi * (i + 0.5) / (2 * SAMPLES) for i in range(SAMPLES))
        return [self.sample(start + (end - start) * mp.sin(a) ** 2) for a in angles]

    def sample(self, x: Real) -> Sample:
        exact, factor = self.exact(x), self.factor(x)
        weight = abs(factor / (self.unit(x) if self.unit else exact))
        values = self.variable(x), (exact - self.head(x)) / factor, weight
        return Sample(*(Decimal(str(value)) for value in values))


def odd(name: str, terms: tuple[int, int], end: Real, exact: Callable[[Real], Real]) -> Polynomial:
    formula = f"{name.lower()}(x) = x + x^3 P(x^2)"
    return Polynomial(name, formula, terms, (0, end), exact, lambda x: x, lambda x: x**3)


def even(
    name: str,
    left: str,
    terms: tuple[int, int],
    end: Real,
    exact: Callable[[Real], Real],
) -> Polynomial:
    formula = f"{left} = 1 + x^2 P(x^2)"
    return Polynomial(name, formula, terms, (0, end), exact, lambda _: 1, lambda x: x**2)


# The intervals reach a little past the nominal ones, since reductions round.
HALF_LN_2 = 0.3467

POLYNOMIALS = [
    Polynomial(
        "EXP",
        "exp(x) = 1 + x P(x)",
        terms=(6, 11),
        interval=(-0.366, 0.366),
        exact=mp.exp,
        head=lambda _: 1,
        factor=lambda x: x,
        variable=lambda x: x,
    ),
    Polynomial(
        "EXP2",
        "2^x = 1 + x P(x)",
        terms=(6, 11),
        interval=(-0.5, 0.5),
        exact=lambda x: 2**x,
        head=lambda _: 1,
        factor=lambda x: x,
        variable=lambda x: x,
    ),
    Polynomial(
        "EXPM1",
        "expm1(x) = x + x^2 P(x)",
        terms=(5, 11),
        interval=(-HALF_LN_2, HALF_LN_2),
        exact=mp.expm1,
        head=lambda x: x,
        factor=lambda x: x * x,
        variable=lambda x: x,
    ),
    odd("SINH", (3, 5), HALF_LN_2, mp.sinh),
    even("COSH", "cosh(x)", (3, 5), HALF_LN_2, mp.cosh),
    even("X_COTH", "x coth(x)", (2, 6), 0.2566, lambda x: x * mp.coth(x)),
    Polynomial(
        "LOG",
        "2 atanh(x) = 2x + x^3 P(x^2)",
        terms=(3, 8),
        interval=(0, 0.2001),
        exact=lambda x: 2 * mp.atanh(x),
        head=lambda x: 2 * x,
        factor=lambda x: x**3,
    ),
    Polynomial(
        "PRECISE_LOG",
        "2 atanh(x/2) = x + x^3/12 + x^5 P(x^2)",
        terms=(3, 8),
        interval=(0, 0.3432),
        exact=lambda x: 2 * mp.atanh(x / 2),
        head=lambda x: x + x**3 / 12,
        factor=lambda x: x**5,
    ),
    odd("SIN", (4, 8), 1.58, mp.sin),
    even("X_COT", "x cot(x)", (4, 9), 0.795, lambda x: x * mp.cot(x)),
    odd("ASIN", (5, 13), 0.5, mp.asin),
    odd("ATAN", (8, 20), 1, mp.atan),
    Polynomial(
        "ERF",
        "erf(x) = x + x P(x^2)",
        terms=(6, 12),
        interval=(0, 0.875),
        exact=mp.erf,
        head=lambda x: x,
        factor=lambda x: x,
    ),
    Polynomial(
        "ERFC_ROOT",
        "erfc(x)^(1/4) = P(x - 0.875)",
        terms=(9, 23),
        interval=(0.875, 4),
        f64_end=6,
        exact=lambda x: mp.erfc(x) ** 0.25,
        head=lambda _: 0,
        factor=lambda _: 1,
        variable=lambda x: x - 0.875,
        unit=lambda x: mp.erf(x) / (4 * mp.erfc(x) ** 0.75),
    ),
]

# A name, a description, a value, and how many floats to spread it over.
SPLIT_CONSTANTS = [
    ("LN_2", "ln(2)", mp.log(2), 2),
    ("LOG2_E", "log2(e)", 1 / mp.log(2), 2),
    ("LOG10_E", "log10(e)", 1 / mp.log(10), 2),
    ("LOG10_2", "log10(2)", mp.log10(2), 2),
    ("TWELFTH", "1/12", mp.mpf(1) / 12, 2),
    ("PI", "pi", +mp.pi, 3),
]


def print_table(name: str, doc: str, columns: dict[str, list[float]]) -> None:
    print(f"\n/// {doc}\npub const {name}: Table = Table {{")
    for format_name, values in columns.items():
        print(f"    {format_name}: &[")
        for start in range(0, len(values), 3):
            print(" " * 7, *(f"{value!r}," for value in values[start : start + 3]))
        print("    ],")
    print("};")


def print_polynomial(polynomial: Polynomial) -> None:
    columns, errors = {}, []
    for (name, nearest), terms in zip(FORMATS.items(), polynomial.terms, strict=True):
        samples = polynomial.samples(name)
        columns[name] = fit(samples, terms, nearest)
        coefficients = [Decimal(value) for value in columns[name]]
        error = max(abs(weighted_error(coefficients, sample)) for sample in samples)
        errors.append(f"2^{math.log2(error):.1f} in {name}")
    doc = f"`{polynomial.formula}`, within {' and '.join(errors)}."
    print_table(polynomial.name, doc, columns)


def split(value: Real, count: int, nearest: Callable[[Real], float]) -> list[float]:
    parts = []
    for _ in range(count):
        parts.append(nearest(value))
        value -= parts[-1]
    return parts


def print_inverse_tau() -> None:
    with mp.workprec(LIMB_BITS * LIMBS + 64):
        bits = int(mp.ldexp(1 / (2 * mp.pi), LIMB_BITS * (LIMBS - 1)))
    limbs = [(bits >> LIMB_BITS * i) % 2**LIMB_BITS for i in reversed(range(LIMBS))]
    print(f"\n/// `1 / (2 pi)` in base 2^{LIMB_BITS}, starting with its integer part.")
    print(f"pub const INVERSE_TAU_LIMBS: [i64; {LIMBS}] = [")
    for start in range(0, LIMBS, 9):
        print("   ", *(f"{limb:#08x}," for limb in limbs[start : start + 9]))
    print("];")


def main() -> None:
    print("//! Generated by `scalar/tools/coefficients.py`. Do not edit.\n")
    print('#![expect(clippy::approx_constant, reason = "the digits are computed")]\n')
    print("use super::float::Table;")
    for polynomial in POLYNOMIALS:
        print_polynomial(polynomial)
    for name, description, value, count in SPLIT_CONSTANTS:
        columns = {key: split(value, count, to) for key, to in FORMATS.items()}
        print_table(name, f"`{description}`, as a sum.", columns)
    print_inverse_tau()


if __name__ == "__main__":
    main()
