"""`python -m bench.gpu` prints a row for each workload, and fails if a value is wrong."""

import argparse
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from bench import reference
from bench.gpu import device, networks
from bench.gpu.workloads import WORKLOADS, Workload, is_dynamic
from bench.graph import Array, Graph
from bench.models import NETWORKS
from bench.peers.torch import OVERRIDES
from bench.peers.tracing import traceable
from bench.to_mlir import to_mlir
from bench.to_onnx import to_onnx

NETWORK_TOLERANCE = 1e-4
COLUMNS = ["Workload", "Ferrolect", "Of a copy", "PyTorch", "torch.compile", "Error"]


@dataclass(frozen=True)
class Job:
    """A workload, ready for the GPU."""

    library: Path
    inputs: list[Array]
    expected: Array
    dtype: np.dtype[Any]
    tolerance: float
    peer: Callable[[], Any]
    """Makes the same function in PyTorch."""
    is_bound_by_memory: bool = False
    is_network: bool = False
    can_replay: bool = True


def compile_library(binary: Path, model: Path) -> Path:
    library = model.with_suffix(".so")
    command: list[str | Path] = [binary, "compile", model, "--target=cuda", "--emit=so"]
    subprocess.run([*command, "-o", library], check=True)
    return library


def prepare(workload: Workload, binary: Path, folder: Path) -> Job:
    graph, stem = Graph(workload.build()), workload.name.replace("/", "-")
    if any(value.resize for value in graph.values):
        (model := folder / f"{stem}.mlir").write_text(to_mlir(graph, dynamic=False)[0])
    else:
        model = folder / f"{stem}.onnx"
        model.write_bytes(to_onnx(graph, is_dynamic(graph)).SerializeToString())
    return Job(
        compile_library(binary, model),
        [value.data for value in graph.inputs],
        reference.evaluate(graph),
        graph.result.dtype,
        workload.tolerance,
        partial(traceable, graph, torch, OVERRIDES),
        workload.is_bound_by_memory,
    )


def prepare_network(key: str, binary: Path, folder: Path) -> Job:
    model = folder / f"{key}.onnx"
    if not model.with_suffix(".npy").exists():
        export = [sys.executable, "-m", networks.__name__, str(model)]
        subprocess.run(export, stdout=sys.stderr, check=True)
    expected = np.load(model.with_suffix(".npy"))
    return Job(
        compile_library(binary, model),
        list(NETWORKS[key].inputs().values()),
        expected,
        expected.dtype,
        NETWORK_TOLERANCE,
        partial(networks.module, key),
        is_network=True,
        can_replay=key not in networks.WAITING,
    )


def error_of(result: Any, job: Job) -> float:
    """As `reference.error`, or for a network `reference.error_of_range`, but on the GPU."""
    expected = torch.from_numpy(job.expected).cuda().double()
    scale = expected.max() - expected.min() if job.is_network else 1 + expected.abs()
    errors = (result.double() - expected).abs() / scale
    return float(errors.nan_to_num(torch.inf).max())


def measure(job: Job, compiles: bool) -> tuple[list[str], bool]:
    """The cells of a row, and whether the values are right."""
    inputs = [torch.from_numpy(array).cuda() for array in job.inputs]
    result = torch.empty(job.expected.shape, dtype=getattr(torch, job.dtype.name), device="cuda")
    result.view(torch.uint8).fill_(0xFF)
    ours = device.microseconds(device.bind(job.library, inputs, result), job.can_replay)
    error = error_of(result, job)

    share = compiled = ""
    if job.is_bound_by_memory:
        moved = sum(tensor.nbytes for tensor in [*inputs, result])
        share = f"{device.copy_microseconds(moved) / ours:.0%}"
    with torch.device("cuda"):
        # Tracing leaves only tensor ops.
        peer = job.peer() if job.is_network else make_fx(job.peer())(*inputs)
    eager = device.microseconds(partial(peer, *inputs), job.can_replay)
    if compiles and not job.is_network:
        torch.compiler.reset()
        function = torch.compile(peer, fullgraph=True, dynamic=False)
        compiled = f"{device.microseconds(partial(function, *inputs)):.1f}"
    return [f"{ours:.1f}", share, f"{eager:.1f}", compiled, f"{error:.0e}"], error <= job.tolerance


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/ferrolect"))
    parser.add_argument("--folder", type=Path, default=Path("target/bench-gpu"))
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.cuda.set_stream(torch.cuda.Stream())
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in µs\n")
    print("|", " | ".join(COLUMNS), "|\n|---|" + "--:|" * (len(COLUMNS) - 1), flush=True)

    steps: dict[str, Callable[[Path, Path], Job]] = {
        **{workload.name: partial(prepare, workload) for workload in WORKLOADS},
        **{key: partial(prepare_network, key) for key in networks.MODULES},
    }
    with ThreadPoolExecutor() as pool:
        names = [name for name in steps if re.search(options.only, name)]
        jobs = {name: pool.submit(steps[name], options.binary, options.folder) for name in names}
    failed = []
    for name, job in jobs.items():
        try:
            cells, is_right = measure(job.result(), not options.no_compile)
            print("|", " | ".join([name, *cells]), "|", flush=True)
        except Exception:
            traceback.print_exc()
            is_right = False
        failed += [] if is_right else [name]
    print(f"\n{len(jobs)} workloads; wrong or failed: {', '.join(failed) or 'none'}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
