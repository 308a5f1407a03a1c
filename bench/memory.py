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
LIBRARY = f"""
import sys, numpy
sys.path.insert(0, {str(Path(__file__).parents[1] / "runtime/python")!r})
import ferrolect
ferrolect.Model(sys.argv[2], threads=int(sys.argv[1]))(*map(numpy.load, sys.argv[3:]))
"""


def peak_mb(command: Sequence[str | Path]) -> float:
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", LAUNCHER, *command])
    return int(printed.split()[-1]) * 1024 / 1e6


def _in_python_mb(script: str, threads: int, model: Path, inputs: Sequence[Path]) -> float:
    """Less what Python and NumPy take by themselves."""
    whole = peak_mb([sys.executable, "-c", script, str(threads), model, *inputs])
    return whole - peak_mb([sys.executable, "-c", "import numpy"])


def onnx_runtime_peak_mb(graph: Graph, threads: int) -> float:
    assert graph.network
    inputs = [graph.network.with_suffix(f".in{index}.npy") for index in range(len(graph.inputs))]
    return _in_python_mb(ONNX_RUNTIME, threads, graph.network, inputs)


def library_peak_mb(library: Path, inputs: Sequence[Path], threads: int) -> float:
    """In a host without MLIR and LLVM, which is how a library is deployed."""
    return _in_python_mb(LIBRARY, threads, library, inputs)
