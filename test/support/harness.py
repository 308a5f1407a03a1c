"""Runs MLIR text through the `ferrolect` command on NumPy arrays."""

import subprocess
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "ui8": np.uint8,
    "ui16": np.uint16,
    "ui32": np.uint32,
    "ui64": np.uint64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
ELEMENTS = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


class RefusedError(Exception):
    """`ferrolect` exited with status 1. The argument is its message."""


def tensor(shape, element):
    """MLIR's spelling of a tensor type; an extent of None is dynamic."""
    return "tensor<" + "".join(f"{'?' if n is None else n}x" for n in shape) + element + ">"


def type_of(array):
    return tensor(array.shape, ELEMENTS[array.dtype])


def run(module, inputs, *options, results=1):
    """The results of `module`, which is MLIR text or a path."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if isinstance(module, str):
            (folder / "model.mlir").write_text(module)
            module = folder / "model.mlir"
        command = ["ferrolect", "run", module, *options]
        for index, array in enumerate(inputs):
            np.save(folder / f"in{index}.npy", array)
            command += ["-i", folder / f"in{index}.npy"]
        outputs = [folder / f"out{index}.npy" for index in range(results)]
        for output in outputs:
            command += ["-o", output]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode == 1:
            raise RefusedError(process.stderr)
        assert process.returncode == 0, f"status {process.returncode}: {process.stderr}"
        # NumPy reads bf16 back as two raw bytes.
        arrays = [np.load(output) for output in outputs]
        return [a.view(ml_dtypes.bfloat16) if a.dtype.kind == "V" else a for a in arrays]


def optimize(module, *flags):
    """What `ferrolect-opt` makes of MLIR text."""
    return subprocess.check_output(["ferrolect-opt", *flags], input=module, text=True)


def refusal(module, inputs, *options):
    """The message with which `ferrolect run` refuses."""
    try:
        run(module, inputs, *options)
    except RefusedError as error:
        return str(error)
    raise AssertionError("the run succeeded")
