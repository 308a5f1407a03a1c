"""Times ferrolect-opt on large modules beside stock mlir-opt on the same graph in TOSA."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TENSOR = "tensor<8x64xf32>"
# Each op's name in `graph`, its name in TOSA, and its number of operands.
OPS = [
    ("add", "add", 2),
    ("subtract", "sub", 2),
    ("multiply", "mul", 2),
    ("maximum", "maximum", 2),
    ("minimum", "minimum", 2),
    ("abs", "abs", 1),
    ("exp", "exp", 1),
    ("log", "log", 1),
    ("tanh", "tanh", 1),
    ("floor", "floor", 1),
]
# What is timed: our passes, and TOSA's.
TASKS = {
    "parse, verify, print": ("", ""),
    "canonicalize": ("canonicalize", "canonicalize"),
    "convert to linalg": ("convert-graph-to-linalg", "func.func(tosa-to-linalg)"),
}


@dataclass(frozen=True)
class Cost:
    """The CPU seconds of a process, the seconds in its pass, and its peak memory."""

    process: float
    in_pass: float
    megabytes: float


def module(count: int, *, tosa: bool) -> str:
    """A seeded graph in which each op takes the last result, and perhaps a recent one."""
    generator = random.Random(count)
    lines = [f"func.func @main(%v0: {TENSOR}, %v1: {TENSOR}) -> {TENSOR} {{"]
    if tosa:
        lines.append('%shift = "tosa.const"() {values = dense<0> : tensor<1xi8>}')
        lines.append("  : () -> tensor<1xi8>")
    for index in range(2, count + 2):
        ours, theirs, arity = generator.choice(OPS)
        sources = [index - 1, generator.randrange(max(0, index - 16), index - 1)][:arity]
        operands, types = [f"%v{source}" for source in sources], [TENSOR] * arity
        if tosa and theirs == "mul":
            operands, types = [*operands, "%shift"], [*types, "tensor<1xi8>"]
        name = f"tosa.{theirs}" if tosa else f"graph.{ours}"
        lines.append(f"%v{index} = {name} {', '.join(operands)} : ({', '.join(types)}) -> {TENSOR}")
    return "\n".join([*lines, f"return %v{count + 1} : {TENSOR}", "}"])


def measure(tool: Path, file: Path, passes: str) -> Cost:
    """One run on one thread. The passes' time leaves out parsing, verifying and printing."""
    command = [str(tool), str(file), f"--pass-pipeline=builtin.module({passes})"]
    command += ["--mlir-disable-threading", "--verify-each=false"]
    command += ["--mlir-timing", "--mlir-output-format=json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert process.stderr is not None
    report = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{tool} failed:\n{report}")
    rows = [row for row in json.loads(report) if row]
    others = ("Parser", "Output", "Rest", "Total")
    in_pass = sum(row["wall"]["duration"] for row in rows if row["name"] not in others)
    return Cost(usage.ru_utime + usage.ru_stime, in_pass, usage.ru_maxrss / 1024)


def least(costs: list[Cost]) -> Cost:
    return Cost(
        min(cost.process for cost in costs),
        min(cost.in_pass for cost in costs),
        min(cost.megabytes for cost in costs),
    )


def row(task: str, count: int, ours: Cost, theirs: Cost) -> str:
    def times(own: float, other: float) -> str:
        return f"{own * 1e3:.0f} / {other * 1e3:.0f} ({other / own:.2f}x)" if own else ""

    cells = [task, f"{count:,}", times(ours.in_pass, theirs.in_pass)]
    cells += [times(ours.process, theirs.process), f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--ferrolect-opt", type=Path, default="target/release/ferrolect-opt")
    option("--mlir-opt", type=Path, default="/usr/lib/llvm-22/bin/mlir-opt")
    option("--ops", type=int, nargs="+", default=[10_000, 100_000], help="the modules' sizes")
    option("--rounds", type=int, default=5, help="turns that each tool gets; the best counts")
    options = parser.parse_args()

    print("| Ours / TOSA | Ops | Pass, ms | Process, ms of CPU | Peak MB |\n|---|--:|--:|--:|--:|")
    tools = [options.ferrolect_opt, options.mlir_opt]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "graph.mlir"), Path(folder, "tosa.mlir")]
        for count in options.ops:
            files[0].write_text(module(count, tosa=False))
            files[1].write_text(module(count, tosa=True))
            for task, passes in TASKS.items():
                rounds = [list(map(measure, tools, files, passes)) for _ in range(options.rounds)]
                ours, theirs = (least(list(costs)) for costs in zip(*rounds, strict=True))
                print(row(task, count, ours, theirs), flush=True)


if __name__ == "__main__":
    main()
