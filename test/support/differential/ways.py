"""Runs graphs, judges their results, and reduces a graph that fails."""

import contextlib
import itertools
import re
from functools import cache
from typing import NamedTuple

import harness
import numpy as np
import objects

from . import nodes
from .estimates import UnsuitableError
from .text import FORMS, Module

#: One fault may fail many graphs, and reducing each takes a dozen compilations.
MAX_REPORTS = 3


def _with_options(*options):
    def run(module):
        return harness.run(
            str(module), module.inputs, "--no-specialize", *options, results=len(module.results)
        )

    return run


def _guarded(machine):
    def run(module):
        results = [(node.value.dtype, node.rank) for node in module.results]
        return objects.run(machine, str(module), module.inputs, results)

    return run


@cache
def _install_mock_gpu():
    import mock_cuda

    mock_cuda.install()


def _on_mock_gpu(module):
    _install_mock_gpu()
    return _with_options("--target", "cuda")(module)


MACHINES = {
    "host": _with_options("--threads", "1"),
    "threads": _with_options("--threads", "3"),
    "avx2": _with_options("--cpu", "x86-64-v3"),
    "partitioned": _with_options("--offload", "blas,tosa"),
    "guarded": _guarded(objects.on_host),
    "guarded-avx2": _guarded(objects.on_avx2),
    "aarch64": _guarded(objects.on_aarch64),
    "gpu": _on_mock_gpu,
    "real-gpu": _with_options("--target", "cuda"),
}


class Way(NamedTuple):
    """One of `FORMS`, on one of `MACHINES`."""

    form: str
    machine: str

    @classmethod
    def parse(cls, text):
        form, machine = text.split(":")
        if form not in FORMS or machine not in MACHINES:
            raise ValueError(f"{text} is no way to run a graph")
        return cls(form, machine)

    def __str__(self):
        return ":".join(self)

    def complaint(self, graphs):
        """What is wrong when these graphs run together, or `None`."""
        module = Module(graphs, self.form)
        try:
            results = MACHINES[self.machine](module)
        except (harness.RefusedError, AssertionError) as error:
            return str(error)[:1500]
        return next(filter(None, map(mismatch, module.results, results)), None)

    def failures(self, graphs):
        """Reports on the first few that fail, given graphs by name."""
        return list(itertools.islice(self._reports(list(graphs.items())), MAX_REPORTS))

    def _reports(self, named):
        names, graphs = zip(*named, strict=True)
        if not (complaint := self.complaint(graphs)):
            return
        if len(named) == 1:
            graph = self.reduced(graphs[0])
            module = Module([graph], self.form)
            text = re.sub(r'"0x\w{64,}"', '"…"', str(module))
            inputs = [x.tolist() if x.size < 7 else x.shape for x in module.inputs]
            yield f"{names[0]}, as {self}: {self.complaint([graph])}\n{text}with inputs {inputs}\n"
            return
        middle = len(named) // 2
        reports = itertools.chain(self._reports(named[:middle]), self._reports(named[middle:]))
        yield next(reports, f"{', '.join(names)}, as {self} and only together: {complaint}\n")
        yield from reports

    def reduced(self, graph):
        """A graph that still fails, but would not with fewer results or an input for any op."""
        while True:
            smaller = next((own for own in _simpler(graph) if self.complaint([own])), None)
            if smaller is None:
                return graph
            graph = smaller


def _simpler(graph):
    ops = [node for node in nodes.ancestry(graph) if node.operands]
    yield from ([node] for node in ops if [node] != graph)
    for node in reversed(ops):
        if node not in graph:
            with contextlib.suppress(UnsuitableError):
                yield nodes.rebuilt(graph, {node: nodes.leaf(node.value)})


def mismatch(node, got):
    """What is wrong with a result, or `None`."""
    if (got.dtype, got.shape) != (node.value.dtype, node.shape):
        return f"{node.op} gave {harness.type_of(got)}, not {harness.type_of(node.value)}"
    wrong = np.argwhere(node.misses(got))
    if not len(wrong):
        return None
    at = tuple(wrong[0].tolist())
    expected = f"{node.value[at]} within {node.slack[at]:.3g}"
    return f"{node.op} gave {got[at]} at {at}, not {expected}; {len(wrong)} of {got.size} are wrong"


def check(graphs, ways):
    """Raises AssertionError unless all `graphs`, by name, are right in all `ways`."""
    reports = [report for way in ways for report in Way.parse(way).failures(graphs)]
    assert not reports, "\n" + "\n".join(reports)
