# REQUIRES: x86-64
# RUN: %python %s on_avx2
# RUN: %python %s on_modelled_avx512
"""Weighted sums of columns that a table picks, at the edges of strips, between guard pages."""

import sys

import numpy as np
import objects
from harness import DTYPES, optimize, tensor

machine, random = getattr(objects, sys.argv[1]), np.random.default_rng(0)


def module(element, rows, source, columns, channels, taps):
    pixels, image = (tensor([2, rows, source, channels], own) for own in (element, "f32"))
    table, weights = tensor([taps, columns], "i32"), tensor([taps, columns, 1], "f32")
    terms = tensor([2, rows, taps, columns, channels], "f32")
    bias, result = tensor([channels], "f32"), tensor([2, rows, columns, channels], "f32")
    return f"""
    func.func @main(%x: {pixels}, %table: {table}, %w: {weights}, %bias: {bias}) -> {result} {{
      %wide = graph.astype %x : ({pixels}) -> {image}
      %taken = graph.take %wide, %table {{axis = 2}} : ({image}, {table}) -> {terms}
      %terms = graph.multiply %taken, %w : ({terms}, {weights}) -> {terms}
      %sum = graph.sum %terms {{axes = array<i64: 2>}} : ({terms}) -> {result}
      %y = graph.add %sum, %bias : ({result}, {bias}) -> {result}
      return %y : {result}
    }}"""


def check(program, element, rows, source, columns, channels, taps):
    x = random.integers(0, 256, (2, rows, source, channels)).astype(DTYPES[element])
    table = random.integers(-source, source, (taps, columns), np.int32)
    table[0, 0], table[-1, -1] = source - 1, 0
    weights = random.integers(-9, 9, (taps, columns, 1)).astype(np.float32)
    bias = random.integers(-9, 9, channels).astype(np.float32)
    [y] = objects.call(program, [x, table, weights, bias], [(np.float32, 4)])
    expected = (x.take(table, 2) * weights).sum(2) + bias
    np.testing.assert_array_equal(y, expected, f"{x.shape} by {table.shape}", strict=True)


for case in [("f32", 17, 37, 21, 1, 4), ("ui8", 33, 19, 7, 3, 11)]:
    assert "gather" not in optimize(module(*case), "--ferrolect-to-llvm")
    with objects.built(machine, module(*case)) as program:
        check(program, *case)

with objects.built(machine, module("f32", *[None] * 5)) as program:
    for rows in (7, 8, 15, 16, 41):
        for channels in (1, 3, 9):
            for source, columns, taps in [(5, 40, 2), (16, 16, 1), (50, 9, 6), (17, 33, 4)]:
                check(program, "f32", rows, source, columns, channels, taps)
