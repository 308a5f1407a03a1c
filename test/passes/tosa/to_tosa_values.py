# RUN: %python %s
# UNSUPPORTED: stock-mlir-opt
"""Converted ops pass `tosa-validate`, and give NumPy's values upstream and when converted back."""

import harness
import mlir_runner
import numpy as np
import resize_oracle
from harness import DTYPES, ELEMENTS, type_of
from resize_cases import literal
from resize_oracle import Axis

generator = np.random.default_rng(0)
arguments, inputs, body, results = [], [], [], []


def sample(element, shape=(2, 8)):
    """Edge values where TOSA defines them: it leaves overflow in i32 open."""
    if element == "i1":
        return generator.random(shape) < 0.5
    if element[0] == "i":
        top = min(np.iinfo(DTYPES[element]).max, 40_000)
        pool = [-top - 1, top, 0, -1, 1, *generator.integers(-top, top, 5)]
    else:
        pool = [np.nan, np.inf, -np.inf, 0, *generator.normal(0, 3, 8)]
    return generator.choice(np.array(pool).astype(DTYPES[element]), shape)


def name_of(array):
    """Lists become constants, and arrays arguments."""
    if isinstance(array, list):
        body.append(f"%c{len(body)} = graph.constant {literal(array[0])}")
        return f"%c{len(body) - 1}", type_of(array[0])
    index = next((index for index, known in enumerate(inputs) if known is array), len(inputs))
    if index == len(inputs):
        inputs.append(array)
        arguments.append(f"%a{index}: {type_of(array)}")
    return f"%a{index}", type_of(array)


def expect(text, expected, tolerance=0):
    results.append((text, expected, tolerance))
    body.append(f"%r{len(results) - 1} = {text} {type_of(expected)}")


def add(op, function, *operands, tolerance=0):
    names, types = zip(*map(name_of, operands), strict=True)
    with np.errstate(all="ignore"):
        expected = function(*(x[0] if isinstance(x, list) else x for x in operands))
    expect(f"graph.{op} {', '.join(names)} : ({', '.join(types)}) ->", expected, tolerance)


def shape(entries):
    body.append(f"%s{len(body)} = dims.const {list(entries)}")
    return f"%s{len(body) - 1}"


condition = sample("i1")
for element in ["i1", "i8", "i16", "i32", "f16", "f32"]:
    x, y, dtype = sample(element), sample(element, 8), DTYPES[element]
    ops = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
    ops += ["bitwise_and", "bitwise_or", "bitwise_xor"] * (element[0] == "i")
    if element == "i1":
        ops += ["logical_and", "logical_or", "logical_xor"]
        add("logical_not", np.logical_not, x)
    else:
        ops += ["add", "subtract", "multiply", "maximum", "minimum"]
        for op in ["abs", "negative", "square", "floor", "ceil"]:
            add(op, getattr(np, op), x)
        add("clip", np.clip, x, [np.array(-2, dtype)], [np.array(5, dtype)])
        add("relu", lambda x: np.maximum(x, 0), x)
        add("clip", np.clip, x, y, [np.array(5, dtype)])
    for op in ops:
        add(op, getattr(np, op), x, y)
    add("permute_dims", np.transpose, x)
    add("isnan", np.isnan, x)
    add("where", np.where, condition, x, y)
    for target in ["i1", "f16", "f32", *["i8", "i16", "i32"] * (element[0] == "i")]:
        add("astype", lambda x, target=target: x.astype(DTYPES[target]), x)
    if element[0] == "i":
        add("bitwise_not", np.invert, x)
    if element in ["i8", "i16", "i32"]:
        add("left_shift", np.left_shift, x, [np.arange(8, dtype=dtype)])
        add("right_shift", np.right_shift, x, [np.arange(8, dtype=dtype)])
        add("divide", lambda x, y: np.trunc(x / y).astype(x.dtype), x, [np.array(-3, dtype)])
    operands = f"{name_of(y)[0]}, {shape([2, 3, 8])}"
    text = f"graph.broadcast_to {operands} : ({type_of(y)}, !dims.shape<3>) ->"
    expect(text, np.broadcast_to(y, (2, 3, 8)))

x = sample("f32")
for op in ["exp", "log", "sin", "cos", "tanh", "reciprocal"]:
    add(op, getattr(np, op), x, tolerance=1e-5)
add("sigmoid", lambda x: 1 / (1 + np.exp(-x)), x, tolerance=1e-5)
add("rsqrt", lambda x: 1 / np.sqrt(x), x, tolerance=1e-5)

# No sample lies outside the image, where upstream's lowering goes wrong.
axes = Axis.between(3, 5, 2, 1, 0), Axis.between(4, 3, 4, 5, 1)
shapes = ", ".join(map(shape, resize_oracle.operands(*axes).values()))
for dtype, mode in [(np.int8, "bilinear"), (np.float32, "bilinear"), (np.int16, "nearest")]:
    image = generator.uniform(-128, 127, (2, 3, 4, 2)).astype(dtype)
    expected = getattr(resize_oracle, mode)(image, *axes)
    expected = expected.astype(np.int32 if ELEMENTS[image.dtype] == "i8" else dtype)
    text = f"image.resize {mode} {name_of(image)[0]}, {shapes} : {type_of(image)} ->"
    expect(text, expected, tolerance=1e-5 * (dtype is np.float32))


def finish():
    """The module so far, as TOSA."""
    types = ", ".join(type_of(expected) for _, expected, _ in results)
    names = ", ".join(f"%r{index}" for index in range(len(results)))
    head = f"func.func @main({', '.join(arguments)}) -> ({types}) {{"
    module = "\n".join([head, *body, f"return {names} : {types}", "}"])
    return mlir_runner.transform("ferrolect-opt", "convert-to-tosa", module)


def check(outputs):
    for output, (text, expected, tolerance) in zip(outputs, results, strict=True):
        np.testing.assert_allclose(output, expected, rtol=tolerance, err_msg=text, strict=True)


x = sample("i16")
for op, function, entries in [("reshape", np.reshape, [4, -1, 2]), ("tile", np.tile, [3, 2])]:
    types = f"{type_of(x)}, !dims.shape<{len(entries)}>"
    expect(f"graph.{op} {name_of(x)[0]}, {shape(entries)} : ({types}) ->", function(x, entries))

# The sums are exact, or wrap.
for dtype in (np.int8, np.float16, np.float32):
    for shapes in [((2, 3), (3, 4)), ((2, 1, 2, 3), (5, 3, 4)), (3, (2, 3, 4)), ((2, 3), 3)]:
        add("matmul", np.matmul, *(generator.integers(-12, 12, s).astype(dtype) for s in shapes))

check(harness.run(finish(), inputs, results=len(results)))
passes = f"tosa-validate{{strict-op-spec-alignment}},{mlir_runner.TOSA_TO_LINALG}"
check(mlir_runner.run(mlir_runner.transform("mlir-opt", passes, finish()), inputs))
