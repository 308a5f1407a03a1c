"""Checks Ferrolect's kernels on this machine's GPU. It needs NVIDIA's driver and Python 3.10."""

import argparse
import ctypes
import json
import struct
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ferrolect.interface import FerrolectError, Input, Output, Session, Type

CHECKED = Path(__file__).parent / "checked"
WORKERS = 8
#: For each float: its unsigned twin in `struct`, and the bits of its infinity.
FLOATS = {
    Type.F16: ("H", 0x7C00),
    Type.BF16: ("H", 0x7F80),
    Type.F32: ("I", 0x7F80 << 16),
    Type.F64: ("Q", 0x7FF << 52),
}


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


def check_apart(folder: Path) -> str:
    """What is wrong with a program. It gets a process, since a fault spoils a whole context."""
    command = [sys.executable, __file__, folder.name]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode == 0:
        return ""
    return f"{folder.name}, status {process.returncode}:\n{process.stdout}{process.stderr}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="programs to run in this process; by default all")
    if names := parser.parse_args().names:
        failures = [failure for name in names for failure in differences(CHECKED / name)]
        print(*failures, sep="\n")
        return bool(failures)
    folders = sorted(CHECKED.iterdir())
    with ThreadPoolExecutor(WORKERS) as pool:
        failures = list(filter(None, pool.map(check_apart, folders)))
    print(*failures, f"{len(folders)} programs, {len(failures)} wrong", sep="\n")
    return bool(failures)


try:
    sys.exit(main())
except (FerrolectError, OSError) as error:
    sys.exit(f"error: {error}")
