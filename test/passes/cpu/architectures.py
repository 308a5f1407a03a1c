# REQUIRES: x86-64, qemu-aarch64, aarch64-linux-gnu-gcc
# RUN: %python %s on_avx2 0 15
# RUN: %python %s on_modelled_avx512 100 15
# RUN: %python %s on_aarch64 200 15
"""Random resizes with each architecture's permutes and vector widths, between guard pages."""

import sys

import objects
from resize_cases import Case

machine, first, count = getattr(objects, sys.argv[1]), *map(int, sys.argv[2:])
for index in range(first, first + count):
    case = Case(seed=1, index=index)
    try:
        case.check(*objects.run(machine, case.module, case.inputs, [(case.low.dtype, 4)]))
    except AssertionError as error:
        error.add_note(f"case {index}")
        raise
