"""A peer as a contender: a process that is stopped whenever it is not being asked something.

Thread pools spin for a while after their work, which would take a core from whoever is timed next.
"""

import multiprocessing
import os
import signal
import sys
from importlib import import_module
from multiprocessing.connection import Connection
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from bench.contender import ContenderError
from bench.graph import Array, Graph, argument
from bench.peers import Program

TIMEOUT_SECONDS = 600
WARM_UP_CALLS = 2
FEWEST_CALLS = 5
# A call this long needs neither warming up nor repeating.
LONG_CALL_SECONDS = 0.5

# Peers that allocate their results get the same memory back, and in huge pages as Ferrolect does.
MALLOC_TUNABLES = {"mmap_max": 0, "trim_threshold": 2**34, "arena_max": 1, "hugetlb": 1}


class PeerProcess:
    def __init__(self, peer: str, threads: int) -> None:
        self.compile_ms: float | None = None
        self.run_ms: float | None = None
        os.environ["GLIBC_TUNABLES"] = ":".join(
            f"glibc.malloc.{name}={value}" for name, value in MALLOC_TUNABLES.items()
        )
        context = multiprocessing.get_context("spawn")
        self._connection, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end, peer, threads))
        self._process.start()
        del os.environ["GLIBC_TUNABLES"]
        other_end.close()

        # This also gets imports and other one-time costs out of later compile times.
        trivial = argument(np.ones(4, np.float32))
        try:
            self.load(Graph(trivial + trivial))
            self.call_overhead_us = min(self.time(0.01) for _ in range(5))
        except BaseException:
            self.close()
            raise

    def load(self, graph: Graph) -> Array:
        result, self.compile_ms = self._ask(graph)
        return np.asarray(result)

    def time(self, seconds: float) -> float:
        return float(self._ask(seconds))

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def _ask(self, request: Graph | float) -> Any:
        assert self._process.pid
        try:
            os.kill(self._process.pid, signal.SIGCONT)
            self._connection.send(request)
            if not self._connection.poll(TIMEOUT_SECONDS):
                raise TimeoutError
            reply = self._connection.recv()
        except (EOFError, OSError) as error:
            self.close()
            raise ContenderError(f"its process was lost: {error!r}") from error
        os.kill(self._process.pid, signal.SIGSTOP)
        if isinstance(reply, Exception):
            raise reply
        return reply


def _serve(connection: Connection, peer: str, threads: int) -> None:
    # The kernel hangs up on a stopped process group that loses its parent.
    os.setpgid(0, 0)
    # Standard output is for the report.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    program: Program
    while True:
        request = connection.recv()
        try:
            if isinstance(request, Graph):
                program = import_module(f"bench.peers.{peer}").load(request, threads)
                connection.send((np.asarray(program.read(program.call())), program.compile_ms))
            else:
                connection.send(_median_us(program, request))
        except NotImplementedError as error:
            connection.send(NotImplementedError(str(error)))
        except Exception as error:
            connection.send(ContenderError(f"{type(error).__name__}: {error}"))


def _median_us(program: Program, seconds: float) -> float:
    call = program.call
    for _ in range(WARM_UP_CALLS):
        start = perf_counter()
        call()
        if (duration := perf_counter() - start) > LONG_CALL_SECONDS:
            return duration * 1e6
    durations: list[float] = []
    deadline = perf_counter() + seconds
    while len(durations) < FEWEST_CALLS or perf_counter() < deadline:
        start = perf_counter()
        call()
        durations.append(perf_counter() - start)
    return median(durations) * 1e6
