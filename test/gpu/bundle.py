# RUN: %python %s
"""A small bundle runs on bare Python under the mock driver, and notices a wrong result."""

import subprocess
import sys
import tempfile
from pathlib import Path

import gpu_bundle
import gpu_cases
import mock_cuda

mock_cuda.install()
with tempfile.TemporaryDirectory() as name:
    root = Path(name, "bundle")
    gpu_bundle.fill(root, [program := next(gpu_cases.resizes(1))])
    expected = root / "checked" / program.name / "out0"
    command = [sys.executable, "-ES", root / "check.py"]
    for status, verdict in [(0, "1 programs, 0 wrong"), (1, "result 0 differs")]:
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        assert process.returncode == status and verdict in process.stdout, process
        expected.write_bytes(bytes(byte ^ 0x40 for byte in expected.read_bytes()))
