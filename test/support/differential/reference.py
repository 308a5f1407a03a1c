"""What each op computes, written from the op reference in NumPy.

A rule takes estimates for tensors, tuples for shapes, and the attributes by name. It returns an
estimate, or a list of them for an op with several results.
"""

import itertools
import math
from functools import partial

import ml_dtypes
import numpy as np
import oracle
import resize_oracle
from harness import DTYPES

from .estimates import Estimate, Real, multilinear, require

RULES = {}
#: The values at the ends of an interval do not bound these ops' values inside it.
JUMPY = {"equal", "not_equal", "mod", "floor_mod", "floor_divide", "tan", "atan2", "power"}
#: The oracle takes tens of microseconds for each element of these.
SLOW = {"erf", "fma"}


def rule(function):
    RULES[function.__name__] = function
    return function


def elementwise(op, *operands, to=None):
    element = operands[-1].element
    case = oracle.Case(op, element, to) if op == "astype" else oracle.case(op, element)
    shape = np.broadcast_shapes(*(x.shape for x in operands))
    require(op not in SLOW or math.prod(shape) < 300)

    def at(arrays):
        flat = [np.broadcast_to(x, shape).ravel() for x in arrays]
        return Estimate.exactly(np.asarray(case.expected(flat), DTYPES[case.result]).reshape(shape))

    def ends(x):
        if x.is_exact:
            return [x.value]
        moved = [np.where(x.slack > 0, x.wide + side * x.slack, x.wide) for side in (-1, 1)]
        return [end.astype(x.value.dtype) for end in moved]

    centre, slack = at(x.value for x in operands), np.zeros(shape)
    if not all(x.is_exact for x in operands):
        require(op not in JUMPY and to != "i1")
        for corner in map(at, itertools.product(*map(ends, operands))):
            differs = centre.misses(corner.value)
            require(centre.is_float or not differs.any())
            slack = np.maximum(slack, np.where(differs, np.abs(corner.wide - centre.wide), 0))
    if case.bound:
        scale = case.scale(centre.wide, [x.wide for x in operands])
        error = (case.bound + 1) * oracle.ulp(np.asarray(scale + slack, oracle.WIDE), element)
        slack = slack + np.where(np.isfinite(centre.wide), error, 0)
    return Estimate(centre.value, np.asarray(slack, np.float64))


RULES.update({op: partial(elementwise, op) for op in oracle.OPS})


def moved(move, *tensors):
    """The result of a function that only copies elements."""
    parts = [[x.value for x in tensors], [x.slack for x in tensors]]
    return Estimate(*(np.asarray(move(*arrays)) for arrays in parts))


def summed(function, operands, steps):
    """The result of a function that adds and multiplies. Integers wrap."""
    first = operands[0]
    if not first.is_float:
        return Estimate.exactly(
            np.asarray(function(*(x.wide for x in operands))).astype(first.value.dtype)
        )
    require(all(x.is_finite for x in operands) or all(x.is_exact for x in operands))
    return multilinear(function, [x.real() for x in operands], steps).stored(first.element)


def limits(x):
    """The least and the greatest value of its type."""
    if x.is_float:
        return -np.inf, np.inf
    return (
        (0, 1) if x.element == "i1" else (np.iinfo(x.value.dtype).min, np.iinfo(x.value.dtype).max)
    )


def extreme(x, value, slack):
    """A maximum or minimum. NumPy's has either sign of zero, so that is left open."""
    if x.is_float:
        least = float(ml_dtypes.finfo(x.value.dtype).smallest_subnormal)
        slack = np.where(np.isfinite(value), slack + least * (value == 0), 0)
    return Estimate(np.asarray(value).astype(x.value.dtype), np.asarray(slack))


def never_overflows(x):
    """Whether every product of some of the elements is a normal number, or zero."""
    return np.abs(np.log2(np.abs(x.wide[x.wide != 0]))).sum() < 100


# Layout


@rule
def broadcast_to(x, shape):
    return moved(lambda a: np.broadcast_to(a, shape), x)


@rule
def permute_dims(x, axes=None):
    return moved(lambda a: a.transpose(axes), x)


