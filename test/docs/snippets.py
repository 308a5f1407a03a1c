# RUN: %python %s %root %binaries %t
"""Runs the commands and snippets of the manual, each page in a folder that looks like the root.

Shell, Python and C blocks are run. MLIR is verified. Any other block is an excerpt, whose lines
must stand in a file that is compiled and tested.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import mock_cuda
import numpy as np
import onnx_models
from PIL import Image

ROOT, BINARIES, SCRATCH = map(Path, sys.argv[1:])
# The commands that are not run as they stand, what is run instead, and why.
REPLACED = [
    # A task builds, installs or runs this very test, so it need only exist.
    (r"^cargo xtask (\S+).*", r"xtask help \1"),
    (r"^cargo (build|test) .*", ":"),
    # These need the network.
    (r"^.*\b(cargo install|pip install) .*", ":"),
    (r"^python examples/classify.py .*", ":"),
    # These need a GPU and PyTorch.
    (r"^python (-m bench.gpu|test/support/gpu_streams.py).*", ":"),
    # test/gpu/bundle.py runs a smaller bundle.
    (r"^tar xf ferrolect-gpu.*", ":"),
    (r"(--cases|--count) \d+", r"\1 1"),
    (r"^python |\btarget/venv/bin/python ", f"{sys.executable} "),
    (r"\bFILE\b", "examples/clock/test/fibonacci.mlir"),
    (r"/usr/lib/llvm-22", str(Path(shutil.which("mlir-opt")).parents[1])),
]
OPTIONAL_PROGRAMS = ["iree-compile"]

T = "tensor<2x3xf32>"
MODEL = f"""func.func @main(%x: {T} {{graph.name = "pixels"}}) -> {T} {{
  %y = graph.abs %x : ({T}) -> {T}
  return %y : {T}
}}"""
ONNX_MODEL = """g (float[n, m] input_ids, float[n, m] attention_mask) => (float[n, m] y) {
  y = Mul(input_ids, attention_mask)
}"""
ARRAYS = {"scores": (2, 768), "bias": (768,)} | dict.fromkeys(["x", "ids", "mask", "image"], (2, 3))
# What a page's files hold, where that differs from the above.
ARRAYS_BY_PAGE = {"README.md": {"x": (2, 768)}}
MODEL_BY_PAGE = {"interop.md": "func.func @main() { return }"}
ONNX_MODEL_BY_PAGE = {"profiling.md": "g (float[n, m] x) => (float[n, m] y) { y = Abs(x) }"}

PYTHON = """import sys, numpy
sys.path.insert(0, "runtime/python")
x = numpy.load("x.npy")
"""
C = """#include <stdlib.h>
{includes}
static void fail(const char *message) {{ abort(); }}
static void use(const void *data, const int64_t *shape) {{ if (shape[1] != 3) abort(); }}
int main(void) {{
  int64_t rows = 2;
  float pixels[6] = {{0}};
  {body}
}}"""


def prepare(page):
    folder = SCRATCH / page.stem
    (folder / "target").mkdir(parents=True)
    (folder / "target/release").symlink_to(BINARIES)
    for name in ["examples", "runtime", "test", "tools"]:
        (folder / name).symlink_to(ROOT / name)
    os.chdir(folder)
    Path("model.mlir").write_text(MODEL_BY_PAGE.get(page.name, MODEL))
    Path("model.tosa.mlir").write_text(MODEL.replace("graph.abs", "tosa.abs"))
    shutil.copy(onnx_models.save(ONNX_MODEL_BY_PAGE.get(page.name, ONNX_MODEL)), "model.onnx")
    for name, shape in (ARRAYS | ARRAYS_BY_PAGE.get(page.name, {})).items():
        np.save(name, np.ones(shape, np.float32))
    Path("frame.png").symlink_to(SCRATCH / "frame.png")


def run(command):
    process = subprocess.run(command, capture_output=True, input=b"", check=False)
    assert process.returncode == 0, process.stderr.decode()


def shell(text):
    if any(program in text and not shutil.which(program) for program in OPTIONAL_PROGRAMS):
        return
    for pattern, replacement in REPLACED:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    run(["bash", "-euo", "pipefail", "-c", text])


def python(text):
    # A configuration is lit's to run.
    if text.startswith("import lit"):
        Path("lit.cfg").write_text(text)
        Path("passes.mlir").write_text("// RUN" + ": true")
        run([sys.executable, shutil.which("lit"), "passes.mlir"])
    elif text.startswith('"'):
        excerpt(text)
    else:
        run([sys.executable, "-c", PYTHON + text])


def c(text):
    includes, body = text.split("\n\n", 1)
    Path("main.c").write_text(C.format(includes=includes, body=body))
    shell("cc -Wall -Werror main.c ./libmodel.so -o main && ./main")


def mlir(text):
    """Values that a fragment does not define get the types that its uses ask for."""
    if named := re.match(r"// (\S+\.mlir)\n", text):
        Path(named[1]).write_text(text)
    if "call_kernel @scan" in text:
        text += "func.func private @scan(memref<?xf32>, memref<?xf32>)"
    types = {}
    while True:
        heads = [f'%{name} = "any.value"() : () -> ({kind})\n' for name, kind in types.items()]
        command = ["ferrolect-opt", "--allow-unregistered-dialect"]
        source = "".join(heads) + text
        process = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        if not types and "undeclared SSA value" in process.stderr:
            defined = re.findall(r"%(\w+)(?=[%\w, ]*(?::\d+)? = )", text)
            types = {name: "none" for name in re.findall(r"%(\w+)", text) if name not in defined}
            assert types, process.stderr
        elif use := re.search(r"value '%(\w+)' expects .*: '(.*)' vs 'none'", process.stderr):
            types[use[1]] = use[2]
        else:
            assert process.returncode == 0, process.stderr
            return


def excerpt(text):
    """Imports may differ, as may the text of a dependency's address."""
    skipped = ("use ", "//", "ferrolect-")
    lines = [line.strip() for line in text.splitlines() if not line.strip().startswith(skipped)]
    assert any(all(line in source for line in lines) for source in SOURCES), "it is in no source"


SOURCES = [
    path.read_text()
    for folder in ["dialects", "examples", "framework", "passes", "test/support", "tools"]
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".rs", ".td", ".toml")
]
CHECKS = {"sh": shell, "python": python, "c": c, "mlir": mlir}

mock_cuda.install()
shutil.rmtree(SCRATCH, ignore_errors=True)
SCRATCH.mkdir()
Image.new("RGB", (1920, 1080)).save(SCRATCH / "frame.png")
failures, count = [], 0
for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
    prepare(page)
    for language, text in re.findall(r"^ *```(\w+)\n(.*?)^ *```", page.read_text(), re.S | re.M):
        # Output is not checked, and the tutorial's own tests run its dialect.
        if language == "text" or (language == "mlir" and "clock" in text):
            continue
        count += 1
        try:
            CHECKS.get(language, excerpt)(textwrap.dedent(text))
        except AssertionError as error:
            failures.append(f"{page.name}:\n{text}{error}")
assert count and not failures, "\n\n".join(failures)
