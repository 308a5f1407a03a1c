# RUN: %python %s
"""Tiled products, shared and split reductions and stacked rows give NumPy's values."""

import os

import gpu_cases
import harness
import libraries
import mock_cuda
import numpy as np

mock_cuda.install()
for form in ["static", "dynamic"]:
    program = gpu_cases.scheduled(form)
    program.run_on_cuda()
    program.assemble_for_rocm()

# Only a large product gets the largest tiles. Its last block overhangs on every side.
os.environ["MOCK_CUDA_LAST_BLOCKS"] = "1"
generator = np.random.default_rng(0)
a, b = (generator.integers(1, 9, own).astype(np.float32) for own in [(2045, 44), (44, 2040)])
types = f"{harness.type_of(a)}, {harness.type_of(b)}"
result = harness.tensor([2045, 2040], "f32")
MODULE = f"""
func.func @main(%a: {harness.type_of(a)}, %b: {harness.type_of(b)}) -> {result} {{
  %y = graph.matmul %a, %b : ({types}) -> {result}
  return %y : {result}
}}"""
library = libraries.compile_to("so", MODULE, "--target", "cuda")
[y] = harness.run(library, [a, b])
np.testing.assert_array_equal(y[1920:, 1920:], a[1920:] @ b[:, 1920:])

# The mock driver would notice a missing barrier.
library.write_bytes(library.read_bytes().replace(b"bar.sync", b"//r.sync"))
try:
    harness.run(library, [a, b])
except AssertionError as failure:
    assert "shared memory" in str(failure), failure
else:
    raise AssertionError("the kernel ran without its barriers")
