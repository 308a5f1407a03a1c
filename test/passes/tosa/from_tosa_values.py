# RUN: %python %s
"""TOSA ops whose values differ from their namesakes' in `graph`, against TOSA's definitions."""

import numpy as np
from harness import run, type_of
from resize_cases import literal


def check(op, operands, expected, constants=()):
    lines = [
        f'%c{index} = "tosa.const"() {{values = {literal(array)}}} : () -> {type_of(array)}'
        for index, array in enumerate(constants)
    ]
    names = [f"%a{i}" for i in range(len(operands))] + [f"%c{i}" for i in range(len(constants))]
    types, result = [type_of(x) for x in [*operands, *constants]], type_of(expected)
    parameters = ", ".join(f"%a{index}: {type_of(x)}" for index, x in enumerate(operands))
    name, _, attributes = op.partition(" ")
    lines.append(f"%r = {name} {', '.join(names)} {attributes} : ({', '.join(types)}) -> {result}")
    module = [f"func.func @main({parameters}) -> {result} {{", *lines, f"return %r : {result}", "}"]
    (output,) = run("\n".join(module), operands)
    np.testing.assert_array_equal(output, expected, err_msg=op, strict=True)


i8, i16, i32, f32, nan = np.int8, np.int16, np.int32, np.float32, np.nan

check("tosa.cast", [f32([0.5, 1.5, -2.5, 2.7, 300, -np.inf])], i8([0, 2, -2, 3, 127, -128]))
check("tosa.cast", [f32([0.25, 0, -3])], np.array([True, False, True]))
check("tosa.cast", [i32([257, -129])], i8([1, 127]))

a, b = f32([nan, 1, nan, 5]), f32([2, nan, nan, 3])
check("tosa.maximum", [a, b], f32([nan, nan, nan, 5]))
check("tosa.maximum {nan_mode = IGNORE}", [a, b], np.fmax(a, b))
check("tosa.minimum {nan_mode = IGNORE}", [a, b], np.fmin(a, b))
limits = "min_val = 2.0 : f32, max_val = 4.0 : f32"
check(f"tosa.clamp {{{limits}}}", [a], f32([nan, 2, nan, 4]))
check(f"tosa.clamp {{{limits}, nan_mode = IGNORE}}", [a], f32([2, 2, 2, 4]))
check("tosa.clamp {min_val = -3 : i8, max_val = 9 : i8}", [i8([-128, 0, 127])], i8([-3, 0, 9]))

check("tosa.mul", [i8([-128, 100]), i8([-128, 3])], i32([16384, 300]), [i8([0])])
a, b = [2**30, -(2**30), 3, -3], [1000, 1001, 512, 512]
check(
    "tosa.mul",
    [i32(a), i32(b)],
    i32([(x * y + 512) >> 10 for x, y in zip(a, b, strict=True)]),
    [i8([10])],
)

check("tosa.negate", [i8([-128, 5, 127])], i8([127, -5, -127]), [i8([0]), i8([0])])
check("tosa.negate", [i8([-128, 5, 127])], i8([118, -15, -128]), [i8([10]), i8([-20])])

values, amounts = i16([-1, -32768, 7, 6, -7, 32767]), i16([0, 15, 1, 2, 1, 15])
check("tosa.logical_right_shift", [values, amounts], i16([-1, 1, 3, 1, 32764, 0]))
check("tosa.arithmetic_right_shift {round = false}", [values, amounts], i16([-1, -1, 3, 1, -4, 0]))
check("tosa.arithmetic_right_shift {round = true}", [values, amounts], i16([-1, -1, 4, 2, -3, 1]))

check("tosa.intdiv", [i32([7, -7]), i32([2])], i32([3, -3]))
check("tosa.pow", [f32([2, 9]), f32([3, 0.5])], f32([8, 3]))
check("tosa.clz", [i32([0, 1, -1])], i32([32, 31, 0]))

check(
    "tosa.matmul",
    [i8([[[127, -128]]]), i8([[[100], [1]]])],
    i32([[[137 * 97 + 118 * 2]]]),
    [i8([-10]), i8([3])],
)

binary = ["add", "sub", "mul", "div_floor", "div_ceil", "mod", "min", "max"]
unary = ["exp2", "log2_floor", "log2_ceil"]
one, names = "!tosa.shape<1>", ", ".join(f"%{op}" for op in binary + unary)
lines = [
    "func.func @main(%x: tensor<?x?xf32>) -> !tosa.shape<11> {",
    f"%h = tosa.dim %x {{axis = 0 : i32}} : (tensor<?x?xf32>) -> {one}",
    f"%w = tosa.dim %x {{axis = 1 : i32}} : (tensor<?x?xf32>) -> {one}",
    *(f"%{op} = tosa.{op}_shape %h, %w : ({one}, {one}) -> {one}" for op in binary),
    *(f"%{op} = tosa.{op}_shape %h : ({one}) -> {one}" for op in unary),
    f"%all = tosa.concat_shape {names} : ({', '.join([one] * 11)}) -> !tosa.shape<11>",
    "return %all : !tosa.shape<11>",
    "}",
]
for options in ([], ["--no-specialize"]):
    (entries,) = run("\n".join(lines), [np.zeros((11, 4), f32)], *options)
    assert entries.tolist() == [15, 7, 44, 2, 3, 3, 4, 11, 2048, 3, 4], entries