@rule
def reshape(x, shape):
    return moved(lambda a: a.reshape(shape), x)


@rule
def expand_dims(x, axes):
    return moved(lambda a: np.expand_dims(a, tuple(axes)), x)


@rule
def squeeze(x, axes):
    return moved(lambda a: a.squeeze(tuple(axes)), x)


@rule
def concat(*parts, axis=0):
    return moved(lambda *arrays: np.concatenate(arrays, axis), *parts)


@rule
def split(x, sizes, axis=0):
    parts = (np.split(a, np.cumsum(sizes[:-1], dtype=int), axis) for a in (x.value, x.slack))
    return list(map(Estimate, *parts))


@rule
def strided_slice(x, begin, end, strides, axes=None):
    index = [slice(None)] * x.rank
    for axis, *bounds in zip(
        range(len(begin)) if axes is None else axes, begin, end, strides, strict=True
    ):
        index[axis] = slice(*bounds)
    return moved(lambda a: a[tuple(index)], x)


@rule
def flip(x, axes=None):
    return moved(lambda a: np.flip(a, axes), x)


@rule
def pad(x, before, after, value=None, *, mode):
    sides = list(zip(before, after, strict=True))
    crop = tuple(
        slice(max(-a, 0), n - max(-b, 0)) for n, (a, b) in zip(x.shape, sides, strict=True)
    )

    def move(array, fill=0):
        array = array[crop]
        for axis, amounts in enumerate(np.maximum(sides, 0)):
            # Padding the positions keeps the values, and the fill, out of `numpy.pad`'s casts.
            places = np.arange(1, array.shape[axis] + 1)
            require(len(places) or mode == "constant" or not amounts.any())
            border = np.full((*array.shape[:axis], 1, *array.shape[axis + 1 :]), fill, array.dtype)
            array = np.concatenate([border, array], axis).take(np.pad(places, amounts, mode), axis)
        return array

    return moved(move, x, *[value] * (value is not None))


@rule
def tile(x, repeats):
    return moved(lambda a: np.tile(a, repeats), x)


@rule
def arange(shape, axis=0, *, to):
    return elementwise("astype", Estimate.exactly(np.indices(shape)[axis]), to=to)


@rule
def resize(x, scale, offset, border, *, mode):
    axes = [resize_oracle.Axis(*scale[2 * i : 2 * i + 2], offset[i], border[i]) for i in (0, 1)]
    if mode == "nearest":
        return moved(lambda a: resize_oracle.nearest(a, *axes), x)
    require(x.is_finite)
    real = x.real()
    slack = x.slack.max(initial=0) + 4 * oracle.ulp(np.abs(real.value).max(initial=0), x.element)
    return Real(resize_oracle.bilinear(x.value, *axes), slack, real.info).stored(x.element)


# Indexing


def along(indices, axis):
    index = list(np.indices(indices.shape))
    index[axis] = indices.value
    return tuple(index)


def by_tuples(indices, batch_dims=0):
    return (*np.indices(indices.shape[:-1])[:batch_dims], *np.moveaxis(indices.value, -1, 0))


@rule
def take(x, indices, axis=0):
    return moved(lambda a: a[(slice(None),) * (axis % x.rank) + (indices.value,)], x)


@rule
def gather_elements(x, indices, axis=0):
    return moved(lambda a: a[along(indices, axis)], x)


@rule
def gather_nd(x, indices, batch_dims=0):
    return moved(lambda a: a[by_tuples(indices, batch_dims)], x)


def scatter(x, index, updates, reduction):
    """One update at a time, each rounded."""
    require(reduction == "update" or (x.is_exact and updates.is_exact))
    require(updates.value.size < 300)
    names = {"add": "add", "mul": "multiply", "max": "maximum", "min": "minimum"}
    if x.element == "i1":
        names = dict(zip(names, ["logical_or", "logical_and"] * 2, strict=True))
    value, slack = x.value.flatten(), x.slack.flatten()
    places = np.arange(value.size).reshape(x.shape)[index].ravel()
    for place, new, error in zip(
        places, updates.value.reshape(-1, 1), updates.slack.flat, strict=True
    ):
        if reduction != "update":
            new = oracle.case(names[reduction], x.element).expected([value[place, None], new])
        value[place], slack[place] = new[0], error
    return Estimate(value.reshape(x.shape), slack.reshape(x.shape))


