"""Runs MLIR text as AArch64 code under qemu, on NumPy arrays.

A test that uses it needs the lit features `qemu-aarch64` and `aarch64-linux-gnu-gcc`.
"""

import io
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import RefusedError

DRIVER = Path(__file__).with_name("object_driver.c")


def run(module, inputs, results, *options):
    """The results of `module`, given the (dtype, rank) of each. `options` go to `compile`.

    Nothing checks the inputs against the signature, and dynamic dimensions stay dynamic.
    """
    request = words(len(inputs))
    for array in inputs:
        request += words(array.ndim, *array.shape, array.nbytes) + array.tobytes()
    request += words(len(results))
    for dtype, rank in results:
        request += words(rank, np.dtype(dtype).itemsize)

    with tempfile.TemporaryDirectory() as name:
        source, code, program = (Path(name, file) for file in ["model.mlir", "model.o", "model"])
        source.write_text(module)
        target = ["--triple", "aarch64-linux-gnu"]
        execute(["ferrolect", "compile", source, "--emit", "obj", *target, "-o", code, *options])
        link = ["aarch64-linux-gnu-gcc", "-static", DRIVER, code, "-lm", "-o", program]
        subprocess.run(link, check=True)
        reply = io.BytesIO(execute(["qemu-aarch64", program], request))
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
