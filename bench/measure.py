"""Checks and times all the contenders on one workload."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench import reference
from bench.case import FERROLECT, FERROLECT_DYNAMIC, Form, Workload
from bench.contender import Contender, ContenderError
from bench.ferrolect import Ferrolect
from bench.graph import Array
from bench.operators import OPERATORS
from bench.peer_process import PeerProcess

ROUND_SECONDS = 0.04
OK = "ok"
UNSUPPORTED = "unsupported"


@dataclass
class Measurement:
    contender: str
    form: str
    status: str = OK
    round_medians_us: list[float] = field(default_factory=list)
    call_overhead_us: float = 0
    compile_ms: float | None = None
    error: float | None = None
    ulp: float | None = None
    misses_ulp_bound: bool = False

    @property
    def is_ours(self) -> bool:
        return self.contender in (FERROLECT, FERROLECT_DYNAMIC)

    @property
    def time_us(self) -> float:
        """The median of the quietest round, less Python's share.

        Where that share is nearly all, the difference is noise, so a tenth is always kept.
        """
        quietest = min(self.round_medians_us)
        return max(quietest - self.call_overhead_us, quietest / 10)


@dataclass
class Arena:
    """Keeps the contenders from one workload to the next, since some take seconds to start."""

    ferrolect: Path
    peers: list[str]
    threads: int
    rounds: int
    scratch: Path
    _contenders: dict[tuple[str, int], Contender] = field(default_factory=dict)

    def measure(self, workload: Workload) -> list[Measurement]:
        measurements: list[Measurement] = []
        ready: list[tuple[Contender, Measurement]] = []
        for form in workload.forms:
            expected = reference.evaluate(form.graph)
            for name in form.contenders:
                measurement = Measurement(name, form.label)
                if not measurement.is_ours and name not in self.peers:
                    continue
                copy = sum(earlier.contender == name for earlier in measurements)
                measurements.append(measurement)
                with _recording_failure(measurement):
                    contender = self._contender(name, copy)
                    _check(contender, measurement, workload, form, expected)
                    ready.append((contender, measurement))

        for _ in range(self.rounds):
            for contender, measurement in ready:
                if measurement.status == OK:
                    with _recording_failure(measurement):
                        measurement.round_medians_us.append(contender.time(ROUND_SECONDS))
        return measurements

    def close(self) -> None:
        for contender in self._contenders.values():
            contender.close()

    def _contender(self, name: str, copy: int) -> Contender:
        """A peer that runs several forms gets a copy for each, so that their threads never meet."""
        contender = self._contenders.get((name, copy))
        if contender is None or (isinstance(contender, PeerProcess) and not contender.is_alive):
            if name in self.peers:
                contender = PeerProcess(name, self.threads)
            else:
                dynamic = name == FERROLECT_DYNAMIC
                contender = Ferrolect(self.ferrolect, self.threads, dynamic, self.scratch)
            self._contenders[name, copy] = contender
        return contender


def _check(
    contender: Contender, measurement: Measurement, workload: Workload, form: Form, expected: Array
) -> None:
    """Leaves the form's graph loaded, and raises unless it gives the expected values."""
    if probe := workload.accuracy_probe:
        measurement.ulp = reference.ulp_error(contender.load(probe), probe)
        # The slack covers the reference's own rounding.
        measurement.misses_ulp_bound = measurement.ulp > OPERATORS[probe.result.op].ulp_bound + 1e-6

    result = contender.load(form.graph)
    measurement.compile_ms = contender.compile_ms
    measurement.call_overhead_us = contender.call_overhead_us
    if (result.shape, result.dtype) != (expected.shape, form.graph.result.dtype):
        raise ContenderError(f"wrong type: {result.dtype} of shape {result.shape}")
    measurement.error = reference.error(result, expected)
    if measurement.error > workload.tolerance:
        raise ContenderError(f"wrong values: off by {measurement.error:.2g}")


@contextmanager
def _recording_failure(measurement: Measurement) -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        measurement.status = UNSUPPORTED
    except (ContenderError, OSError) as error:
        measurement.status = " ".join(str(error).split())[:300]
