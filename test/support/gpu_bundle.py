"""Packs the bundle that checks kernels on a real GPU. `cargo xtask gpu-bundle` runs this.

Its expected values are what the PTX gives under the mock driver, once the oracles have accepted
them. That PTX has only correctly rounded instructions, so a GPU must give the very same bits.
"""

import argparse
import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import gpu_cases
import libraries
import mock_cuda
import oracle

SCRIPTS = Path(__file__).parents[2] / "xtask/gpu_bundle"
MOST_BYTES = 40_000_000


def record(program, folder):
    library, results = program.run_on_cuda("--gpu", "sm_80")
    folder.mkdir(parents=True)
    shutil.copy(library, folder / "model.so")
    (folder / "model.mlir").write_text(program.module)
    (folder / "case.json").write_text(json.dumps({"shapes": [x.shape for x in program.inputs]}))
    for stem, arrays in [("in", program.inputs), ("out", results)]:
        for index, array in enumerate(arrays):
            (folder / f"{stem}{index}").write_bytes(array.tobytes())


def fill(root, programs):
    shutil.copytree(SCRIPTS, root, ignore=shutil.ignore_patterns("__pycache__"))
    # Without its `__init__`, the package does not import NumPy.
    (root / "ferrolect").mkdir()
    shutil.copy(libraries.PACKAGE / "interface.py", root / "ferrolect")
    for program in programs:
        record(program, root / "checked" / program.name)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("archive", type=Path)
    archive = parser.parse_args().archive
    mock_cuda.install()
    programs = [
        *map(gpu_cases.every_op, oracle.TYPES),
        *map(gpu_cases.broadcasts, [False, True]),
        *gpu_cases.resizes(60),
        *map(gpu_cases.structured, ["static", "dynamic"]),
        *map(gpu_cases.scheduled, ["static", "dynamic"]),
    ]
    with tempfile.TemporaryDirectory(dir=archive.parent) as name:
        root, packed = Path(name, "ferrolect-gpu"), Path(name, "packed")
        fill(root, programs)
        with tarfile.open(packed, "w:xz", preset=3) as tar:
            tar.add(root, root.name)
        assert packed.stat().st_size < MOST_BYTES, f"the bundle has {packed.stat().st_size} bytes"
        packed.replace(archive)
    print(f"{archive}: {len(programs)} programs, {archive.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
