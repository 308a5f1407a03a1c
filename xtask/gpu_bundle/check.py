"""Checks Ferrolect's kernels on this machine's GPU, and times them.

It needs NVIDIA's driver and Python 3.10. Where PyTorch is installed, torch.compile is timed too.
"""

import argparse
import ctypes
import functools
import importlib.util
import json
import math
import random
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from device import Device
from ferrolect.interface import CUDA, FerrolectError, Input, Output, Parameter, Session, Type
from workloads import Workload, workloads

HERE = Path(__file__).parent
#: For each float: its unsigned twin in `struct`, and the bits of its infinity.
FLOATS = {
    Type.F16: ("H", 0x7C00),
    Type.BF16: ("H", 0x7F80),
    Type.F32: ("I", 0x7F80 << 16),
    Type.F64: ("Q", 0x7FF << 52),
}
#: The types of the workloads, as `struct` and PyTorch spell them.
TIMED = {Type.F16: ("e", "float16"), Type.F32: ("f", "float32")}


def is_same(got: bytes, expected: bytes, element: Type) -> bool:
    """Bit for bit, but any NaN is as good as another."""
    if got == expected or len(got) != len(expected) or element not in FLOATS:
        return got == expected
    code, infinity = FLOATS[element]
    sign = 1 << 8 * struct.calcsize(code) - 1
    pairs = zip(struct.iter_unpack(code, got), struct.iter_unpack(code, expected), strict=True)
    return all(a == b or min(a % sign, b % sign) > infinity for (a,), (b,) in pairs)


def differences(folder: Path) -> Iterator[str]:
    """The names of the results that are not as they were when the bundle was packed."""
    session, case = Session(folder / "model.so"), json.loads((folder / "case.json").read_text())
    data = [(folder / f"in{index}").read_bytes() for index in range(len(session.inputs))]
    addresses = [ctypes.cast(ctypes.c_char_p(own), ctypes.c_void_p).value or 0 for own in data]
    types = [own.type for own in session.inputs]
    inputs = list(map(Input.at, addresses, types, case["shapes"]))
    for index, output in enumerate(session.call(inputs, [Output() for _ in session.outputs])):
        got, own = ctypes.string_at(output.data, output.size), session.outputs[index]
        if not is_same(got, (folder / f"out{index}").read_bytes(), own.type):
            yield f"{folder.name}: result {index} differs"


def shape(parameter: Parameter) -> list[int]:
    return [extent or 0 for extent in parameter.shape]


def size(parameter: Parameter) -> int:
    return math.prod(shape(parameter)) * struct.calcsize(TIMED[parameter.type][0])


def time_torch(device: Device, workload: Workload, inputs: list[Parameter], runs: int) -> float:
    import torch

    dtypes = [getattr(torch, TIMED[own.type][1]) for own in inputs]
    tensors = [
        torch.randn(shape(own), dtype=dtype, device="cuda")
        for own, dtype in zip(inputs, dtypes, strict=True)
    ]
    torch.compiler.reset()
    compiled = torch.compile(functools.partial(workload.peer, torch), dynamic=False)
    return device.microseconds(lambda: compiled(*tensors), runs)


def row(device: Device, workload: Workload, runs: int, has_torch: bool) -> str:
    session = Session(HERE / "timed" / f"{workload.name}.so")
    values = [random.gauss(0, 1) for _ in range(4099)]
    inputs = []
    for own in session.inputs:
        pattern = struct.pack(f"{len(values)}{TIMED[own.type][0]}", *values)
        inputs.append(Input.at(device.allocate(size(own), pattern), own.type, shape(own), CUDA))
    outputs = [Output(device=CUDA)]
    ours = device.microseconds(lambda: session.call(inputs, outputs), runs)

    # A copy that reads and writes as many bytes as the workload must.
    half = sum(map(size, session.inputs + session.outputs)) // 2
    target, source = device.allocate(half), device.allocate(half)
    copy = device.microseconds(lambda: device.copy(target, source, half), runs)
    for address in [target, source, *(own.data for own in inputs)]:
        device.free(address)

    peer = f"{time_torch(device, workload, session.inputs, runs):.1f}" if has_torch else "-"
    return f"| {workload.name} | {ours:.1f} | {copy:.1f} | {copy / ours:.0%} | {peer} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="calls in each timed batch")
    parser.add_argument("--no-torch", action="store_true", help="leave torch.compile out")
    arguments = parser.parse_args()

    device, folders = Device(), sorted((HERE / "checked").iterdir())
    failures = [failure for folder in folders for failure in differences(folder)]
    print(*failures, f"{device.name}: {len(folders)} programs, {len(failures)} wrong", sep="\n")

    has_torch = not arguments.no_torch and importlib.util.find_spec("torch") is not None
    print("\n| Workload | Ferrolect, µs | Copy, µs | Of copy bandwidth | torch.compile, µs |")
    print("|---|--:|--:|--:|--:|")
    for workload in workloads(int((HERE / "timed/rows").read_text())):
        print(row(device, workload, max(arguments.runs, 1), has_torch), flush=True)
    return bool(failures)


try:
    sys.exit(main())
except (FerrolectError, OSError) as error:
    sys.exit(f"error: {error}")
