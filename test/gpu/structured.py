# RUN: %python %s
"""Every op that is not elementwise assembles for both vendors, and its PTX gives NumPy's values.

With `--all` each op gets every type.
"""

import sys

import gpu_cases
import mock_cuda

mock_cuda.install()
for form in ["static", "dynamic"]:
    program = gpu_cases.structured(form, thorough="--all" in sys.argv)
    program.run_on_cuda()
program.assemble_for_rocm()