@rule
def scatter_elements(x, indices, updates, reduction, axis=0):
    return scatter(x, along(indices, axis), updates, reduction)


@rule
def scatter_nd(x, indices, updates, reduction):
    return scatter(x, by_tuples(indices), updates, reduction)


# Reductions


def reduction(op, x, axes=None, keepdims=False):
    axes = tuple(range(x.rank) if axes is None else axes)
    count, how = math.prod(x.shape[axis] for axis in axes), {"axis": axes, "keepdims": keepdims}
    if op in ("max", "min"):
        value = getattr(np, op)(x.wide, initial=limits(x)[op == "min"], **how)
        return extreme(x, value, x.slack.max(initial=0, **how))
    if op == "variance":
        require(x.is_finite)
        centred = x.real() - x.real().mean(axes)
        result = (centred * centred).mean(axes)
        return result.moved(lambda a: a if keepdims else a.squeeze(axes)).stored(x.element)
    if op == "mean" and not x.is_float:
        sums = [Estimate.exactly(np.asarray(n, x.wide.dtype)) for n in (x.wide.sum(**how), count)]
        return Estimate.exactly(elementwise("divide", *sums).value.astype(x.value.dtype))
    if op == "mean":
        return summed(lambda a: a.sum(**how) / count, [x], count + 2)
    require(op == "sum" or not x.is_float or never_overflows(x))
    return summed(partial(getattr(np, op), **how), [x], count)


def search(op, x, axis=-1, keepdims=False, select_last_index=False):
    require(x.is_exact and x.shape[axis])
    found = getattr(np, op)(
        np.flip(x.wide, axis) if select_last_index else x.wide, axis, keepdims=keepdims
    )
    return Estimate.exactly(x.shape[axis] - 1 - found if select_last_index else found)


def scan(op, x, axis=-1, exclusive=False, reverse=False):
    require(op == "cumsum" or not x.is_float or never_overflows(x))

    def running(array):
        array = np.moveaxis(array, axis, -1)[..., :: -1 if reverse else 1]
        start = np.full((*array.shape[:-1], 1), op == "cumprod", array.dtype)
        totals = getattr(np, op)(np.concatenate([start, array], -1), -1)
        totals = totals[..., :-1] if exclusive else totals[..., 1:]
        return np.moveaxis(totals[..., :: -1 if reverse else 1], -1, axis)

    return summed(running, [x], x.shape[axis])


RULES.update(
    {op: partial(reduction, op) for op in ["sum", "prod", "max", "min", "mean", "variance"]}
)
RULES.update({op: partial(search, op) for op in ["argmax", "argmin"]})
RULES.update({op: partial(scan, op) for op in ["cumsum", "cumprod"]})


