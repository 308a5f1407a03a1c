# RUN: %python %s --count 60 --ways static:threads dynamic:host folded:host
# RUN: %python %s --first 60 --count 90 --rotate --ways unfused:host static:partitioned static:gpu
"""Random graphs over all ops and types give NumPy's values, however they are written and run.

A graph that fails is reduced and printed. Keep it in reduced.py once it is fixed.
"""

import argparse
import sys

from differential import themes
from differential.ways import MACHINES, Way

BATCH = 30

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--first", type=int, default=0, help="the seed of the first graph")
parser.add_argument("--count", type=int, required=True)
parser.add_argument(
    "--ways",
    type=Way.parse,
    nargs="+",
    required=True,
    metavar="FORM:MACHINE",
    help=f"static, unfused, folded or dynamic, on {', '.join(MACHINES)}",
)
parser.add_argument("--rotate", action="store_true", help="run each batch in only the next way")
arguments = parser.parse_args()

end, failed = arguments.first + arguments.count, 0
for index, first in enumerate(range(arguments.first, end, BATCH)):
    graphs = {f"graph {seed}": themes.graph(seed) for seed in range(first, min(first + BATCH, end))}
    for way in (
        [arguments.ways[index % len(arguments.ways)]] if arguments.rotate else arguments.ways
    ):
        reports = way.failures(graphs)
        failed += len(reports)
        print(
            *reports,
            f"{len(graphs)} graphs from {first}, as {way}: {len(reports)} failed",
            sep="\n",
            flush=True,
        )
sys.exit(failed > 0)
