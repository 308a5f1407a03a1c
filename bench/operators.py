"""The `graph` dialect's elementwise ops, and their counterparts in NumPy and ONNX."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

CORRECTLY_ROUNDED = 0.5


@dataclass(frozen=True)
class Operator:
    numpy: Callable[..., Any]
    """Takes the operands and, optionally, `out`."""
    onnx: str | None
    """None where ONNX has no single op for it."""
    operands: str
    """One letter for the kind of data that each operand is timed on; see `suites.ops`."""
    ulp_bound: float = CORRECTLY_ROUNDED
    """The error that Ferrolect promises to stay within for f32."""
    is_predicate: bool = False
    onnx_attributes: dict[str, Any] = field(default_factory=dict)


def _rsqrt(x: Any, out: Any = None) -> Any:
    return np.reciprocal(np.sqrt(x, out=out), out=out)


def _exp10(x: Any, out: Any = None) -> Any:
    return np.power(10, x, out=out)


def _fma(a: Any, b: Any, c: Any, out: Any = None) -> Any:
    return np.add(np.multiply(a, b, out=out), c, out=out)


def _clz(x: Any, out: Any = None) -> Any:
    return np.subtract(32, np.frexp(x)[1], out=out, casting="unsafe")


def _where(condition: Any, a: Any, b: Any, out: Any = None) -> Any:
    """NumPy's `where` has no `out`, and copying into one would only slow it."""
    return np.where(condition, a, b)


def _gelu(x: Any, out: Any = None) -> Any:
    return np.multiply(x / 2, 1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)), out=out)


def _function(numpy: Callable[..., Any], onnx: str | None, operands: str = "f") -> Operator:
    return Operator(numpy, onnx, operands, ulp_bound=2)


def _predicate(numpy: Callable[..., Any], onnx: str | None, operands: str) -> Operator:
    return Operator(numpy, onnx, operands, is_predicate=True)


GRAPH_OPERATORS = {
    "add": Operator(np.add, "Add", "ff"),
    "subtract": Operator(np.subtract, "Sub", "ff"),
    "multiply": Operator(np.multiply, "Mul", "ff"),
    "divide": Operator(np.divide, "Div", "fp"),
    "floor_divide": Operator(np.floor_divide, None, "fp"),
    "mod": Operator(np.fmod, "Mod", "fp", onnx_attributes={"fmod": 1}),
    "floor_mod": Operator(np.remainder, "Mod", "id"),
    "power": _function(np.power, "Pow", "pf"),
    "atan2": _function(np.arctan2, None, "ff"),
    "log_add_exp": Operator(np.logaddexp, None, "ff", ulp_bound=4),
    "maximum": Operator(np.maximum, "Max", "ff"),
    "minimum": Operator(np.minimum, "Min", "ff"),
    "equal": _predicate(np.equal, "Equal", "ff"),
    "not_equal": _predicate(np.not_equal, None, "ff"),
    "greater": _predicate(np.greater, "Greater", "ff"),
    "greater_equal": _predicate(np.greater_equal, "GreaterOrEqual", "ff"),
    "less": _predicate(np.less, "Less", "ff"),
    "less_equal": _predicate(np.less_equal, "LessOrEqual", "ff"),
    "bitwise_and": Operator(np.bitwise_and, "BitwiseAnd", "ii"),
    "bitwise_or": Operator(np.bitwise_or, "BitwiseOr", "ii"),
    "bitwise_xor": Operator(np.bitwise_xor, "BitwiseXor", "ii"),
    "left_shift": Operator(np.left_shift, "BitShift", "us", onnx_attributes={"direction": "LEFT"}),
    "right_shift": Operator(
        np.right_shift, "BitShift", "us", onnx_attributes={"direction": "RIGHT"}
    ),
    "logical_and": Operator(np.logical_and, "And", "bb"),
    "logical_or": Operator(np.logical_or, "Or", "bb"),
    "logical_xor": Operator(np.logical_xor, "Xor", "bb"),
    "abs": Operator(np.abs, "Abs", "f"),
    "negative": Operator(np.negative, "Neg", "f"),
    "sign": Operator(np.sign, "Sign", "f"),
    "square": Operator(np.square, None, "f"),
    "sqrt": Operator(np.sqrt, "Sqrt", "p"),
    "rsqrt": _function(_rsqrt, None, "p"),
    "reciprocal": Operator(np.reciprocal, "Reciprocal", "p"),
    "exp": _function(np.exp, "Exp"),
    "exp2": _function(np.exp2, None),
    "exp10": _function(_exp10, None),
    "expm1": _function(np.expm1, None),
    "log": _function(np.log, "Log", "p"),
    "log2": _function(np.log2, None, "p"),
    "log10": _function(np.log10, None, "p"),
    "log1p": _function(np.log1p, None, "p"),
    "sin": _function(np.sin, "Sin"),
    "cos": _function(np.cos, "Cos"),
    "tan": _function(np.tan, "Tan"),
    "asin": _function(np.arcsin, "Asin", "w"),
    "acos": _function(np.arccos, "Acos", "w"),
    "atan": _function(np.arctan, "Atan"),
    "sinh": _function(np.sinh, "Sinh"),
    "cosh": _function(np.cosh, "Cosh"),
    "tanh": _function(np.tanh, "Tanh"),
    "asinh": _function(np.arcsinh, "Asinh"),
    "acosh": _function(np.arccosh, "Acosh", "a"),
    "atanh": _function(np.arctanh, "Atanh", "w"),
    "erf": _function(special.erf, "Erf"),
    "sigmoid": Operator(special.expit, "Sigmoid", "f", ulp_bound=3),
    "floor": Operator(np.floor, "Floor", "f"),
    "ceil": Operator(np.ceil, "Ceil", "f"),
    "trunc": Operator(np.trunc, None, "f"),
    "round": Operator(np.rint, "Round", "f"),
    "nearbyint": Operator(np.rint, "Round", "f"),
    "isnan": _predicate(np.isnan, "IsNaN", "f"),
    "isinf": _predicate(np.isinf, "IsInf", "f"),
    "isfinite": _predicate(np.isfinite, None, "f"),
    "bitwise_not": Operator(np.invert, "BitwiseNot", "i"),
    "logical_not": Operator(np.logical_not, "Not", "b"),
    "popcount": Operator(np.bitwise_count, None, "u"),
    "clz": Operator(_clz, None, "u"),
    "fma": Operator(_fma, None, "fff"),
    "where": Operator(_where, "Where", "bff"),
    "clip": Operator(np.clip, "Clip", "flh"),
}

# ONNX's fused Gelu is offered only to peers; Ferrolect gets it spelled out.
OPERATORS = GRAPH_OPERATORS | {
    "gelu": Operator(_gelu, "Gelu", "f", onnx_attributes={"approximate": "tanh"})
}
