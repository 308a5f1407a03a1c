"""Times Ferrolect beside its peers, and prints the comparison as Markdown."""

import argparse
import os
import re
import sys
from contextlib import closing
from pathlib import Path

from bench import report
from bench.measure import OK, Arena
from bench.peers import PEERS
from bench.suites import chains, headline, ops, resize

SUITES = {"headline": headline, "chains": chains, "ops": ops, "resize": resize}


def main() -> int:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    option = parser.add_argument
    option("--suite", nargs="+", choices=SUITES, default=["headline"], help="default: headline")
    option("--cases", metavar="REGEX", type=re.compile, default="", help="only cases that match")
    option("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all that apply")
    option("--threads", type=int, default=len(cores), help="default: the cores allowed")
    option("--rounds", type=int, default=7, help="turns that each contender gets; default: 7")
    option("--ferrolect", type=Path, required=True, help="the binary; xtask supplies it")
    option("--output", type=Path, required=True, help="the TSV's folder; xtask supplies it")
    options = parser.parse_args()

    cases = [case for suite in options.suite for case in SUITES[suite].cases()]
    selected = [case for case in cases if options.cases.search(case.name)]
    if not selected:
        parser.error(f"no case matches; there are: {', '.join(case.name for case in cases)}")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")

    # Some peers have no setting for their threads, and take every core that they are allowed.
    os.sched_setaffinity(0, cores[: options.threads])
    options.output.mkdir(parents=True, exist_ok=True)
    arena = Arena(options.ferrolect, options.peers, options.threads, options.rounds, options.output)
    outcomes = []
    with closing(arena):
        for number, case in enumerate(selected, 1):
            print(f"[{number}/{len(selected)}] {case.name}", file=sys.stderr)
            workload = case.build()
            outcomes.append(report.Outcome(case, arena.measure(workload), workload.also_against))

    tsv = options.output / f"{'-'.join(options.suite)}.tsv"
    report.write_tsv(tsv, outcomes)
    print(f"{report.markdown(outcomes)}\n\nThreads: {options.threads}. Every row is in {tsv}.")
    ours = [each for outcome in outcomes for each in outcome.measurements if each.is_ours]
    return int(any(each.status != OK or each.misses_ulp_bound for each in ours))


if __name__ == "__main__":
    sys.exit(main())
