"""The peak resident memory of a process that loads a network and runs it once."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bench.graph import Graph

# A child's peak starts from its parent's, so a small process stands between.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""
ONNX_RUNTIME = """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[1])
session = onnxruntime.InferenceSession(sys.argv[2], options)
shaped = zip(session.get_inputs(), map(numpy.load, sys.argv[3:]))
session.run(None, {declared.name: array for declared, array in shaped})
"""


def peak_mb(command: Sequence[str | Path]) -> float:
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", LAUNCHER, *command])
    return int(printed.split()[-1]) * 1024 / 1e6


def onnx_runtime_peak_mb(graph: Graph, threads: int) -> float:
    """Less what Python and NumPy take by themselves."""
    assert graph.network
    inputs = [graph.network.with_suffix(f".in{index}.npy") for index in range(len(graph.inputs))]
    whole = peak_mb([sys.executable, "-c", ONNX_RUNTIME, str(threads), graph.network, *inputs])
    return whole - peak_mb([sys.executable, "-c", "import numpy"])
