# RUN: %python %s --count 90 --ways static:threads dynamic:host folded:host
# RUN: %python %s --first 90 --count 90 --ways unfused:host static:partitioned static:gpu
"""Random graphs over all ops and types give NumPy's values, however they are written and run.

A graph that fails is reduced and printed. Keep it in reduced.py once it is fixed.
"""

import argparse
import itertools
import multiprocessing
import sys
from collections import Counter

from differential import nodes, themes
from differential.text import FORMS
from differential.ways import MACHINES, Way

#: So many graphs share a compilation.
BATCH = 30
#: The interpreter would take seconds for one graph of the other themes.
GPU_THEMES = ["anything", "layouts"]
#: The turns that each way gets in a round. A dynamic graph takes four times as long to compile.
TURNS = {
    "folded:host": 10,
    "static:host": 2,
    "static:avx2": 3,
    "static:threads": 5,
    "static:guarded": 4,
    "static:guarded-avx2": 4,
    "static:partitioned": 4,
    "static:gpu": 6,
    "unfused:host": 3,
    "unfused:avx2": 2,
    "unranked:host": 1,
    "dynamic:threads": 1,
    "dynamic:avx2": 1,
    "dynamic:guarded": 1,
    "dynamic:guarded-avx2": 1,
    "dynamic:partitioned": 1,
    "dynamic:gpu": 1,
}


def kinds_of_weights(graph):
    """Of its matmuls and convolutions."""
    products = [x for x in nodes.ancestry(graph) if x.op == "matmul" or x.op.startswith("conv")]
    return {"constant" if x.operands[1].op == "constant" else "variable" for x in products}


def run(batch):
    """Reports on the graphs that fail, and a tally."""
    seeds, way, names = batch
    names = names or (GPU_THEMES if way.machine == "gpu" else list(themes.THEMES))
    graphs, tally = {}, Counter({f"run as {way}": len(seeds)})
    for seed in seeds:
        name = themes.theme_of(seed, names)
        graphs[f"graph {seed} of {name}"] = graph = themes.graph(name, seed)
        tally[f"of the theme {name}"] += 1
        if way.form != "folded":
            tally.update(f"with {kind} weights" for kind in kinds_of_weights(graph))
    return way.failures(graphs), tally


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first graph")
    parser.add_argument("--count", type=int, default=50_000, help="the number of graphs")
    parser.add_argument(
        "--ways",
        type=Way.parse,
        nargs="+",
        default=list(map(Way.parse, Counter(TURNS).elements())),
        metavar="FORM:MACHINE",
        help=f"each {BATCH} graphs take the next: {', '.join(FORMS)}, on {', '.join(MACHINES)}",
    )
    parser.add_argument("--themes", nargs="+", choices=themes.THEMES, help="the kinds of graph")
    parser.add_argument("--jobs", type=int, default=1, help="the number of processes")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    seeds = range(arguments.first, arguments.first + arguments.count)
    batches = [
        (seeds[start : start + BATCH], way, arguments.themes)
        for start, way in zip(range(0, len(seeds), BATCH), itertools.cycle(arguments.ways))
    ]
    total, failed = Counter(), 0
    with multiprocessing.Pool(arguments.jobs) as pool:
        for (own, way, _), (reports, tally) in zip(batches, pool.imap(run, batches), strict=True):
            total += tally
            failed += len(reports)
            print(*reports, f"up to {own[-1]}, as {way}: {failed} failed", sep="\n", flush=True)
    for what, count in sorted(total.items()):
        print(f"{count:7} {what}")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
