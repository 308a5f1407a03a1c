# RUN: %python %s
"""Tiled products, shared and split reductions and stacked rows give NumPy's values, with no race."""

import gpu_cases
import mock_cuda

mock_cuda.install()
for form in ["static", "dynamic"]:
    program = gpu_cases.scheduled(form)
    program.run_on_cuda()
    program.assemble_for_rocm()
