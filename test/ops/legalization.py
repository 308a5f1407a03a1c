# RUN: %python %s %S/Inputs/other_ops.mlir
"""Every declared op has a lowering: a draw brings it into the tests here, or the sample does.

Every op that is drawn also infers its shapes, and all but a few fold.
"""

import re
import subprocess
import sys
from pathlib import Path

import harness
import ods
from differential import themes
from differential.draws import DRAWS, elements_of
from differential.text import Module

sample = Path(sys.argv[1])
declared = {ods.op_name(op) for op in ods.instances("Op")}


def ops_in(*flags, module=None):
    generic = harness.optimize(module or sample.read_text(), "--mlir-print-op-generic", *flags)
    return declared & set(re.findall(r'"([\w.]+)"\(', generic))


untested = declared - ops_in() - {f"graph.{name}" for name in DRAWS}
assert not untested, f"add {untested} to test/support/differential or to {sample}"

# Only tuples are lowered by folding them away.
assert ops_in() - ops_in("--canonicalize") == {"graph.tuple", "graph.tuple_get"}
assert not ops_in("--ferrolect-to-linalg")
subprocess.run(["ferrolect", "compile", sample, "--emit=obj"], stdout=subprocess.PIPE, check=True)

graphs = [themes.one_op(op, elements_of(op)[-1], 1) for op in DRAWS]
static, unranked, folded = (str(Module(graphs, form)) for form in ["static", "unranked", "folded"])
assert harness.optimize(unranked, "--graph-infer-shapes") == harness.optimize(
    static, "--graph-infer-shapes"
)

left = ops_in("--graph-decompose", "--canonicalize", module=folded) - {
    "graph.constant",
    "dims.const",
}
never_folded = {op for op in declared if re.search(r"conv\dd|pool|topk|resize", op)}
assert left <= never_folded, f"{left - never_folded} did not fold"
