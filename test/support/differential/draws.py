"""Valid operands and attributes for each op, at random.

A draw takes the op's name and its first operand, and returns the other operands and the attributes.
"""

import math
import random
from functools import cache

import edges
import numpy as np
import ods
import oracle
from harness import DTYPES
from resize_oracle import Axis

from . import nodes
from .estimates import require

DRAWS = {}
OPEN = [-(1 << 63), (1 << 63) - 1]


def draws(*ops):
    def register(function):
        DRAWS.update(dict.fromkeys(ops, function))
        return function

    return register


def spatial(*patterns):
    return [pattern.format(f"{n}d") for pattern in patterns for n in (1, 2, 3)]


@cache
def elements_of(op):
    """The element types that an op is declared to compute on."""
    if op in oracle.OPS:
        return [element for element in oracle.TYPES if oracle.OPS[op].takes(element)]
    [record] = (
        own for own in ods.instances("Op") if ods.op_name(own) in (f"graph.{op}", f"image.{op}")
    )
    kind = record["results" if op == "arange" else "arguments"]["args"][0][0]["def"]
    kinds = {
        "Graph_FloatTensor": oracle.FLOATS,
        "Graph_NumberTensor": oracle.INTEGERS + oracle.FLOATS,
    }
    return kinds.get(kind, oracle.TYPES)


class Chance(random.Random):
    """A graph that is being drawn, whose new extents are among `extents`."""

    def __init__(self, seed, extents, max_size, constants=(0.4,)):
        super().__init__(seed)
        self.constants = self.choice(constants)
        self.arrays = np.random.default_rng(self.getrandbits(64))
        self.extents, self.max_size, self.nodes = extents, max_size, []

    def chance(self, probability=0.5):
        return self.random() < probability

    def maybe(self, value, probability=0.5):
        return value if self.chance(probability) else None

    def extent(self):
        return self.choice(self.extents)

    def some(self, choices, count):
        return self.choices(choices, k=count)

    def axis(self, rank):
        require(rank > 0)
        return self.randrange(-rank, rank)

    def axes(self, rank, count=None):
        chosen = self.sample(range(rank), self.randint(0, rank) if count is None else count)
        return [axis - rank * self.chance(0.3) for axis in chosen]

    def divisor(self, number):
        return self.choice([n for n in range(1, number + 1) if number % n == 0] or [1])

    def fit(self, shape):
        require(math.prod(max(n, 1) for n in shape) <= self.max_size)
        return tuple(shape)

    def leaf(self, array):
        return nodes.leaf(array, "constant" if self.chance(self.constants) else "input")

    def data(self, shape, element, scale=1.0):
        shape = self.fit(shape)
        own = () if self.chance(0.05) else shape
        if element not in oracle.FLOATS and (element == "i1" or self.chance(0.3)):
            values = edges.random(element, math.prod(own), self.arrays).reshape(own)
        elif element not in oracle.FLOATS or self.chance(0.15):
            values = self.arrays.integers(-4, 5, own) * (scale if element in oracle.FLOATS else 1)
        else:
            values = self.arrays.normal(0, scale, own)
            if self.chance(0.03):
                values = np.where(
                    self.arrays.random(own) < 0.1,
                    self.choice([np.nan, np.inf, -np.inf, -0.0]),
                    values,
                )
        return np.broadcast_to(values, shape).astype(DTYPES[element], order="C")

    def tensor(self, shape, element, scale=1.0):
        """An earlier node of this type, or a new one."""
        earlier = [x for x in self.nodes if (x.shape, x.element) == (tuple(shape), element)]
        return (
            self.choice(earlier)
            if earlier and self.chance()
            else self.leaf(self.data(shape, element, scale))
        )

    def shrunk(self, shape):
        """A shape that broadcasts to this one."""
        if self.chance():
            return shape
        return [n if self.chance(0.6) else 1 for n in shape[self.randint(0, len(shape)) :]]

    def grown(self, shape):
        """One that this broadcasts to."""
        leading = [self.extent()] * (len(shape) < 5 and self.chance(0.3))
        return self.fit(leading + [self.extent() if n == 1 and self.chance() else n for n in shape])

    def indices(self, shape, extents):
        """They index one extent, or along their last dimension several."""
        require(np.all(extents))
        values = self.arrays.integers(
            np.negative(extents) * self.chance(), extents, self.fit(shape)
        )
        return self.leaf(np.asarray(values, self.choice([np.int32, np.int64])))

    def extend(self, op, x):
        """Adds a node that applies `op` to `x`."""
        require(x.element in elements_of(op))
        operands, attributes = DRAWS[op](self, op, x)
        node = self.choice(nodes.apply_all(op, *operands, **attributes))
        self.fit(node.shape)
        self.nodes.append(node)
        return node


