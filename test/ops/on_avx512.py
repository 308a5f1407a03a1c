# REQUIRES: x86-64
# RUN: %python %s
"""Every op on f32 gives the oracle's values under the AVX-512 rules, whatever the host has."""

import graphs
import objects
import oracle
from harness import DTYPES

cases = [case for case in oracle.cases() if case.result == "f32"]
graph = graphs.alone(cases)
types = [(DTYPES[case.result], 1) for case in cases]
graphs.check_alone(cases, objects.run(objects.on_modelled_avx512, str(graph), graph.inputs, types))
