# RUN: %python %s
"""Weights are read in every encoding, and from other files only within the model's folder."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import harness
import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx_models import FOLDER, agree, command, parse, refusal, save

random = np.random.default_rng(0)


def returning(tensors):
    model = parse("g () => () {}")
    model.graph.initializer.extend(tensors)
    model.graph.output.extend(onnx.ValueInfoProto(name=tensor.name) for tensor in tensors)
    return model


def check(path, arrays):
    for actual, expected in zip(harness.run(path, [], results=len(arrays)), arrays, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


arrays, tensors = [], []
for dtype in harness.DTYPES.values():
    for count in [3, 20_000]:
        array = random.integers(-1 if dtype is np.bool_ else -100, 100, count).astype(dtype)
        number = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensors.append(numpy_helper.from_array(array, f"raw{len(arrays)}"))
        tensors.append(helper.make_tensor(f"listed{len(arrays)}", number, [count], array))
        arrays += [array, array]
check(path := save(returning(tensors)), arrays)
command("import", path, "-o", imported := path.with_suffix(".mlir"))
check(imported, arrays)
assert "dense_resource<w_raw" in imported.read_text()

# Each direction of a recurrent layer has its part of a weight as a constant of its own.
layer = parse("""g (float[length, 2, 40] x) => (float[] y) {
  y = GRU<direction = "bidirectional", hidden_size = 64>(x, w, r)
}""")
for name, columns in [("w", 40), ("r", 64)]:
    matrices = random.standard_normal((2, 3 * 64, columns), np.float32) / 8
    layer.graph.initializer.append(numpy_helper.from_array(matrices, name))
agree(layer, [random.standard_normal((3, 2, 40), np.float32)])
assert re.search(r"resource<\w+> : tensor<1x192x40x", command("import", save(layer)))

root = Path(FOLDER.name)
folder = root / "a modèl"
(folder / "sub").mkdir(parents=True)
weight = random.random(5000, np.float32)
for file in [folder / "sub/w.bin", root / "outside.bin", root / "a modèl too"]:
    file.write_bytes(b"odd" + weight.tobytes())


def external(location, offset=3):
    tensor = numpy_helper.from_array(weight, "w")
    onnx.external_data_helper.set_external_data(tensor, "w", offset)
    tensor.external_data[0].value = str(location)
    tensor.ClearField("raw_data")
    return Path(shutil.copy(save(returning([tensor])), folder / "model.onnx"))


(folder / "inner").symlink_to("sub/w.bin")
(folder / "outer").symlink_to("../outside.bin")
(folder / "sibling").symlink_to("../a modèl too")
(folder / "up").symlink_to("..")
for location in ["sub/w.bin", "./inner"]:
    check(external(location), [weight])
OUTSIDE = ["../outside.bin", "sub/../../outside.bin", "outer", "sibling", "up/outside.bin"]
for location, offset, cause in [
    *((location, 3, "outside the model's folder") for location in OUTSIDE),
    (root / "outside.bin", 3, "outside the model's folder"),
    ("missing.bin", 3, "No such file"),
    ("sub", 3, "is not a file"),
    ("sub/w.bin", 4, "cut short"),
    ("sub/w.bin", 2**64 - 1, "cut short"),
]:
    message = refusal("run", external(location, offset))
    assert "initializer 'w'" in message and cause in message, message

# A model hub's cache links the model and its data alike into a folder of blobs.
(snapshot := root / "snapshot").mkdir()
(snapshot / "model.onnx").symlink_to(external("data"))
(snapshot / "data").symlink_to(folder / "sub/w.bin")
check(snapshot / "model.onnx", [weight])

short = numpy_helper.from_array(weight, "w")
short.dims[0] += 1
assert "holds 20000 bytes" in refusal("run", save(returning([short])))


def peak_bytes(layers, is_external):
    """The most memory that a run holds, mapped files included, with 8 MB of weights a layer."""
    model = parse("g (float[8, 1448] h0) => () {}")
    for index in range(layers):
        matrix = numpy_helper.from_array(random.random((1448, 1448), np.float32), f"w{index}")
        operands = [f"h{index}", matrix.name], [f"h{index + 1}"]
        model.graph.initializer.append(matrix)
        model.graph.node.append(helper.make_node("Gemm", *operands, transB=index % 2))
    model.graph.output.add(name=f"h{layers}")
    onnx.save(
        model, path := root / f"{layers}{is_external}.onnx", save_as_external_data=is_external
    )
    np.save(root / "h0.npy", np.ones((8, 1448), np.float32))
    # A child starts from its parent's peak, so a fresh process has to be the parent.
    report = "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    script = f"import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]); {report}"
    run = ["ferrolect", "run", path, "-i", root / "h0.npy"]
    return int(subprocess.check_output([sys.executable, "-c", script, *run]))


for is_external in [False, True]:
    growth = peak_bytes(14, is_external) - peak_bytes(2, is_external)
    assert growth < 1.3 * 12 * 1448**2 * 4, growth
