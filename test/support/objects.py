"""Runs MLIR text as an object file on NumPy arrays, with guard pages around every buffer.

`on_aarch64` needs the lit features `qemu-aarch64` and `aarch64-linux-gnu-gcc`, and the others
`x86-64`.
"""

import io
import math
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import RefusedError

DRIVER = Path(__file__).with_name("object_driver.c")


def on_aarch64(source, program, *options):
    code = program.with_suffix(".o")
    target = ["--triple", "aarch64-linux-gnu"]
    execute(["ferrolect", "compile", source, "--emit", "obj", *target, "-o", code, *options])
    execute(["aarch64-linux-gnu-gcc", "-static", DRIVER, code, "-lm", "-o", program])
    return ["qemu-aarch64", program]


def on_host(source, program, *options):
    code = program.with_suffix(".o")
    execute(["ferrolect", "compile", source, "--emit", "obj", "-o", code, *options])
    execute(["cc", DRIVER, code, "-o", program])
    return [program]


def on_avx2(source, program, *options):
    return on_host(source, program, "--cpu", "x86-64-v3", *options)


def on_modelled_avx512(source, program, *options):
    """The LLVM IR made for AVX-512, compiled for AVX2 with its intrinsics written out in full."""
    text = execute(["ferrolect", "compile", source, "--emit=llvm-ir", "--cpu=x86-64-v4", *options])
    text = re.sub(rb"declare .*@llvm\.x86\.avx512.*", b"", text).replace(
        b"@llvm.x86.avx512", b"@model"
    )
    models = DRIVER.with_name("avx512_models.ll").read_bytes()
    code = program.with_suffix(".o")
    execute(
        ["llc", "-O1", "-mcpu=x86-64-v3", "-relocation-model=pic", "-filetype=obj", "-o", code],
        text + models,
    )
    execute(["cc", DRIVER, code, "-o", program])
    return [program]


def run(machine, module, inputs, results, *options):
    """The results of `module`, given the (dtype, rank) of each. `options` go to `compile`.

    Nothing checks the inputs against the signature, and dynamic dimensions stay dynamic.
    """
    with built(machine, module, *options) as program:
        return call(program, inputs, results)


@contextmanager
def built(machine, module, *options):
    """A command for `call`."""
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "model.mlir")
        source.write_text(module)
        yield machine(source, Path(name, "model"), *options)


def call(program, inputs, results):
    request = words(len(inputs))
    for array in inputs:
        request += words(array.ndim, *array.shape, array.nbytes) + array.tobytes()
    request += words(len(results))
    for dtype, rank in results:
        request += words(rank, np.dtype(dtype).itemsize)
    reply = io.BytesIO(execute(program, request))
    return [read(reply, dtype, read(reply, np.int64, [rank])) for dtype, rank in results]


def words(*numbers):
    return np.array(numbers, np.int64).tobytes()


def read(stream, dtype, shape):
    data = stream.read(math.prod(shape) * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype).reshape(shape)


def execute(command, request=b""):
    process = subprocess.run(command, input=request, capture_output=True, check=False)
    if process.returncode == 1:
        raise RefusedError(process.stderr.decode())
    assert process.returncode == 0, f"status {process.returncode}: {process.stderr.decode()}"
    return process.stdout
