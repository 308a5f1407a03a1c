"""A stand-in for NVIDIA's driver that interprets PTX on the CPU. driver.c lists its settings."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

_FOLDER = tempfile.TemporaryDirectory()


def install():
    """Makes it the driver of this process and of those that it starts, and returns it."""
    library = Path(_FOLDER.name, "libcuda.so.1")
    sources = sorted(Path(__file__).parent.glob("*.c"))
    flags = ["-O1", "-shared", "-fPIC", "-ffp-contract=off", "-Wl,-soname,libcuda.so"]
    subprocess.run(["cc", *flags, *sources, "-lm", "-o", library], check=True)
    library.with_name("libcuda.so").symlink_to(library)
    os.environ["LD_LIBRARY_PATH"] = _FOLDER.name
    driver = ctypes.CDLL(library)
    driver.mock_take_calls.restype = ctypes.c_char_p
    return driver
