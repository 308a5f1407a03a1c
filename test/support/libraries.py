"""Compiles MLIR text to files, and makes the Python package in runtime/python importable."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import RefusedError

PACKAGE = Path(__file__).parents[2] / "runtime/python/ferrolect"
sys.path.insert(0, str(PACKAGE.parent))

_FOLDER = tempfile.TemporaryDirectory()
_NUMBERS = itertools.count()


def compile_to(emit, module, *options):
    """The path of what `ferrolect compile` writes. It lasts as long as this process."""
    path = Path(_FOLDER.name, f"model{next(_NUMBERS)}.{emit}")
    source = path.with_suffix(".mlir")
    source.write_text(module)
    command = ["ferrolect", "compile", source, "--emit", emit, "-o", path, *options]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode == 1:
        raise RefusedError(process.stderr)
    assert process.returncode == 0, f"status {process.returncode}: {process.stderr}"
    return path


def load(module, *options):
    import ferrolect

    return ferrolect.Model(compile_to("so", module, *options))
