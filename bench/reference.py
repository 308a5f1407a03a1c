"""The values that every contender is checked against, computed by NumPy in float64."""

from functools import reduce
from math import ceil

import numpy as np

from bench.graph import Array, Graph, Resize, Value, is_float
from bench.layers import LAYERS
from bench.operators import OPERATORS


def evaluate(graph: Graph) -> Array:
    """A network's values are ONNX Runtime's, and come with it."""
    if graph.network:
        return graph.result.data
    with np.errstate(all="ignore"):
        return graph.evaluate([_widen(value.data) for value in graph.inputs], _compute)


def error(result: Array, expected: Array) -> float:
    """The largest difference: absolute for integers, and over `1 + |expected|` for floats."""
    difference = np.abs(result.astype(np.float64) - expected)
    if expected.dtype.kind == "f":
        difference /= 1 + np.abs(expected)
    return float(np.nan_to_num(difference.max(), nan=np.inf))


def error_of_range(result: Array, expected: Array) -> float:
    """The largest difference, as a share of the range of the expected values."""
    return float(np.nan_to_num(np.abs(result - expected).max() / np.ptp(expected), nan=np.inf))


def ulp_error(result: Array, graph: Graph) -> float:
    """The largest error of an f32 result, infinite if a NaN or an infinity is misplaced."""
    exact = evaluate(graph)
    magnitude = np.abs(exact)
    if graph.result.op == "log_add_exp":
        # Its result can cancel to nothing, so its bound also scales with the greater operand.
        greater = np.maximum(*(value.data for value in graph.inputs))
        magnitude = np.maximum(magnitude, np.abs(greater))
    with np.errstate(all="ignore"):
        f32 = np.finfo(np.float32)
        exponent = np.frexp(np.clip(magnitude, f32.smallest_normal, f32.max))[1]
        errors = np.abs(result - exact) / np.ldexp(1.0, exponent - 24)
        same = (result == exact.astype(np.float32)) | (np.isnan(result) & np.isnan(exact))
    errors[same & ~np.isfinite(errors)] = 0
    return float(np.where(np.isnan(errors), np.inf, errors).max())


def _widen(array: Array) -> Array:
    return array.astype(np.float64) if is_float(array.dtype) else array


def _compute(value: Value, operands: list[Array]) -> Array:
    if value.op == "constant":
        return _widen(value.data)
    if value.op == "astype":
        return operands[0].astype(np.float64 if is_float(value.dtype) else value.dtype)
    if value.resize:
        resized = _resize(operands[0], value.resize)
        return resized if value.dtype.kind == "f" else np.rint(resized).astype(value.dtype)
    if value.op in LAYERS:
        return np.asarray(LAYERS[value.op].numpy(*operands, **value.attributes))
    if value.op == "floor_divide":
        # It is defined as what NumPy computes in the operands' own type.
        operands = [operand.astype(value.dtype) for operand in operands]
    return _widen(OPERATORS[value.op].numpy(*operands))


def _resize(image: Array, resize: Resize) -> Array:
    for axis, new in zip(resize.axes, resize.size, strict=True):
        old = image.shape[axis]
        if resize.mode == "nearest":
            image = image.take(np.arange(new) * old // new, axis)
            continue
        indices, weights = _taps(old, new, resize)
        weights = weights.reshape(*weights.shape, *[1] * (3 - axis))
        terms = zip(indices, weights, strict=True)
        image = reduce(np.add, (image.take(at, axis, mode="clip") * w for at, w in terms))
    return image


def _taps(old: int, new: int, resize: Resize) -> tuple[Array, Array]:
    """For each tap and each output along an axis, the input's index and its weight."""
    width, a = max(old / new, 1) if resize.antialias else 1, resize.slope
    reach = ceil(width * (2 if resize.mode == "cubic" else 1))
    position = (np.arange(new) + 0.5) * old / new - 0.5
    indices = np.floor(position).astype(int) + np.arange(1 - reach, reach + 1)[:, None]
    t = np.abs(indices - position) / width
    if resize.mode == "cubic":
        near, far = np.polyval([a + 2, -a - 3, 0, 1], t), a * np.polyval([1, -5, 8, -4], t)
        weights = np.select([t <= 1, t < 2], [near, far])
    else:
        weights = np.maximum(1 - t, 0)
    if resize.antialias:
        weights *= (indices >= 0) & (indices < old)
    return indices, weights / weights.sum(0)
