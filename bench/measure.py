"""Checks and times all the contenders on one workload."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from bench import machine, memory, reference
from bench.case import FERROLECT, FERROLECT_LIBRARY, OURS, Case, Form, Workload
from bench.contender import Contender, ContenderError
from bench.ferrolect import Ferrolect
from bench.graph import Array
from bench.operators import OPERATORS
from bench.peer_process import PeerProcess
from bench.results import OK, UNSUPPORTED, Result

ROUND_SECONDS = 0.04
# A peer that takes this many times as long as another in the first round gets no more.
OUTCLASSED = 4


@dataclass
class _Entry:
    contender: Contender
    result: Result
    round_medians_us: list[float] = field(default_factory=list)

    def time(self) -> None:
        self.round_medians_us.append(self.contender.time(ROUND_SECONDS))
        result, quietest = self.result, min(self.round_medians_us)
        result.call_overhead_us = self.contender.call_overhead_us
        # Where Python's share is nearly all, the difference is noise, so a tenth is always kept.
        result.time_us = max(quietest - result.call_overhead_us, quietest / 10)
        result.median_round_us = median(self.round_medians_us)
        result.compile_ms, result.run_ms = self.contender.compile_ms, self.contender.run_ms


@dataclass
class Arena:
    """Keeps the contenders from one workload to the next, since some take seconds to start."""

    ferrolect: Path
    peers: list[str]
    threads: int
    rounds: int
    seed: int
    always_as_library: bool
    scratch: Path

    def __post_init__(self) -> None:
        self._contenders: dict[tuple[str, int], Contender] = {}
        self._peaks = machine.Peaks.measure(self.ferrolect, self.threads, self.scratch)

    def measure(self, case: Case, target: float, reused: list[Result]) -> list[Result]:
        """The peers that have a row in `reused` do not run."""
        workload = case.build()
        setting = (self.threads, machine.processor(), self.seed, target)
        floor_us = self._peaks.floor_us(workload.forms[0].graph)
        results: list[Result] = []
        loads: list[tuple[_Entry, Form, Array]] = []
        for form in workload.forms:
            expected = reference.evaluate(form.graph)
            for name in self._names(form):
                if any((row.form, row.contender) == (form.label, name) for row in reused):
                    continue
                copy = sum(earlier.contender == name for earlier in results)
                result = Result(case.group, case.name, form.label, name, *setting, floor_us)
                result.has_own_row = form.label == workload.also_against
                results.append(result)
                with _recording_failure(result):
                    loads.append((_Entry(self._contender(name, copy), result), form, expected))

        # Those whose compile time counts have the machine to themselves.
        alone = [load for load in loads if load[0].result.contender in (*OURS, "iree")]
        together = [load for load in loads if load[0].result.contender not in (*OURS, "iree")]
        for workers, some in ((1, alone), (self.threads, together)):
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(lambda load: self._load(workload, *load), some))

        entries = [entry for entry, _, _ in loads if entry.result.status == OK]
        for _ in range(self.rounds):
            for entry in entries:
                with _recording_failure(entry.result):
                    entry.time()
            entries = _still_in_the_race(entries)
        return results + reused

    def close(self) -> None:
        for contender in self._contenders.values():
            contender.close()

    def _load(self, workload: Workload, entry: _Entry, form: Form, expected: Array) -> None:
        with _recording_failure(entry.result):
            _check(entry, workload, form, expected)
            if form.graph.network and isinstance(entry.contender, Ferrolect):
                entry.result.peak_mb = entry.contender.peak_mb()
            elif form.graph.network and entry.result.contender == "onnxruntime":
                entry.result.peak_mb = memory.onnx_runtime_peak_mb(form.graph, self.threads)

    def _names(self, form: Form) -> list[str]:
        names = [name for name in form.contenders if name in (*OURS, *self.peers)]
        adds_library = self.always_as_library and FERROLECT in names
        return list(dict.fromkeys([*names, FERROLECT_LIBRARY] if adds_library else names))

    def _contender(self, name: str, copy: int) -> Contender:
        """A peer that runs several forms gets a copy for each, so that their threads never meet."""
        contender = self._contenders.get((name, copy))
        if contender is None or (isinstance(contender, PeerProcess) and not contender.is_alive):
            if name in OURS:
                contender = Ferrolect(name, self.ferrolect, self.threads, self.scratch)
            else:
                contender = PeerProcess(name, self.threads)
            self._contenders[name, copy] = contender
        return contender


def _still_in_the_race(entries: list[_Entry]) -> list[_Entry]:
    entries = [entry for entry in entries if entry.result.status == OK]
    best = min((min(e.round_medians_us) for e in entries if not e.result.is_ours), default=0)
    return [
        entry
        for entry in entries
        if entry.result.is_ours
        or entry.result.has_own_row
        or entry.result.time_us < OUTCLASSED * best
    ]


def _check(entry: _Entry, workload: Workload, form: Form, expected: Array) -> None:
    """Leaves the form's graph loaded, and raises unless it gives the expected values."""
    contender, result = entry.contender, entry.result
    if probe := workload.accuracy_probe:
        result.ulp = reference.ulp_error(contender.load(probe), probe)
        # The slack covers the reference's own rounding.
        result.misses_ulp_bound = bool(result.ulp > OPERATORS[probe.result.op].ulp_bound + 1e-6)

    values = contender.load(form.graph)
    if (values.shape, values.dtype) != (expected.shape, form.graph.result.dtype):
        raise ContenderError(f"wrong type: {values.dtype} of shape {values.shape}")
    result.error = workload.error(values, expected)
    if result.error > workload.tolerance:
        raise ContenderError(f"wrong values: off by {result.error:.2g}")


@contextmanager
def _recording_failure(result: Result) -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        result.status = UNSUPPORTED
    except (ContenderError, OSError) as error:
        result.status = " ".join(str(error).split())[:300]
