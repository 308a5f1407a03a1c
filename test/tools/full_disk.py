# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""An output that cannot be written is named with its cause, and no file changes."""

import resource
import subprocess
from pathlib import Path

T = "tensor<4096xi32>"
Path("model.mlir").write_text(f"""func.func @main() -> {T} {{
  %c = graph.constant dense<{list(range(4096))}> : {T}
  return %c : {T}
}}""")
for name in ["out", "out.h"]:
    Path(name).write_text("precious")
Path("link").symlink_to("out")


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def assert_fails(command, *causes, **options):
    before = files()
    process = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)
    assert process.returncode == 1, (command, process.returncode, process.stderr)
    assert all(cause in process.stderr for cause in causes), (command, process.stderr)
    assert files() == before, command


RUN = ["ferrolect", "run", "model.mlir"]
COMPILE = ["ferrolect", "compile", "model.mlir", "--emit"]
OPT = ["ferrolect-opt", "model.mlir"]
for command in [RUN, [*COMPILE, "obj"], OPT]:
    for name in ["out", "link"]:
        assert_fails([*command, "-o", name], f"'{name}'", "File too large", preexec_fn=fill_disk)
    assert_fails([*command, "-o", "absent/out"], "'absent/out'", "No such file")
    assert_fails([*command, "-o", "."], "'.'", "Is a directory")
    with Path("/dev/full").open("w") as full:
        assert_fails(command, "No space left", stdout=full)
assert_fails([*COMPILE, "so", "-o", "out"], "File too large", preexec_fn=fill_disk)

# A link stays one, and a private file stays private.
Path("out").chmod(0o600)
for command, start in [(OPT, b"module"), (RUN, b"\x93NUMPY")]:
    subprocess.run([*command, "-o", "link"], check=True)
    assert Path("link").is_symlink() and Path("out").read_bytes().startswith(start)
    assert Path("out").stat().st_mode & 0o777 == 0o600
