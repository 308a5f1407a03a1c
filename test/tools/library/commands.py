# RUN: %python %s
"""`run` and `bench` take libraries, also those of the first release, and refuse other files."""

import json
import os
import subprocess
from pathlib import Path
from unittest.mock import patch

import harness
import libraries
import numpy as np

INPUTS = Path(__file__).with_name("Inputs")
MODULE = (INPUTS / "scale.mlir").read_text()
library = libraries.compile_to("so", MODULE)
folder = library.parent
x, y = np.random.default_rng(0).normal(size=(2, 50, 3)).astype(np.float32)


def assert_refused(model, text, *options, inputs=(x, y)):
    message = harness.refusal(model, inputs, *options)
    assert text in message, message


scaled, less = harness.run(library, [x, y], results=2)
np.testing.assert_array_equal(scaled, x * np.float32([1, 2, 4]) + y)
np.testing.assert_array_equal(less, x < y)

np.save(folder / "x.npy", x)
command = ["ferrolect", "bench", library.name, "-i", "x.npy", "-i", "pixels=x.npy", "--runs", "3"]
report = json.loads(subprocess.check_output([*command, "--json"], cwd=folder))
assert sorted(report) == ["compile_ms", "median_us", "min_us", "runs"], report

assert_refused(library, "--cpu cannot change", "--cpu", "haswell")
assert_refused(library, "--target cannot change", "--target", "cuda")
(short := folder / "short.so").write_bytes(library.read_bytes()[:20_000])
assert_refused(short, "the file is cut short")
assert_refused(libraries.compile_to("obj", MODULE), "cannot load")


def hand_written(name, *flags):
    command = ["cc", "-shared", "-fPIC", INPUTS / "version_1.c", *flags, "-o", folder / name]
    subprocess.run(command, check=True)
    return folder / name


first, v = hand_written("first.so", "-DVERSION=1"), np.int32([1, -2, 3])
np.testing.assert_array_equal(harness.run(first, [v])[0], -v)
assert_refused(first, "too long", inputs=[np.tile(v, 30)])
assert_refused(hand_written("future.so", "-DVERSION=1000"), "its interface has version 1000")
foreign = hand_written("foreign.so", "-DVERSION=1", "-Dferrolect_get_model=other")
assert_refused(foreign, "it was not made by `ferrolect compile --emit so`")


def assert_not_compiled(text, *options):
    before = set(folder.glob("*.[sh]*"))
    try:
        libraries.compile_to("so", MODULE, *options)
        raise AssertionError("it compiled")
    except harness.RefusedError as error:
        assert text in str(error), error
    assert set(folder.glob("*.[sh]*")) == before


other = "aarch64" if os.uname().machine == "x86_64" else "x86_64"
assert_not_compiled("emit obj", "--triple", f"{other}-linux-gnu")
assert_not_compiled("ROCm is compile-only", "--target", "rocm")
with patch.dict(os.environ, CC=str(folder / "no-compiler")):
    assert_not_compiled("install a C compiler, or name one in CC")
