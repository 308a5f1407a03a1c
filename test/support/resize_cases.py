"""Draws programs around `image.resize`, each with the bounds that its result must lie in."""

import random
from math import gcd

import ml_dtypes
import numpy as np
import resize_oracle as oracle
from harness import DTYPES, ELEMENTS, tensor, type_of
from resize_oracle import Axis, is_float

BILINEAR = [
    *[("f32", "f32")] * 8,
    *[(name, name) for name in ("f16", "bf16", "f64")],
    *[("i8", "i32"), ("ui8", "i32"), ("i16", "i48"), ("i16", "i64")],
]
NEAREST = [(name, name) for name in [*DTYPES, "f32", "f32", "ui8", "ui8"]]
# The square roots of the gains n_y * n_x at which integer sums would overflow.
LARGEST_NUMERATOR = {"i32": 2900, "i48": 2**16, "i64": 2**24}
MOST_ELEMENTS = 400_000


def literal(array):
    """A `dense` attribute with exactly these bits."""
    elements = array.tolist() if array.dtype == bool else f'"0x{array.tobytes().hex()}"'
    return f"dense<{str(elements).lower()}> : {type_of(array)}"


def draw_image(draw, shape, element, finite=False):
    generator, dtype = np.random.default_rng(draw.getrandbits(32)), DTYPES[element]
    if element == "i1":
        return generator.random(shape) < 0.5
    if not is_float(dtype):
        info = np.iinfo(dtype)
        if draw.random() < 0.15:
            return generator.choice(np.array([info.min, info.max], dtype), shape)
        return generator.integers(info.min, info.max, shape, dtype, endpoint=True)
    info, values = ml_dtypes.finfo(dtype), generator.uniform(-1, 1, shape)
    kind = "plain" if finite else draw.choice(["plain"] * 4 + ["largest", "any", "holes"])
    if kind == "largest":
        values = np.sign(values) * float(info.max)
    elif kind == "any":
        values = np.ldexp(values, generator.integers(info.minexp - 4, info.maxexp, shape))
    else:
        values *= 300
    if kind == "holes":
        holes = generator.choice([np.nan, np.inf, -np.inf], shape)
        values = np.where(generator.random(shape) < 0.03, holes, values)
    return values.astype(dtype)


