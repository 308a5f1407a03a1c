# RUN: %python %s
"""Merges deep and wide graphs. Given a number of calls, it also prints the time and memory."""

import os
import random
import re
import subprocess
import sys
import tempfile

T = "tensor<4xf32>"
HOST = None

# For node i of n: its backend, and the two earlier nodes that it reads.
SHAPES = {
    "chain": lambda i, n, rng: ("A", i - 1, i - 1),
    "alternating": lambda i, n, rng: ("AB"[i % 2], i - 1, i - 2),
    "one feeds all": lambda i, n, rng: ("AB"[i % 2], i - 1, min(i - 1, 2)),
    "long skips": lambda i, n, rng: ("AB"[i % 2], i - 1, i - n // 4 * 2),
    "random skips": lambda i, n, rng: ("AB"[i % 2], i - 1, rng.randrange(i)),
    "between host chains": lambda i, n, rng: [
        (HOST, i - 3, i - 3),
        ("A", i - 3, i - 1),
        (HOST, i - 3, i - 1),
    ][i % 3],
    "random, local": lambda i, n, rng: (
        rng.choice(["A", "A", "B", HOST]),
        i - rng.randint(1, 200),
        i - rng.randint(1, 200),
    ),
    "random, global": lambda i, n, rng: (
        rng.choice(["A", "A", "B", HOST]),
        rng.randrange(i),
        rng.randrange(i),
    ),
}
# Where the number of regions follows from the shape.
REGIONS = {
    "chain": lambda n: 1,
    "alternating": lambda n: n,
    "one feeds all": lambda n: n,
    "long skips": lambda n: n,
    "random skips": lambda n: n,
    "between host chains": lambda n: 1,
}


def module(shape, count):
    rng = random.Random(0)
    lines = [
        f'func.func private @{name}({T}, {T}) -> {T} attributes {{graph.composite = "{name}.op"}}'
        for name in "AB"
    ]
    lines.append(f"func.func @main(%0: {T}) -> {T} {{")
    for i in range(1, count + 1):
        backend, *operands = shape(i, count, rng)
        operands = ", ".join(f"%{max(operand, 0)}" for operand in operands)
        op = f"call @{backend}({operands})" if backend else f"graph.add {operands}"
        lines.append(f"%{i} = {op} : ({T}, {T}) -> {T}")
    return "\n".join([*lines, f"return %{count} : {T}", "}"])


def main(count=5000):
    for name, shape in SHAPES.items():
        with tempfile.NamedTemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as output:
            source.write(module(shape, count))
            source.flush()
            command = ["ferrolect-opt", "--graph-merge-composites", source.name]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
            assert status == 0, f"{name}: status {status}"
            output.seek(0)
            host = output.read().split("@main")[1]
        regions = len(re.findall(r"call @._region", host))
        assert host.count("call @") == regions, f"{name}: a composite is in no region"
        assert regions == REGIONS.get(name, lambda _, found=regions: found)(count), name
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
        print(f"{name}: {regions} regions, {seconds:.2f} s of CPU, {megabytes} MB", flush=True)


main(*map(int, sys.argv[1:]))
