"""Times Ferrolect beside its peers, and prints the comparison as Markdown.

With no suite named, it runs a sample of every suite on all cores, and then the headline suite on
one core and held to AVX2.
"""

import argparse
import os
import random
import re
import sys
from contextlib import closing
from pathlib import Path
from time import monotonic

from bench import isa, machine, report, results
from bench.case import Case, Setting
from bench.measure import Arena
from bench.peers import PEERS
from bench.publish import RESULTS, publish
from bench.suites import chains, convolution, headline, matmul, models, movement, ops, resize, rows

SUITES = {
    module.__name__.rpartition(".")[2]: module
    for module in (headline, chains, ops, resize, matmul, convolution, rows, movement, models)
}
CORES = sorted(os.sched_getaffinity(0))


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.redraw:
        publish(SUITES)
        return 0
    is_partial = options.cases.pattern or options.reuse_peers or set(options.peers) != set(PEERS)
    if options.publish and is_partial:
        parser.error("--publish measures everything: leave out --cases, --peers and --reuse-peers")
    if min(*options.threads or [1], options.rounds, options.seed + 1) < 1:
        parser.error("--threads and --rounds must be at least 1, and --seed at least 0")

    is_sample = options.sample or not (options.suite or options.cases.pattern)
    setting = Setting(options.seed, options.output / "networks", is_sample)
    offered = {suite: SUITES[suite].cases(setting) for suite in options.suite or SUITES}
    selected = {
        suite: [c for c in cases if options.cases.search(c.name) and (c.is_sample or not is_sample)]
        for suite, cases in offered.items()
    }
    if not any(selected.values()):
        names = [case.name for cases in offered.values() for case in cases]
        parser.error(f"no case matches; there are: {', '.join(names)}")

    passes = [(threads, options.avx2, selected) for threads in options.threads or [len(CORES)]]
    if not (options.threads or options.suite or options.avx2):
        brief = {"headline": selected["headline"]}
        passes += [(1, False, brief)] * (len(CORES) > 1)
        passes += [(len(CORES), True, brief)] * machine.processor().endswith("AVX-512")
    options.output.mkdir(parents=True, exist_ok=True)
    measured = [result for each in passes for result in _run(options, *each)]
    print(report.markdown(measured))
    print(f"\nSeed: {options.seed}. Every contender's row is in {options.output}.")
    ours = [result for result in measured if result.is_ours]
    return int(any(result.status != results.OK or result.misses_ulp_bound for result in ours))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    option = parser.add_argument
    option("--suite", nargs="+", choices=SUITES, help="all the cases of these")
    option("--sample", action="store_true", help="only the cases of the default run")
    option("--cases", metavar="REGEX", type=re.compile, default="", help="only cases that match")
    option("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all that apply")
    option("--reuse-peers", action="store_true", help="take the peers' times from earlier runs")
    option("--threads", nargs="+", type=int, help="a pass for each; default: the cores allowed")
    option("--rounds", type=int, default=3, help="turns that each contender gets; default: 3")
    option("--seed", type=int, default=random.randrange(10**6), help="default: a fresh one")
    option("--library", action="store_true", help="time every case as a compiled library too")
    option("--avx2", action="store_true", help="leave AVX-512 unused")
    option("--publish", action="store_true", help="put each suite in the docs once it has run")
    option("--redraw", action="store_true", help="only rewrite the docs from the published results")
    option("--ferrolect", type=Path, required=True, help="the binary; xtask supplies it")
    option("--output", type=Path, required=True, help="the TSVs' folder; xtask supplies it")
    return parser


def _run(
    options: argparse.Namespace, threads: int, avx2: bool, selected: dict[str, list[Case]]
) -> list[results.Result]:
    if not any(selected.values()):
        return []
    # Some peers have no setting for their threads, and take every core that they are allowed.
    os.sched_setaffinity(0, CORES[:threads])
    if avx2:
        isa.cap_at_avx2()
    variant = ".avx2" * avx2 + f".{threads}-threads" * (threads != len(CORES))
    arena = Arena(
        options.ferrolect,
        options.peers,
        threads,
        options.rounds,
        options.seed,
        options.library,
        options.output,
    )
    everything = []
    with closing(arena):
        for suite, cases in selected.items():
            start, measured = monotonic(), []
            path = options.output / f"{suite}{variant}.tsv"
            earlier = results.load(path) if path.exists() else []
            for number, case in enumerate(cases, 1):
                progress = f"{suite} {number}/{len(cases)}, {monotonic() - start:.0f} s"
                print(f"[{progress}] {case.name}", file=sys.stderr)
                own = [row for row in earlier if (row.group, row.case) == (case.group, case.name)]
                earlier = [row for row in earlier if row not in own]
                reused = [row for row in own if options.reuse_peers and not row.is_ours]
                measured += arena.measure(case, SUITES[suite].TARGET, reused)
                # Saved as it goes, so that an interrupted run keeps what it has.
                results.save(path, earlier + measured)
            if options.publish and measured:
                results.save(RESULTS / path.name, measured)
                publish(SUITES)
            everything += measured
    return everything


if __name__ == "__main__":
    sys.exit(main())
