# RUN: %python %s
"""Every op on every type assembles with ptxas, and its PTX gives the oracle's values.

Name element types as arguments to check only those.
"""

import sys

import gpu_cases
import graphs
import mock_cuda
import oracle

mock_cuda.install()
graphs.check_all([gpu_cases.every_op(own).run_on_cuda] for own in sys.argv[1:] or oracle.TYPES)
