# RUN: %python %s %S/Inputs/other_ops.mlir
"""Every declared op has a lowering: a draw brings it into the tests here, or the sample does."""

import re
import subprocess
import sys
from pathlib import Path

import harness
import ods
from differential.draws import DRAWS

sample = Path(sys.argv[1])
declared = {ods.op_name(op) for op in ods.instances("Op")}


def ops_in(*flags):
    generic = harness.optimize(sample.read_text(), "--mlir-print-op-generic", *flags)
    return declared & set(re.findall(r'"([\w.]+)"\(', generic))


untested = declared - ops_in() - {f"graph.{name}" for name in DRAWS}
assert not untested, f"add {untested} to test/support/differential or to {sample}"

# Only tuples are lowered by folding them away.
assert ops_in() - ops_in("--canonicalize") == {"graph.tuple", "graph.tuple_get"}
assert not ops_in("--ferrolect-to-linalg")
subprocess.run(["ferrolect", "compile", sample, "--emit=obj"], stdout=subprocess.PIPE, check=True)
