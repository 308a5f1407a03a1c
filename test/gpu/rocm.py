# RUN: %python %s
"""Every op, and resize, become AMD machine code that needs no other symbol.

Without `--all`, three types stand for the integers.
"""

import sys

import gpu_cases
import libraries
import oracle

resizes = list(gpu_cases.resizes(8))
types = oracle.TYPES if "--all" in sys.argv else ["i1", "i8", "ui64", *oracle.FLOATS]
for program in [*map(gpu_cases.every_op, types), *resizes]:
    program.assemble_for_rocm()

for gpu in ["gfx90a", "gfx1100"]:
    path = libraries.compile_to("asm", resizes[0].module, "--target", "rocm", "--gpu", gpu)
    assert f'.amdgcn_target "amdgcn-amd-amdhsa--{gpu}"' in path.read_text()
