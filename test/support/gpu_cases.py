"""Programs that check GPU code, under the mock driver and in the bundle for real hardware."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import edges
import gpu_schedules
import graphs
import libraries
import numpy as np
import nvidia
import oracle
import resize_cases
from differential import text, themes, ways

PTXAS = next(path for folder in nvidia.__path__ for path in Path(folder).glob("*/bin/ptxas"))


@dataclass
class Program:
    name: str
    module: str
    inputs: list
    #: Judges the list of results against an oracle.
    check: Callable

    def run_on_cuda(self, *options):
        """Returns the library and its results, once ptxas and the oracle have accepted them."""
        import ferrolect

        library = libraries.compile_to("so", self.module, "--target", "cuda", *options)
        assemble(re.search(rb"\.version \d[^\0]*", library.read_bytes())[0].decode())
        results = ferrolect.Model(library)(*self.inputs)
        try:
            self.check(results)
        except AssertionError as failure:
            failure.add_note(f"in {self.name}")
            raise
        return library, results

    def assemble_for_rocm(self):
        code = libraries.compile_to("obj", self.module, "--target", "rocm")
        undefined = subprocess.check_output(["llvm-nm", "--undefined-only", code], text=True)
        assert not undefined, f"{self.name} needs {undefined}"


def assemble(ptx):
    """ptxas links too, so it refuses unresolved symbols."""
    target = re.search(r"\.target (\w+)", ptx)[1]
    command = [PTXAS, "-O0", "--gpu-name", target, "--output-file", os.devnull, "-"]
    if ".entry" in ptx:
        subprocess.run(command, input=ptx, text=True, check=True)


def every_op(element):
    """At a dynamic length that leaves a tail, so that both paths of each kernel run."""
    cases = oracle.cases([element])
    positions = np.arange(edges.LENGTH + 23) % edges.LENGTH
    graph = graphs.alone(cases, positions, dynamic=True)

    def check(results):
        graphs.check_alone(cases, [result[: edges.LENGTH] for result in results])
        for case, result in zip(cases, results, strict=True):
            assert oracle.identical(result, result[positions]).all(), f"{case} differs in its tail"

    return Program(f"ops-{element}", str(graph), graph.inputs, check)


SHAPES = [
    [(), (), ()],
    [(4099,), (), (1,)],
    [(70, 16), (16,), (70, 1)],
    [(33, 32), (33, 32), (32,)],
    [(3, 1), (37,), ()],
    [(), (341, 3), (3,)],
    [(5, 16, 3), (16, 3), (5, 1, 1)],
    [(2, 1, 5), (7, 1), (2, 7, 5)],
    [(4, 1), (1, 0), (4, 0)],
]


def broadcasts(dynamic):
    graph, made, generator = graphs.Graph(dynamic), [], np.random.default_rng(0)
    for shapes in SHAPES:
        for case in [oracle.case("where", element) for element in ["ui8", "bf16", "f32", "i64"]]:
            arrays = [
                edges.random(element, int(np.prod(shape)), generator).reshape(shape)
                for element, shape in zip(case.operand_elements, shapes, strict=True)
            ]
            graph.results.append(graph.apply(case, [graph.input(x) for x in arrays]))
            made.append((case.check, arrays))

    def check(results):
        graphs.check_all((*own, got) for own, got in zip(made, results, strict=True))

    name = f"broadcasts-{'dynamic' if dynamic else 'static'}"
    return Program(name, str(graph), graph.inputs, check)


def structured(form, thorough=False):
    """Every op that is not elementwise. Each of the two forms takes half of the draws."""
    drawn = list(themes.every_op(thorough).values())
    return _of_graphs("structured", drawn if thorough else drawn[form == "dynamic" :: 2], form)


def scheduled(form):
    """Sizes that reach each schedule, and each way in which its tiles can overhang."""
    return _of_graphs("scheduled", gpu_schedules.graphs(), form)


def _of_graphs(name, drawn, form):
    module = text.Module(drawn, form)

    def check(results):
        complaints = list(filter(None, map(ways.mismatch, module.results, results)))
        assert not complaints, "\n".join(complaints)

    return Program(f"{name}-{form}", str(module), module.inputs, check)


def resizes(count, seed=0):
    """Random ones, alone and fused. Those that fold away or would be slow to interpret are left."""
    index = 0
    while count > 0:
        case = resize_cases.Case(seed, index := index + 1)
        if not case.is_folded and case.low.size <= 50_000:
            count -= 1
            yield Program(f"resize-{index}", case.module, case.inputs, _on_first(case.check))


def _on_first(check):
    return lambda results: check(results[0])
