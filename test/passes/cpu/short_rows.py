# REQUIRES: x86-64
# RUN: %python %s on_avx2
# RUN: %python %s on_modelled_avx512
"""Broadcasts whose rows turn out short or odd at run time, between guard pages."""

import sys

import numpy as np
import objects
from harness import DTYPES, tensor

machine, random = getattr(objects, sys.argv[1]), np.random.default_rng(0)
ELEMENTS = ["f32", "i8", "bf16", "f64"]
TYPES = [tensor([None] * 3, element) for element in ELEMENTS]
OPS = [f"%z{i} = graph.subtract %x{i}, %y{i} : ({t}, {t}) -> {t}" for i, t in enumerate(TYPES)]
MODULE = f"""
func.func @main({", ".join(f"%x{i}: {t}, %y{i}: {t}" for i, t in enumerate(TYPES))})
    -> ({", ".join(TYPES)}) {{
  {" ".join(OPS)}
  return {", ".join(f"%z{i}" for i in range(len(TYPES)))} : {", ".join(TYPES)}
}}"""


def draw(shape, element):
    own = [extent if random.random() < 0.65 else 1 for extent in shape]
    return random.integers(-60, 60, own).astype(DTYPES[element])


with objects.built(machine, MODULE) as program:
    for length in [*range(1, 35), 63, 64, 65, 127, 257, 1023, 1025]:
        for rows in (1, 7, 8 + 600 // length, 9 + 2000 // length):
            inputs = [draw((2, rows, length), element) for element in ELEMENTS for _ in "xy"]
            results = objects.call(program, inputs, [(DTYPES[element], 3) for element in ELEMENTS])
            for x, y, result in zip(inputs[::2], inputs[1::2], results, strict=True):
                np.testing.assert_array_equal(result, x - y, f"{x.shape} - {y.shape}", strict=True)
