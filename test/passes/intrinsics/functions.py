# RUN: %python %s
"""For every target, each function on each float type becomes inline code."""

import re

import graphs
import harness
import oracle

INSTRUCTIONS = {"sqrt", "fma", "absf", "copysign", "floor", "ceil", "trunc", "roundeven"}

linalg = harness.optimize(str(graphs.alone(oracle.cases(oracle.FLOATS))), "--ferrolect-to-linalg")
assert "math.tanh" in linalg and "arith.remf" in linalg
for target in ["avx512", "aarch64", "nvvm", "rocdl"]:
    lowered = harness.optimize(linalg, f"--lower-intrinsics=target={target}")
    assert (left := set(re.findall(r"math\.(\w+)", lowered))) <= INSTRUCTIONS, (target, left)
    assert "arith.remf" not in lowered and "func.call" not in lowered, target
    assert set(re.findall(r"= (\S+) .*[ <]bf16$", lowered, re.M)) <= {
        "arith.bitcast",
        "arith.constant",
    }, f"{target} computes on bf16"
