"""Compiles workloads and networks, and computes what they should give. None of it uses the GPU."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench import reference
from bench.gpu import networks
from bench.gpu.workloads import WORKLOADS, Workload, is_dynamic
from bench.graph import Array, Graph
from bench.models import NETWORKS
from bench.peers.torch import OVERRIDES
from bench.peers.tracing import traceable
from bench.to_mlir import to_mlir
from bench.to_onnx import to_onnx

NETWORK_TOLERANCE = 1e-4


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


#: By name; each takes the `ferrolect` tool and a folder for its files.
JOBS: dict[str, Callable[[Path, Path], Job]] = {
    **{workload.name: partial(prepare, workload) for workload in WORKLOADS},
    **{key: partial(prepare_network, key) for key in networks.MODULES},
}