def draw_axis(draw, source, target, largest):
    """A framework's coordinate mode, or parameters that no framework and no TOSA level has."""
    kind = draw.choice(["centres"] * 4 + ["corners", "floor", "small", "small", "outside", "huge"])
    if kind == "small":
        n, d = draw.randint(1, 9), draw.randint(1, 40 if draw.random() < 0.2 else 9)
        terms = n, d, draw.randint(-3 * n, 3 * n)
    elif kind == "outside":
        terms = target, 3 * source, draw.randint(-2 * source * target, source * target // 2)
    elif kind == "huge":
        n = draw.choice([largest, min(largest, 2**31), draw.randint(1, largest)])
        terms = n, max(1, n * source // target + draw.randint(-1, 1)), draw.randint(-n, n)
    else:
        terms = {
            "centres": (2 * target, 2 * source, source - target),
            "corners": (max(target - 1, 1), max(source - 1, 1), 0),
            "floor": (target, source, -(target // 2)),
        }[kind]
        divisor = gcd(*terms) if draw.random() < 0.7 else 1
        terms = [term // divisor for term in terms]
    return Axis.between(source, target, *terms)


def draw_extents(draw, longest):
    """An input extent and an output extent."""
    source = draw.choice([1, 2, 3, *(draw.randint(1, longest) for _ in range(7))])
    ratio = draw.choice([1, 2, 0.5, 2 / 3, 3, *(2 ** draw.uniform(-s, s) for s in (1, 1, 2, 2, 5))])
    return source, min(max(round(source * ratio), 1), 2 * longest)


class Case:
    """One program: `module` and `options` compile it, and `check` judges its result on `inputs`."""

    def __init__(self, seed, index):
        self.draw = draw = random.Random(f"{seed}/{index}")
        self.arguments, self.inputs, self.body = [], [], []
        self.mode = draw.choice(["bilinear", "bilinear", "nearest"])
        element, self.result = draw.choice(BILINEAR if self.mode == "bilinear" else NEAREST)
        self.is_folded = draw.random() < 0.1
        self.options = ["--threads", str(draw.randint(1, 2))]
        self.dynamic = [False] * 4
        if not self.is_folded and draw.random() < 0.5:
            self.dynamic = draw.choice([[True] * 4, [draw.random() < 0.6 for _ in range(4)]])
            self.options += ["--no-specialize"] * (draw.random() < 0.8)

        shape, target = self.draw_shapes()
        largest = LARGEST_NUMERATOR.get(self.result, 2**48) if element != self.result else 2**48
        axes = [draw_axis(draw, shape[i], target[i], largest) for i in (1, 2)]
        with np.errstate(all="ignore"):
            value, image = self.before(shape, element)
            value = self.resize(value, target, axes)
            *limits, self.is_bound = oracle.bounds(self.mode, image, *axes)
            limits = [limit.astype(DTYPES.get(self.result, np.int64)) for limit in limits]
            (name, result), (self.low, self.high) = self.after(value, limits)
        body = "".join(f"  {line}\n" for line in [*self.body, f"return {name} : {result}"])
        self.module = f"func.func @main({', '.join(self.arguments)}) -> {result} {{\n{body}}}\n"

    def draw_shapes(self):
        draw = self.draw
        while True:
            batch = draw.choice([1, 1, 1, 2, 3])
            channels = draw.choice([1, 1, 1, 3, 3, 3, 4, 4, 2, 5, 8, 16, 64, draw.randint(6, 70)])
            heights, widths = (draw_extents(draw, draw.choice(m)) for m in ([9, 120], [20, 300]))
            shapes = [(batch, *pair, channels) for pair in zip(heights, widths, strict=True)]
            # The folder leaves results of more than 16 KiB to run time.
            if max(map(np.prod, shapes)) <= (2048 if self.is_folded else MOST_ELEMENTS):
                return shapes

    def type(self, shape, element):
        return tensor([None if d else n for n, d in zip(shape, self.dynamic, strict=True)], element)

    def argument(self, array, spelling):
        self.inputs.append(array)
        self.arguments.append(f"%a{len(self.inputs)}: {spelling}")
        return f"%a{len(self.inputs)}", spelling

    def op(self, text, spelling):
        self.body.append(f"%v{len(self.body)} = {text}")
        return f"%v{len(self.body) - 1}", spelling

    def constant(self, array):
        return self.op(f"graph.constant {literal(array)}", type_of(array))

    def image(self, array):
        if self.is_folded:
            return self.constant(array)
        return self.argument(array, self.type(array.shape, ELEMENTS[array.dtype]))

    def elementwise(self, name, *operands, element=None):
        names, types = zip(*operands, strict=True)
        result = types[0] if element is None else f"{types[0].rpartition('x')[0]}x{element}>"
        return self.op(
            f"graph.{name} {', '.join(names)} : ({', '.join(types)}) -> {result}", result
        )

    def before(self, shape, element):
        """The resize's input, made by ops whose results NumPy gives exactly."""
        draw, dtype = self.draw, DTYPES[element]
        is_cast = is_float(dtype) and draw.random() < 0.45
        source = draw.choice(["ui8", "ui8", "ui8", "i8", "f16"]) if is_cast else element
        array = draw_image(draw, shape, source, finite=is_cast)
        value = self.image(array)
        if is_cast:
            value, array = self.elementwise("astype", value, element=element), array.astype(dtype)
        if element != "i1" and draw.random() < 0.25:
            name = draw.choice(["add", "multiply"])
            other, operand = self.operand(shape, element)
            value, array = self.elementwise(name, value, operand), getattr(np, name)(array, other)
        return value, array

    def operand(self, shape, element):
        """A scalar, a value per channel, or a second image."""
        own = self.draw.choice([(), shape[3:], shape[3:], shape])
        array = draw_image(self.draw, own or 1, element, finite=True).reshape(own)
        return array, self.image(array) if own == shape else self.constant(array)

    def shape(self, entries, form):
        spelling = f"!dims.shape<{len(entries)}>"
        if form == "constant":
            return self.op(f"dims.const {entries}", spelling)[0]
        if form == "argument":
            return self.argument(np.array(entries, np.int64), spelling)[0]
        is_narrow = max(map(abs, entries)) < 2**31 and self.draw.random() < 0.3
        array = np.array(entries, np.int32 if is_narrow else np.int64)
        name, source = self.argument(array, type_of(array))
        return self.op(f"dims.from_tensor {name} : {source} -> {spelling}", spelling)[0]

    def resize(self, value, target, axes):
        draw, forms = self.draw, ["constant", "argument", "tensor"]
        is_constant = self.is_folded or draw.random() < 0.6
        shapes = [
            self.shape(entries, "constant" if is_constant else draw.choice(forms))
            for entries in oracle.operands(*axes).values()
        ]
        if any(self.dynamic) and draw.random() < 0.3:
            self.dynamic = [draw.random() < 0.5 for _ in range(4)]
        result = self.type(target, self.result)
        operands = ", ".join([value[0], *shapes])
        return self.op(f"image.resize {self.mode} {operands} : {value[1]} -> {result}", result)

    def after(self, value, limits):
        """Applies functions that never decrease, and so map bounds to bounds."""
        draw, element = self.draw, self.result
        if element == "i1" or draw.random() < 0.5:
            return value, limits
        if not is_float(limits[0].dtype):
            element = "f32"
            value = self.elementwise("astype", value, element=element)
            limits = [limit.astype(np.float32) for limit in limits]
        shape, dtype = limits[0].shape, limits[0].dtype
        if draw.random() < 0.6:
            mean, operand = self.operand(shape, element)
            deviation = (abs(draw_image(draw, shape[3:], "f32", finite=True)) + 1).astype(dtype)
            value = self.elementwise("subtract", value, operand)
            value = self.elementwise("divide", value, self.constant(deviation))
            limits = [(limit - mean) / deviation for limit in limits]
        else:
            value = self.elementwise("astype", self.elementwise("round", value), element="ui8")
            limits = [np.nan_to_num(limit.astype(np.float64)) for limit in limits]
            limits = [np.rint(limit).clip(0, 255).astype(np.uint8) for limit in limits]
        return value, limits

    def check(self, result):
        low, high = self.low, self.high
        assert type_of(result) == type_of(low), f"gave {type_of(result)}, not {type_of(low)}"
        with np.errstate(invalid="ignore"):
            is_right = (low <= result) & (result <= high) | (low != low) & (result != result)
        wrong = np.argwhere(self.is_bound & ~is_right)
        if len(wrong):
            first = tuple(wrong[0].tolist())
            raise AssertionError(
                f"{len(wrong)} of {result.size} elements of {type_of(result)} are wrong; "
                f"{first} is {result[first]}, outside [{low[first]}, {high[first]}]"
            )
