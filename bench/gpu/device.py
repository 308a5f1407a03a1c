"""Calls libraries on PyTorch's tensors and streams, and times work on the GPU's own clock."""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

sys.path.append(str(Path(__file__).parents[2] / "runtime/python"))
from ferrolect.interface import CUDA, Input, Output, Session

ROUNDS = 7
#: How long a round should take, and the most calls in it.
ROUND_US, MOST_CALLS = 5000, 20


def bind(library: Path, inputs: list[Any], result: Any) -> Callable[[], object]:
    """A call that fills `result`, on the stream that is current when it is made."""
    session = Session(library)
    pairs = zip(inputs, session.inputs, strict=True)
    given = [Input.at(tensor.data_ptr(), own.type, tensor.shape, CUDA) for tensor, own in pairs]
    outputs = [Output(result.data_ptr(), result.nbytes, CUDA)]
    return lambda: session.call(given, outputs, torch.cuda.current_stream().cuda_stream)


def _elapsed_us(work: Callable[[], object]) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end) * 1e3)


def microseconds(work: Callable[[], object], replay: bool = True) -> float:
    """The median time of a call. Replaying calls from a CUDA graph leaves Python's share out."""
    work()
    calls = max(1, min(MOST_CALLS, round(ROUND_US / _elapsed_us(work))))

    def round_of_calls() -> None:
        for _ in range(calls):
            work()

    graph = torch.cuda.CUDAGraph()
    if replay:
        graph.capture_begin()
        round_of_calls()
        graph.capture_end()
    times = [_elapsed_us(graph.replay if replay else round_of_calls) for _ in range(ROUNDS)]
    return statistics.median(times) / calls


def copy_microseconds(moved_bytes: int) -> float:
    """The faster of the driver's copy and a kernel's, reading and writing so many bytes in all."""
    source = torch.randn(moved_bytes // 8, device="cuda")
    target = torch.empty_like(source)
    by_driver = microseconds(lambda: target.copy_(source), replay=False)
    return min(by_driver, microseconds(lambda: torch.neg(source, out=target)))
