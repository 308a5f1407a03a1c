"""Compares `ferrolect run` with ONNX Runtime on whole networks. `cargo xtask onnx-models` runs it.

Models are fetched or exported once, into a folder that keeps them.
"""

import argparse
import re
import subprocess
import sys
import warnings
from pathlib import Path

import harness
import numpy as np
import onnxruntime

from bench import models
from bench.reference import error_of_range

#: As a share of each output's range.
TOLERANCE = 1e-4
SENTENCES = [(1, 1), (1, 7), (1, 128), (3, 33), (8, 64), (2, 512)]
EXPORTERS = ["dynamo", "torchscript"]


def sentences(batch, length):
    """Random tokens in two segments. Every row but the first ends in padding."""
    random = np.random.default_rng(length)
    ends = np.array([length, *random.integers(1, length + 1, batch - 1)])[:, None]
    return {
        "input_ids": random.integers(0, models.MINILM_VOCABULARY, (batch, length)),
        "attention_mask": np.int64(np.arange(length) < ends),
        "token_type_ids": np.int64(np.arange(length) > ends // 2),
    }


def pretrained(folder, wanted):
    """Each check is a name, a model, its inputs, what to run in its place, and options."""
    for name in filter(wanted, models.NETWORKS):
        path = models.cached(name, folder)
        if name != "minilm":
            yield name, path, models.NETWORKS[name].inputs(), path, []
            continue
        library = folder / "libminilm.so"
        subprocess.run(["ferrolect", "compile", path, "--emit", "so", "-o", library], check=True)
        for batch, length in SENTENCES:
            label, inputs = f"{name}, {batch}x{length}", sentences(batch, length)
            yield label, path, inputs, path, []
            yield f"{label}, compiled once", path, inputs, library, []


def export(name, exporter, path):
    """Leaves open the extents of tokens and, with the older exporter, the batch of anything."""
    import torch
    from architectures import ARCHITECTURES

    torch.manual_seed(0)
    module, inputs = ARCHITECTURES[name]()
    names = [f"x{index}" for index in range(len(inputs))]
    axes = [[0] if x.is_floating_point() else [0, 1] for x in inputs]
    if exporter == "dynamo":
        shapes = torch.export.ShapesCollection()
        for x, own in zip(inputs, axes, strict=True):
            shapes[x] = dict.fromkeys(own, torch.export.Dim.AUTO)
        options = {"dynamic_shapes": shapes, "external_data": False, "verbose": False}
    else:
        options = {"dynamic_axes": dict(zip(names, axes, strict=True)), "dynamo": False}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module.eval(), inputs, path, input_names=names, **options)
    np.savez(path.with_suffix(".npz"), **dict(zip(names, inputs, strict=True)))


def architectures(folder, wanted):
    from architectures import ARCHITECTURES

    for name, exporter in ((name, own) for name in ARCHITECTURES for own in EXPORTERS):
        label, path = f"{name}, {exporter}", folder / f"{name}.{exporter}.onnx"
        if not wanted(label):
            continue
        if not path.with_suffix(".npz").exists():
            export(name, exporter, path)
        inputs = dict(np.load(path.with_suffix(".npz")))
        yield label, path, inputs, path, []
        if exporter == "torchscript" or inputs["x0"].dtype.kind == "i":
            yield f"{label}, dynamic", path, inputs, path, ["--no-specialize"]


def check(label, path, inputs, program, options):
    expected = onnxruntime.InferenceSession(path).run(None, inputs)
    try:
        actual = harness.run(program, inputs.values(), *options, results=len(expected))
    except (harness.RefusedError, AssertionError) as failure:
        print(f"{label}: FAILED: {failure}", flush=True)
        return False
    error = max(
        error_of_range(got, wanted) if got.shape == wanted.shape else np.inf
        for got, wanted in zip(actual, expected, strict=True)
    )
    print(f"{label}: {error:.1e} of the range{'' if error <= TOLERANCE else ': WRONG'}", flush=True)
    return error <= TOLERANCE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--architectures", action="store_true")
    parser.add_argument("--only", type=re.compile, default="")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    suite = architectures if arguments.architectures else pretrained
    passed = [check(*own) for own in suite(arguments.folder, arguments.only.search)]
    print(f"{sum(passed)} of {len(passed)} agree within {TOLERANCE} of the range")
    sys.exit(not passed or not all(passed))