@rule
def topk(x, k, axis=-1, smallest=False):
    require(x.is_exact)
    ranks = np.unique(x.wide.ravel(), return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(ranks if smallest else -ranks, axis, kind="stable")
    indices = Estimate.exactly(order.take(np.arange(k[0]), axis))
    return [gather_elements(x, indices, axis), indices]


# Windows


class Windows:
    """The windows of a convolution or a pool on these spatial extents."""

    def __init__(self, extents, kernel, strides=None, padding=None, dilation=None, ceil_mode=False):
        rank = len(kernel)
        require(len(extents) == rank and all(extents))
        self.extents, self.kernel = np.array(extents), kernel
        self.strides, self.dilation = (
            np.array(given or [1] * rank) for given in (strides, dilation)
        )
        self.before, self.after = np.reshape(padding or [0] * 2 * rank, (2, rank))
        self.span = (np.array(kernel) - 1) * self.dilation + 1
        room = self.extents + self.before + self.after - self.span
        self.counts = (-(-room // self.strides) if ceil_mode else room // self.strides) + 1
        if ceil_mode:
            self.counts -= (self.counts - 1) * self.strides >= self.extents + self.before

    def tap(self, offsets, counts):
        """The index, in a padded tensor, of one element of each of `counts` windows."""
        starts = offsets * self.dilation
        return (..., *map(slice, starts, starts + (counts - 1) * self.strides + 1, self.strides))

    def taps(self, array, fill, past=None):
        """By place in the kernel, what each window has there. `past` follows the padding."""
        require((self.counts > 0).all())
        inner = (..., *map(slice, self.before, self.before + self.extents))
        ends = self.before + self.extents + self.after
        padded = np.full(
            (*array.shape[:2], *(ends + self.strides)), fill if past is None else past, array.dtype
        )
        padded[(..., *map(slice, ends))] = fill
        padded[inner] = array
        return {at: padded[self.tap(np.array(at), self.counts)] for at in np.ndindex(*self.kernel)}


def mix_channels(array, matrices):
    """`[batch, groups * channels, ...]` times `[groups, filters, channels]`."""
    (batch, _, *spatial), (groups, filters, channels) = array.shape, matrices.shape
    rows = array.reshape(batch, groups, channels, math.prod(spatial))
    return (matrices @ rows).reshape(batch, groups * filters, *spatial)


def by_group(weight, groups):
    return weight.reshape(groups, len(weight) // groups, *weight.shape[1:])


def conv(x, weight, groups=1, **placement):
    require(x.is_finite and weight.is_finite)
    windows = Windows(x.shape[2:], weight.shape[2:], **placement)

    def convolve(array, kernel):
        taps = windows.taps(array, 0).items()
        return sum(mix_channels(tap, by_group(kernel, groups)[(..., *at)]) for at, tap in taps)

    result = summed(convolve, [x, weight], math.prod(weight.shape[1:]))
    if not x.is_float or weight.shape[2:] != (3, 3):
        return result
    # In Winograd's algorithm a result has the errors of its whole tile.
    sizes = np.abs(x.wide).max(initial=0) * np.abs(weight.wide).sum((1, 2, 3))[:, None, None]
    return Estimate(
        result.value, result.slack + 16 * float(x.real().info.eps) * sizes.astype(float)
    )


def conv_transpose(x, weight, groups=1, output_padding=None, **placement):
    require(x.is_finite and weight.is_finite)
    windows = Windows(x.shape[2:], weight.shape[2:], **placement)
    whole = (windows.extents - 1) * windows.strides + windows.span + (output_padding or 0)
    require((whole >= windows.before + windows.after).all())

    def spread(array, kernel):
        result = np.zeros((len(array), kernel.shape[1] * groups, *whole), array.dtype)
        for at in np.ndindex(*windows.kernel):
            matrices = by_group(kernel, groups)[(..., *at)].swapaxes(1, 2)
            result[windows.tap(np.array(at), windows.extents)] += mix_channels(array, matrices)
        return result[(..., *map(slice, windows.before, whole - windows.after))]

    return summed(spread, [x, weight], len(weight.value) // groups * math.prod(windows.kernel))


def max_pool(x, pool_size, **placement):
    windows = Windows(x.shape[2:], pool_size, **placement)
    value, slack = (
        np.max(list(windows.taps(array, fill).values()), 0)
        for array, fill in [(x.wide, limits(x)[0]), (x.slack, 0)]
    )
    return extreme(x, value, slack)


def avg_pool(x, pool_size, count_include_pad=False, **placement):
    windows = Windows(x.shape[2:], pool_size, **placement)
    counts = sum(windows.taps(np.ones(x.shape), count_include_pad, past=0).values())
    return summed(
        lambda a: sum(windows.taps(a, 0).values()) / counts, [x], math.prod(pool_size) + 2
    )


def adaptive_avg_pool(x, output_size):
    require(all(x.shape[2:]))

    def shrink(array):
        for axis, m in enumerate(output_size, 2):
            n = array.shape[axis]
            windows = (np.arange(i * n // m, -(-(i + 1) * n // m)) for i in range(m))
            array = np.stack([array.take(own, axis).sum(axis) / len(own) for own in windows], axis)
        return array

    return summed(
        shrink, [x], math.prod(n // m + 2 for n, m in zip(x.shape[2:], output_size, strict=True))
    )


for n in (1, 2, 3):
    RULES.update({f"conv{n}d": conv, f"conv{n}d_transpose": conv_transpose})
    RULES.update({f"{pool.__name__}{n}d": pool for pool in (max_pool, avg_pool, adaptive_avg_pool)})


# Layers


@rule
def matmul(lhs, rhs):
    return summed(np.matmul, [lhs, rhs], lhs.shape[-1])


def reals(*tensors):
    require(all(x.is_finite for x in tensors if x))
    return [x and x.real() for x in tensors]


def shifted(scores, axis):
    return scores - scores.value.max(axis, keepdims=True, initial=-np.inf)


@rule
def softmax(x, axis=-1):
    weights = shifted(*reals(x), axis).map(np.exp)
    return (weights / weights.sum([axis])).stored(x.element)


@rule
def log_softmax(x, axis=-1):
    scores = shifted(*reals(x), axis)
    return (scores - scores.map(np.exp).sum([axis]).map(np.log)).stored(x.element)


def normalized(x, axes, epsilon, centred=True):
    x = x - x.mean(axes) if centred else x
    return x / ((x * x).mean(axes) + epsilon).map(np.sqrt)


def row_norm(centred, x, gamma, beta=None, axes=(-1,), epsilon=1e-5):
    real, gamma, beta = reals(x, gamma, beta)
    scaled = normalized(real, axes, epsilon, centred) * gamma
    return (scaled + beta if beta else scaled).stored(x.element)


RULES.update(layer_norm=partial(row_norm, True), rms_norm=partial(row_norm, False))


def per_channel(vectors, x, axis):
    trailing = [1] * (x.rank - 1 - axis % x.rank)
    return [own.moved(lambda a: a.reshape(len(a), *trailing)) for own in reals(*vectors)]


@rule
def batch_norm(x, *parameters, axis=1, epsilon=1e-5):
    gamma, beta, mean, variance = per_channel(parameters, x, axis)
    scale = gamma / (variance + epsilon).map(np.sqrt)
    return (reals(x)[0] * scale + (beta - mean * scale)).stored(x.element)


@rule
def group_norm(x, *parameters, num_groups, epsilon=1e-5):
    gamma, beta = per_channel(parameters, x, 1)
    shape = (x.shape[0], num_groups, math.prod(x.shape[1:]) // max(num_groups, 1))
    groups = normalized(reals(x)[0].moved(lambda a: a.reshape(shape)), [2], epsilon)
    return (groups.moved(lambda a: a.reshape(x.shape)) * gamma + beta).stored(x.element)


@rule
def instance_norm(x, *parameters, epsilon=1e-5):
    return group_norm(x, *parameters, num_groups=x.shape[1], epsilon=epsilon)


@rule
def attention(query, key, value, bias=None, scale=None, causal_mask=None):
    (_, queries, heads, features), keys = query.shape, key.shape[1]
    *operands, bias = reals(query, key, value, bias)
    q, k, v = (x.moved(lambda a: a.repeat(heads // a.shape[2], 2).swapaxes(1, 2)) for x in operands)
    scores = multilinear(lambda a, b: a @ b.swapaxes(2, 3), [q, k], features)
    scores = scores * (max(features, 1) ** oracle.WIDE(-0.5) if scale is None else scale)
    scores = scores + bias if bias else scores
    lead = {None: keys, "top_left": 0, "bottom_right": keys - queries}[causal_mask]
    is_seen = np.tri(queries, keys, lead, bool)
    weights = shifted(scores, 3).map(np.exp).moved(lambda a: np.where(is_seen, a, 0))
    weights = weights / (weights.sum([3]) + ~is_seen.any(1, keepdims=True))
    return (
        multilinear(np.matmul, [weights, v], keys)
        .moved(lambda a: a.swapaxes(1, 2))
        .stored(query.element)
    )
