# RUN: %python %s --sample 60
"""ONNX's node tests pass, but for those that docs/onnx-ops.md lists as refused.

`cargo xtask onnx-tests` runs them all, and writes that page.
"""

import argparse
import os
import random
import re
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import node_tests
import onnx
from node_tests import Outcome
from onnx_models import command

PAGE = Path(__file__).parents[2] / "docs/onnx-ops.md"
TEMPLATE = """\
<!-- Written by `cargo xtask onnx-tests`. -->

# ONNX ops

The [importer](onnx.md) converts {ops} ops. Of the {total:,} node tests in onnx {version} whose \
inputs and outputs
are all tensors that .npy holds, **{passed:,} pass** through `ferrolect run`, at their own \
tolerances.
Another {refused} are refused with a message, and none crashes.

The last {corrected} are `dft_inverse` and `dft_inverse_opset19`. Where the exact result is 0, they
expect the rounding error of a single-precision FFT, 1.9e-7, to within 1e-7. Ferrolect's values
agree with NumPy's FFT in double precision, at the same tolerances.

## Supported

The counts are of each op's own tests, with those that expand it into its function body.

| Op | Tests passed | Only |
|---|---|---|
{supported}

## Refused

| Cause | Tests |
|---|---|
{causes}
"""


def restrictions():
    lines = command("import", "--list-ops").splitlines()
    return {name: only for name, _, only in (line.partition("\t") for line in lines)}


def causes(message):
    """What a refusal says, without the file's and the nodes' names."""
    first, *listed = message.strip().splitlines()
    if first.endswith("does not support:"):
        return ", ".join(line.strip().rpartition(": ")[0] for line in listed)
    return ", ".join(dict.fromkeys(line.partition("): ")[2] or line for line in listed or [first]))


def page(cases, verdicts):
    subjects = {
        case.name: f"{node.domain}.{node.op_type}".lstrip(".")
        for case in cases
        for node in case.model.graph.node[:1]
    }
    tried, passed, refused = Counter(), Counter(), defaultdict(list)
    for case, (outcome, message) in zip(cases, verdicts, strict=True):
        subject = subjects.get(re.sub(r"_expanded(_ver\d+)?$", "", case.name))
        tried[subject] += 1
        passed[subject] += outcome is Outcome.PASSED
        if outcome is Outcome.REFUSED:
            refused[causes(message)].append(f"`{case.name.removeprefix('test_')}`")
    ops = restrictions()
    counts = {op: f"{passed[op]} of {tried[op]}" if tried[op] else "none exist" for op in ops}
    return TEMPLATE.format(
        ops=len(ops),
        total=len(cases),
        version=onnx.__version__,
        passed=passed.total(),
        refused=sum(map(len, refused.values())),
        corrected=len(node_tests.CORRECTIONS),
        supported="\n".join(f"| {op} | {counts[op]} | {only} |" for op, only in ops.items()),
        causes="\n".join(f"| {why} | {', '.join(who)} |" for why, who in sorted(refused.items())),
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sample", type=int)
parser.add_argument("--only", type=re.compile)
parser.add_argument("--dynamic", action="store_true")
options = parser.parse_args()

cases = [case for case in node_tests.cases() if not options.only or options.only.search(case.name)]
if options.sample:
    cases = random.Random(0).sample(cases, options.sample)
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    verdicts = list(pool.map(lambda case: node_tests.judge(case, options.dynamic), cases))
for case, (outcome, message) in zip(cases, verdicts, strict=True):
    if outcome is not Outcome.PASSED:
        print(f"{case.name}: {outcome.value}: {message.strip()}")
totals = Counter(outcome for outcome, _ in verdicts)
print(", ".join(f"{totals[outcome]} {outcome.value}" for outcome in Outcome))
assert cases and not totals[Outcome.WRONG] and not totals[Outcome.CRASHED]

if options.sample:
    text = PAGE.read_text()
    _, refused = text.split("## Refused")
    for case, (outcome, _) in zip(cases, verdicts, strict=True):
        is_listed = f"`{case.name.removeprefix('test_')}`" in refused
        assert is_listed == (outcome is Outcome.REFUSED), f"{case.name} is now {outcome.value}"
    listed = dict(re.findall(r"^\| (\S+) \| (?:\d+ of \d+|none exist) \| (.*) \|$", text, re.M))
    assert listed == restrictions(), f"{PAGE.name} is out of date; run `cargo xtask onnx-tests`"
elif not options.only and not options.dynamic:
    PAGE.write_text(page(cases, verdicts))
