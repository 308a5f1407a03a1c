"""What a suite is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import reference
from bench.graph import Array, Graph

FERROLECT = "ferrolect"
# Ferrolect with sizes and resize parameters that arrive at run time.
FERROLECT_DYNAMIC = "ferrolect-dynamic"
# Ferrolect's code as a shared library, compiled ahead.
FERROLECT_LIBRARY = "ferrolect-library"
OURS = (FERROLECT, FERROLECT_DYNAMIC, FERROLECT_LIBRARY)
# MLIR's own `tosa-to-linalg`, which is shown beside the peers but is no rival.
UPSTREAM = "upstream_tosa"


@dataclass(frozen=True)
class Form:
    """One way to state a job, such as a layout, and who is timed on it."""

    label: str
    graph: Graph
    contenders: tuple[str, ...]


@dataclass(frozen=True)
class Workload:
    """One job. Each of Ferrolect's forms is compared with the fastest peer in any form."""

    forms: list[Form]
    tolerance: float = 1e-4
    """The largest `error` that counts as the same values."""
    error: Callable[[Array, Array], float] = reference.error
    accuracy_probe: Graph | None = None
    """A single op on inputs from the whole range of f32, to measure errors in ULP."""
    also_against: str | None = None
    """The label of a form whose fastest peer gets a row of its own."""


@dataclass(frozen=True)
class Case:
    """A workload that is built only if it is selected, since its inputs are large."""

    group: str
    name: str
    build: Callable[[], Workload]
    is_sample: bool = True
    """Whether it is in the default run."""


@dataclass(frozen=True)
class Setting:
    """What a suite may depend on."""

    seed: int
    """For the drawn cases, which are never tuned on."""
    networks: Path
    """The folder that keeps the exported networks."""
    is_sample: bool
    """Whether to leave out the contenders that take long and never win."""
