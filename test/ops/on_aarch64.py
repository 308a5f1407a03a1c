# REQUIRES: qemu-aarch64, aarch64-linux-gnu-gcc
# RUN: %python %s
"""Every op on every type gives the oracle's values under the AArch64 rules."""

import graphs
import objects
import oracle
from harness import DTYPES

cases = oracle.cases()
graph = graphs.alone(cases)
results = objects.run(
    objects.on_aarch64, str(graph), graph.inputs, [(DTYPES[case.result], 1) for case in cases]
)
graphs.check_alone(cases, results)
