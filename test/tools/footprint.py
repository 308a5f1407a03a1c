# RUN: %python %s
"""Only the first call allocates, and calls take no more stack than docs/limits.md says."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import onnx_models

STACK_BYTES = 5 << 18
PROGRAM = Path(__file__).with_name("Inputs") / "footprint.c"

NETWORK = """g (float[1, 16, 32, 32] x, float[60, 32] m, int64[5] rows) => (y) {
  convolved = Conv(x, w)
  twice = Constant<value_floats = [1.0, 1.0, 2.0, 2.0]>()
  resized = Resize<mode = "linear">(convolved, "", twice)
  product = MatMul(resized, m)
  picked = Gather<axis = 2>(product, rows)
  y = Softmax(picked)
}"""
WEIGHT = f"<float[16, 16, 3, 3] w = {{{', '.join(map(str, range(16 * 16 * 9)))}}}> {{"
# Each step would keep a row of its own, of the greatest length that a call may have.
ROWS = "g (double[n, m] v0) => (v6) {"
ROWS += " ".join(f"v{step + 1} = Softmax(v{step})" for step in range(6)) + "}"


def check(model):
    with tempfile.TemporaryDirectory() as folder:
        library, program = Path(folder, "model.so"), Path(folder, "footprint")
        onnx_models.command("compile", model, "--emit", "so", "-o", library)
        subprocess.run(["cc", "-O1", f"-I{folder}", PROGRAM, library, "-o", program], check=True)
        # The pool's threads must ignore this.
        printed = subprocess.check_output(program, env=os.environ | {"RUST_MIN_STACK": "16384"})
    first, *later, stack = map(int, printed.split())
    print(f"{model.name}: {first} allocations, then {later}; {stack >> 10} KiB of stack")
    assert first > 0 and later == [0, 0, 0] and stack <= STACK_BYTES


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", type=Path, nargs="*")
for model in parser.parse_args().models or map(
    onnx_models.save, [NETWORK.replace("{", WEIGHT, 1), ROWS]
):
    check(model)
