"""What the timing loop needs from Ferrolect and from each peer."""

from typing import Protocol

from bench.graph import Array, Graph


class ContenderError(Exception):
    """A contender could not compile or run a graph."""


class Contender(Protocol):
    """Holds one graph at a time, and uses no processor time between calls to these methods."""

    call_overhead_us: float
    """The part of each timed call that is Python's, and not the contender's."""
    compile_ms: float | None
    """For the loaded graph, where that is measured."""
    run_ms: float | None
    """The same, for a whole process that compiles or loads it, and runs it once."""

    def load(self, graph: Graph) -> Array:
        """Compiles the graph, and returns its result."""

    def time(self, seconds: float) -> float:
        """Calls the graph for about this long, and returns the median in microseconds."""

    def close(self) -> None: ...
