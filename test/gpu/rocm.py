# RUN: %python %s
"""Every op on every type, and resize, become AMD machine code that needs no other symbol."""

import gpu_cases
import libraries
import oracle

resizes = list(gpu_cases.resizes(8))
for program in [*map(gpu_cases.every_op, oracle.TYPES), *resizes]:
    program.assemble_for_rocm()

for gpu in ["gfx90a", "gfx1100"]:
    path = libraries.compile_to("asm", resizes[0].module, "--target", "rocm", "--gpu", gpu)
    assert f'.amdgcn_target "amdgcn-amd-amdhsa--{gpu}"' in path.read_text()
