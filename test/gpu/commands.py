# RUN: %python %s
"""`run`, `bench` and `compile` for a GPU, and what they say when it is missing or fails."""

import ctypes.util
import json
import os
import subprocess
from unittest.mock import patch

import gpu_cases
import harness
import libraries
import mock_cuda
import numpy as np

MODULE = """
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = graph.multiply %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}"""
CUDA = ["--target", "cuda"]
x = np.arange(1031, dtype=np.float32)
library = libraries.compile_to("so", MODULE, *CUDA)


def assert_refused(model, text, *options, **variables):
    with patch.dict(os.environ, variables):
        message = harness.refusal(model, [x, x], *options)
    assert text in message, message


if not ctypes.util.find_library("cuda"):
    for model in [MODULE, library]:
        assert_refused(model, "NVIDIA's driver (libcuda.so.1) is not installed", *CUDA)

mock_cuda.install()
for model, options in [(MODULE, CUDA), (MODULE, [*CUDA, "--no-specialize"]), (library, [])]:
    np.testing.assert_array_equal(harness.run(model, [x, x], *options)[0], x * x)
message = harness.refusal(library, [x[:2], x[:3]])
assert "cannot broadcast extents 2 and 3" in message, message

for failure, text in [
    ("cuInit:100", "no GPU can be used: NVIDIA's driver finds none"),
    ("cuInit:803", "the CUDA driver failed to start: mock error 803 (MOCK_803)"),
    ("cuMemAlloc_v2:2", "not enough memory for a tensor of shape [1031]"),
    ("cuMemcpyDtoHAsync_v2:700", "failed to copy a tensor"),
    ("cuStreamSynchronize:700", "failed to run the kernels"),
]:
    assert_refused(MODULE, text, *CUDA, MOCK_CUDA_FAIL=failure)

# `run` compiles for the GPU that it finds; a library cannot.
with patch.dict(os.environ, MOCK_CUDA_SM="86"):
    np.testing.assert_array_equal(harness.run(MODULE, [x, x], *CUDA)[0], x * x)
assert_refused(library, "load kernels for sm_90 on this sm_86 GPU", MOCK_CUDA_SM="86")
assert_refused(MODULE, "this GPU is sm_75, and Ferrolect needs sm_80", *CUDA, MOCK_CUDA_SM="75")
assert_refused(MODULE, "the GPU 'sm_70' is not one of sm_80, ", *CUDA, "--gpu", "sm_70")
assert_refused(MODULE, "the GPU 'gfx803' is not one", "--target", "rocm", "--gpu", "gfx803")
assert_refused(MODULE, "ROCm is compile-only", "--target", "rocm")
assert_refused(MODULE, "--gpu needs --target", "--gpu", "sm_90")

np.save(data := library.with_name("x.npy"), x)
for model in [library.with_suffix(".mlir"), library]:
    command = ["ferrolect", "bench", model, *CUDA, "-i", data, "-i", data, "--runs", "3", "--json"]
    report = json.loads(subprocess.check_output(command))
    assert report["kernel_us"] > 0 and report["copy_us"] > 0 and report["runs"] == 3, report

for number in [80, 86, 87, 89, 90, 100, 103, 110, 120, 121]:
    ptx = libraries.compile_to("ptx", MODULE, *CUDA, "--gpu", f"sm_{number}").read_text()
    assert f".target sm_{number}\n" in ptx
    gpu_cases.assemble(ptx)
