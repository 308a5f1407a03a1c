# RUN: %python %s
"""A library links to the backends that it offloads to, and a GPU refuses those of the host."""

import subprocess

import harness
import libraries
import numpy as np

T = "tensor<64x64xf32>"
MODULE = f"""func.func @main(%x: {T}) -> {T} {{
  %y = graph.matmul %x, %x : ({T}, {T}) -> {T}
  return %y : {T}
}}"""
x = np.random.default_rng(0).integers(-8, 9, (64, 64)).astype(np.float32)

library = libraries.compile_to("so", MODULE, "--offload", "blas")
assert "blas" in subprocess.check_output(["llvm-readelf", "--needed-libs", library], text=True)
np.testing.assert_array_equal(harness.run(library, [x])[0], x @ x)

message = harness.refusal(MODULE, [x], "--offload", "blas", "--target", "cuda", "--gpu", "sm_90")
assert "it works on the host's memory" in message, message
