# RUN: %python %s
"""A long compilation shows its stage on a terminal, and clears the line afterwards."""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

from onnx_models import FOLDER, save

# The compilation lasts until this test lets the C compiler go on.
compiler = Path(FOLDER.name, "slow-cc")
os.mkfifo(gate := compiler.with_name("gate"))
compiler.write_text(f'#!/bin/sh\ncat "{gate}" && exec cc "$@"')
compiler.chmod(0o755)
model = save("g (float[2] x) => (float[2] y) { y = Relu(x) }")
command = ["ferrolect", "compile", model, "--emit", "so", "-o", model.with_suffix(".so")]
environment = os.environ | {"CC": str(compiler), "TERM": "xterm"}

screen, terminal = pty.openpty()
with subprocess.Popen(command, stderr=terminal, env=environment) as process:
    os.close(terminal)
    shown = b""
    while b" s: link" not in shown:
        shown += os.read(screen, 1000)
    gate.write_text("")
    with contextlib.suppress(OSError):
        while rest := os.read(screen, 1000):
            shown += rest
assert process.returncode == 0, shown
assert shown.startswith(b"\r\x1b[Kcompiling, ") and shown.endswith(b"\r\x1b[K"), shown
