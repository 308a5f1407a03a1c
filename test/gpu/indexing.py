# RUN: %python %s
"""Broadcasts and random resizes give the oracle's values on every thread of the grid.

The arguments are the number of resizes and their seed.
"""

import sys

import gpu_cases
import mock_cuda

mock_cuda.install()
resizes = gpu_cases.resizes(*map(int, sys.argv[1:] or [24]))
for program in [gpu_cases.broadcasts(dynamic=False), gpu_cases.broadcasts(dynamic=True), *resizes]:
    program.run_on_cuda()
