# RUN: %python %s %t
"""`bench --profile` accounts for a call's time, launch by launch, and `--timing` for compiling."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

MODEL = """\
func.func @main(%x: tensor<?x256xf32>, %w: tensor<256x256xf32>) -> (tensor<?x256xf32>, tensor<?x256xf32>) {
  %e = graph.exp %x : (tensor<?x256xf32>) -> tensor<?x256xf32>
  %p = graph.matmul %x, %w : (tensor<?x256xf32>, tensor<256x256xf32>) -> tensor<?x256xf32> loc("product")
  return %e, %p : tensor<?x256xf32>, tensor<?x256xf32>
}"""  # noqa: E501

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
(folder / "model.mlir").write_text(MODEL)
np.save(folder / "x.npy", np.ones((96, 256), np.float32))
np.save(folder / "w.npy", np.ones((256, 256), np.float32))


def bench(*options):
    command = ["ferrolect", "bench", "model.mlir", "-i", "x.npy", "-i", "w.npy", "--runs", "3"]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)


# Sizes that arrive at run time are counted at run time.
process = bench("--profile", "--timing", "--json", "--no-specialize")
profile = json.loads(process.stdout)["profile"]
[exp] = [launch for launch in profile["launches"] if launch["ops"] == ["graph.exp:2:8"]]
assert (exp["bytes"], exp["flops"]) == (2 * 96 * 256 * 4, 0), exp
assert all(launch["us"] > 0 for launch in profile["launches"]), profile
assert profile["peak_gflops"] > 0 and all(rate > 0 for _, rate in profile["peak_gb_per_s"])

*stages, total = (line.split(maxsplit=2) for line in process.stderr.splitlines()[1:])
assert {"ferrolect-fuse", "generate machine code"} <= {name for _, _, name in stages}, stages
assert abs(sum(float(ms) for ms, _, _ in stages) - float(total[0])) < 0.01 * len(stages), total

assert ": product\n" in bench("--profile").stdout
assert "profile" not in json.loads(bench("--json").stdout)
refused = bench("--profile", "--target", "cuda", "--gpu", "sm_90")
assert refused.returncode == 1 and "for the CPU only" in refused.stderr, refused
