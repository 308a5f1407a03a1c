# RUN: %python %s %examples %t
"""Every output is the same to the byte, whatever the addresses, the folder and the cores."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

examples, scratch = map(Path, sys.argv[1:])
shutil.rmtree(scratch, ignore_errors=True)

# Enough different kernels for the code to be generated in several parts.
T = "tensor<?x96xf32>"
FUNCTIONS = ["exp", "tanh", "erf", "sin", "log", "atan"]
layers = [
    f"""%w{n} = graph.constant dense<{[[n + row] * 96 for row in range(96)]}> : tensor<96x96xi8>
    %f{n} = graph.astype %w{n} : (tensor<96x96xi8>) -> tensor<96x96xf32>
    %p{n} = graph.matmul %v{n}, %f{n} : ({T}, tensor<96x96xf32>) -> {T}
    %v{n + 1} = graph.{name} %p{n} : ({T}) -> {T}"""
    for n, name in enumerate(FUNCTIONS)
]
LAYERS = f"func.func @main(%v0: {T}) -> {T} {{ {' '.join(layers)} return %v{len(layers)} : {T} }}"
CASES = [
    (LAYERS, ["linalg", "llvm", "obj", "so", "ptx"]),
    ((examples / "preprocess.mlir").read_text(), ["llvm-ir", "asm", "so", "gpu"]),
]


def outputs(folder, text, stage, cores):
    folder.mkdir(parents=True)
    (folder / "model.mlir").write_text(text)
    command = ["ferrolect", "compile", "model.mlir", "--emit", stage, "-o", "model.out"]
    subprocess.run(
        command, cwd=folder, check=True, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    return {path.name: path.read_bytes() for path in folder.iterdir()}


allowed = sorted(os.sched_getaffinity(0))
for index, (text, stages) in enumerate(CASES):
    for stage in stages:
        first = outputs(scratch / f"{index}-{stage}", text, stage, allowed)
        again = outputs(scratch / f"{index}-{stage}-again", text, stage, allowed[:1])
        assert first == again, (index, stage)
