"""What a suite is made of."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.graph import Graph

FERROLECT = "ferrolect"
# Ferrolect with sizes and resize parameters that arrive at run time.
FERROLECT_DYNAMIC = "ferrolect-dynamic"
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
    """The largest `reference.error` that counts as the same values."""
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