@draws(*oracle.OPS)
def elementwise(draw, op, x):
    if op == "astype":
        return [x], {"to": draw.choice(oracle.TYPES)}
    shape = draw.grown(x.shape) if draw.chance(0.2) else x.shape
    elements = oracle.case(op, x.element).operand_elements
    operands = [draw.tensor(draw.shrunk(shape), element) for element in elements]
    operands[draw.randrange(op == "where", len(operands))] = x
    return operands, {}


@draws("broadcast_to")
def broadcast_to(draw, _, x):
    return [x, draw.grown(x.shape)], {}


@draws("permute_dims")
def permute_dims(draw, _, x):
    return [x], {"axes": draw.maybe(draw.axes(x.rank, x.rank), 0.9)}


@draws("reshape")
def reshape(draw, _, x):
    shape = list(x.shape)
    for _ in range(draw.randint(1, 3)):
        start = draw.randint(0, len(shape))
        end = draw.randint(start, len(shape))
        size = math.prod(shape[start:end])
        first = draw.divisor(size) if size else draw.extent()
        shape[start:end] = [size] if draw.chance() else [first, size // first if first else 3]
    shape = [n for n in shape if n != 1 or draw.chance(0.7)]
    require(len(shape) < 7)
    if shape and all(shape) and draw.chance():
        shape[draw.axis(len(shape))] = -1
    return [x, tuple(shape)], {}


@draws("expand_dims")
def expand_dims(draw, _, x):
    require(x.rank < 5)
    count = draw.randint(0, 2)
    return [x], {"axes": draw.axes(x.rank + count, count)}


@draws("squeeze")
def squeeze(draw, _, x):
    require(1 in x.shape)
    return [x], {"axes": [axis for axis in draw.axes(x.rank) if x.shape[axis] == 1]}


def with_extent(shape, axis, extent):
    shape = list(shape)
    shape[axis] = extent
    return shape


@draws("concat")
def concat(draw, _, x):
    axis = 1 if x.rank == 4 and draw.chance() else draw.axis(x.rank)
    extents = draw.some([x.shape[axis], draw.extent(), draw.extent()], draw.choice([0, 1, 1, 2, 3]))
    parts = [x, *(draw.tensor(with_extent(x.shape, axis, n), x.element) for n in extents)]
    return draw.sample(parts, len(parts)), {"axis": axis}


@draws("split")
def split(draw, _, x):
    axis = draw.axis(x.rank)
    cuts = sorted(draw.some(range(x.shape[axis] + 1), draw.randint(0, 2)))
    return [x, tuple(np.diff([0, *cuts, x.shape[axis]]).tolist())], {"axis": axis}


@draws("strided_slice")
def strided_slice(draw, _, x):
    axes = draw.axes(x.rank, draw.randint(min(x.rank, 1), min(x.rank, 3)))
    is_given, runs = draw.chance(0.8), []
    for axis in axes if is_given else range(len(axes)):
        n, stride = x.shape[axis], draw.choice([1, 1, 1, 1, 2, 2, 3, -1, -1, -2, *OPEN])
        low, high = sorted(draw.some(range(n + 1), 2))
        low = draw.choice([low, low, low - n, 0, -n - 2, OPEN[0]])
        high = draw.choice([high, high, high - n, n, n + 2, OPEN[1]])
        runs.append((low, high, stride) if stride > 0 else (high, low, stride))
    shapes = [tuple(run[part] for run in runs) for part in range(3)]
    return [x, *shapes], {"axes": axes if is_given else None}


@draws("flip")
def flip(draw, _, x):
    return [x], {"axes": draw.maybe(draw.axes(x.rank), 0.8)}


@draws("pad")
def pad(draw, _, x):
    require(x.rank > 0)
    before, after = (tuple(draw.some([0] * 6 + [1, 1, 2, 7, -1], x.rank)) for _ in range(2))
    require(
        all(n + min(a, 0) + min(b, 0) >= 0 for n, a, b in zip(x.shape, before, after, strict=True))
    )
    mode = draw.choice(["constant", "constant", "reflect", "edge", "wrap"])
    value = [draw.tensor((), x.element)] * (mode == "constant" and draw.chance())
    return [x, before, after, *value], {"mode": mode}


@draws("tile")
def tile(draw, _, x):
    return [x, tuple(draw.some([1] * 8 + [2, 2, 3, 5, 0], x.rank))], {}


@draws("arange")
def arange(draw, _, x):
    return [x.shape], {"axis": draw.axis(x.rank), "to": x.element}


@draws("resize")
def resize(draw, _, x):
    require(x.rank == 4 and all(x.shape))
    axes = []
    for extent in x.shape[1:3]:
        n, d = draw.choice([(2, 1), (4, 2), (1, 2), (3, 2), (2, 3), (1, 1)])
        axes.append(Axis.between(extent, max(extent * n // d, 1), n, d, draw.choice([0, -1])))
    mode = "bilinear" if x.is_float and draw.chance() else "nearest"
    y, x_axis = axes
    return [x, (*y[:2], *x_axis[:2]), *zip(y[2:], x_axis[2:], strict=True)], {"mode": mode}


@draws("take")
def take(draw, _, x):
    axis = draw.axis(x.rank)
    shape = draw.some(draw.extents, draw.randint(0, 2 if x.rank < 5 else 1))
    draw.fit(with_extent(x.shape, axis, math.prod(shape)))
    return [x, draw.indices(shape, x.shape[axis])], {"axis": axis}


def scattered(draw, op, x, indices, shape, attributes):
    if op.startswith("gather"):
        return [x, indices], attributes
    reduction = draw.choice(["update", "add", "mul", "max", "min"])
    return [x, indices, draw.tensor(shape, x.element)], {"reduction": reduction, **attributes}


@draws("gather_elements", "scatter_elements")
def by_elements(draw, op, x):
    axis = draw.axis(x.rank)
    shape = [n if draw.chance(0.7) else draw.randint(min(n, 1), n) for n in x.shape]
    shape = with_extent(shape, axis, draw.extent())
    return scattered(draw, op, x, draw.indices(shape, x.shape[axis]), shape, {"axis": axis})


@draws("gather_nd", "scatter_nd")
def by_tuples(draw, op, x):
    require(x.rank > 0)
    batch = draw.randrange(x.rank) if op == "gather_nd" and draw.chance() else 0
    end = draw.randint(batch + 1, x.rank)
    leading = [*x.shape[:batch], *draw.some(draw.extents, draw.randint(0, 2))]
    indices = draw.indices([*leading, end - batch], x.shape[batch:end])
    shape = draw.fit([*leading, *x.shape[end:]])
    return scattered(draw, op, x, indices, shape, {"batch_dims": batch or None})


@draws("sum", "prod", "max", "min", "mean", "variance")
def reduction(draw, _, x):
    axes = [draw.axis(x.rank)] if draw.chance() else draw.maybe(draw.axes(x.rank), 0.8)
    return [x], {"axes": axes, "keepdims": draw.chance()}


@draws("argmax", "argmin")
def search(draw, _, x):
    flags = {"keepdims": draw.chance(), "select_last_index": draw.chance()}
    return [x], {"axis": draw.axis(x.rank), **flags}


@draws("cumsum", "cumprod")
def scan(draw, _, x):
    return [x], {"axis": draw.axis(x.rank), "exclusive": draw.chance(), "reverse": draw.chance()}


@draws("topk")
def topk(draw, _, x):
    axis = draw.axis(x.rank)
    return [x, (draw.randint(0, x.shape[axis]),)], {"axis": axis, "smallest": draw.chance()}


@draws("matmul")
def matmul(draw, _, x):
    require(x.rank > 0)
    is_left = draw.chance(0.8)
    depth = x.shape[-1 if is_left or x.rank == 1 else -2]
    shape = [depth, draw.extent()][:: 1 if is_left else -1]
    if draw.chance(0.1):
        shape = [depth]
    elif draw.chance(0.4):
        shape = [*draw.shrunk(draw.grown(x.shape[:-2])), *shape]
    other = draw.tensor(shape, x.element, max(depth, 1) ** -0.5)
    return [x, other] if is_left else [other, x], {}


def spatial_rank(op, x):
    rank = next(int(letter) for letter in op if letter.isdigit())
    require(x.rank == rank + 2)
    return rank


def window(draw, rank):
    """A kernel's extents, and its placement. Most are those that networks have."""
    if draw.chance(0.6):
        size, stride, before = draw.choice(
            [(3, 1, 1)] * 3 + [(1, 1, 0), (3, 2, 1), (3, 1, 0), (2, 2, 0), (1, 2, 0)]
        )
        return [size] * rank, {"strides": [stride] * rank, "padding": [before] * 2 * rank}
    kernel = draw.some([1, 2, 3, 3, 4, 5], rank)
    return kernel, {
        "strides": draw.maybe(draw.some([1, 2, 3], rank)),
        "padding": draw.maybe(
            [draw.randint(0, size // 2 + draw.chance(0.1)) for size in kernel * 2]
        ),
        "dilation": draw.maybe(draw.some([1, 2, 3], rank), 0.3),
    }


@draws(*spatial("conv{}", "conv{}_transpose"))
def convolution(draw, op, x):
    rank, channels = spatial_rank(op, x), x.shape[1]
    kernel, attributes = window(draw, rank)
    groups = draw.choice([1, 1, 1, draw.divisor(channels), max(channels, 1)])
    filters = draw.extent() if groups < 3 else draw.choice([1, 1, 1, 2, 4, 5])
    shape = [groups * filters, channels // groups, *kernel]
    if op.endswith("transpose"):
        shape[:2] = channels, filters
        attributes["output_padding"] = draw.maybe(draw.some([0, 1, 2], rank), 0.3)
    weight = draw.tensor(shape, x.element, max(channels // groups * math.prod(kernel), 1) ** -0.5)
    return [x, weight], {**attributes, "groups": groups if groups > 1 else None}


@draws(*spatial("max_pool{}", "avg_pool{}"))
def pool(draw, op, x):
    kernel, attributes = window(draw, spatial_rank(op, x))
    flags = {"ceil_mode": draw.chance(0.3), "count_include_pad": "avg" in op and draw.chance()}
    return [x], {"pool_size": kernel, **attributes, **flags}


@draws(*spatial("adaptive_avg_pool{}"))
def adaptive_pool(draw, op, x):
    rank = spatial_rank(op, x)
    return [x], {"output_size": [1] * rank if draw.chance(0.3) else draw.some([1, 2, 3, 7], rank)}


@draws("softmax", "log_softmax")
def softmax(draw, _, x):
    return [x], {"axis": draw.maybe(draw.axis(x.rank))}


def epsilon(draw):
    return draw.maybe(draw.choice([1e-12, 1e-3, 0.5]))


@draws("layer_norm", "rms_norm")
def row_norm(draw, _, x):
    require(x.rank > 0)
    shape = x.shape[-1:] if draw.chance(0.7) else draw.shrunk(x.shape)
    parameters = [draw.tensor(shape, x.element) for _ in range(draw.randint(1, 2))]
    return [x, *parameters], {"axes": draw.maybe(draw.axes(x.rank), 0.3), "epsilon": epsilon(draw)}


@draws("batch_norm", "group_norm", "instance_norm")
def channel_norm(draw, op, x):
    require(x.rank > 1)
    attributes = {"epsilon": epsilon(draw)}
    axis = draw.axis(x.rank) if op == "batch_norm" and draw.chance(0.3) else 1
    parameters = [draw.tensor([x.shape[axis]], x.element) for _ in range(2 + (op == "batch_norm"))]
    if op == "batch_norm":
        parameters.append(
            draw.leaf(draw.arrays.uniform(0.2, 3, x.shape[axis]).astype(x.value.dtype))
        )
        attributes["axis"] = axis
    elif op == "group_norm":
        attributes["num_groups"] = draw.divisor(x.shape[1])
    return [x, *parameters], attributes


@draws("attention")
def attention(draw, _, x):
    require(x.rank == 4 and x.shape[2] > 0)
    (batch, queries, heads, features), keys = x.shape, draw.extent()
    shared = draw.divisor(heads) if draw.chance() else heads
    key, value = (
        draw.tensor([batch, keys, shared, n], x.element) for n in (features, draw.extent())
    )
    scores = draw.fit([batch, heads, queries, keys])
    bias = [draw.tensor(draw.shrunk(scores), x.element)] * draw.chance()
    mask = draw.choice([None, None, "top_left", "bottom_right"])
    return [x, key, value, *bias], {"scale": draw.maybe(0.3, 0.3), "causal_mask": mask}
