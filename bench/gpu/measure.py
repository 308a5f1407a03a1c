"""Checks and times one workload, beside processes that prepare others."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

from bench.gpu import device
from bench.gpu.jobs import JOBS, Job

COLUMNS = ["Ferrolect", "Of a copy", "PyTorch", "torch.compile", "Error"]


@contextmanager
def turn(folder: Path, alone: bool) -> Iterator[None]:
    """Holds the GPU, with other processes or `alone`."""
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
        torch.cuda.synchronize()


def load(job: Job) -> tuple[list[Any], Any]:
    """Sets PyTorch up, and returns the inputs and a poisoned result on the GPU."""
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.cuda.set_stream(torch.cuda.Stream())
    result = torch.empty(job.expected.shape, dtype=getattr(torch, job.dtype.name), device="cuda")
    result.view(torch.uint8).fill_(0xFF)
    return [torch.from_numpy(array).cuda() for array in job.inputs], result


def error_of(result: Any, job: Job) -> float:
    """As `reference.error`, or for a network `reference.error_of_range`, but on the GPU."""
    expected = torch.from_numpy(job.expected).cuda().double()
    scale = expected.max() - expected.min() if job.is_network else 1 + expected.abs()
    errors = (result.double() - expected).abs() / scale
    return float(errors.nan_to_num(torch.inf).max())


def peers_of(job: Job, inputs: list[Any], compiles: bool) -> dict[str, Callable[[], object]]:
    """By column."""
    with torch.device("cuda"):
        # Tracing leaves only tensor ops.
        eager = job.peer() if job.is_network else make_fx(job.peer())(*inputs)
    peers = {"PyTorch": eager}
    if compiles and not job.is_network:
        peers["torch.compile"] = torch.compile(eager, fullgraph=True, dynamic=False)
    return {column: partial(peer, *inputs) for column, peer in peers.items()}


def measure(name: str, binary: Path, folder: Path, compiles: bool) -> tuple[list[str], bool]:
    """The cells of a row, and whether the values are right."""
    job = JOBS[name](binary, folder)
    with turn(folder, alone=False):
        inputs, result = load(job)
        peers = peers_of(job, inputs, compiles)
        for call in peers.values():
            call()
        calls = {"Ferrolect": device.bind(job.library, inputs, result), **peers}
    with turn(folder, alone=True):
        times = {key: device.microseconds(call, job.can_replay) for key, call in calls.items()}
        cells = {column: f"{time:.1f}" for column, time in times.items()}
        if job.is_bound_by_memory:
            copy = device.copy_microseconds(sum(tensor.nbytes for tensor in [*inputs, result]))
            cells["Of a copy"] = f"{copy / times['Ferrolect']:.0%}"
        error = error_of(result, job)
    cells["Error"] = f"{error:.0e}"
    return [cells.get(column, "") for column in COLUMNS], error <= job.tolerance
