# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Bad files, indices and sizes are refused with their cause, and the output stays as it was."""

import resource
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx_models
from PIL import Image

Path("out.npy").write_text("precious")


def assert_refused(model, inputs, *causes, options=(), **settings):
    command = ["ferrolect", "run", model, *options, "-o", "out.npy"]
    command += [part for name in inputs for part in ("-i", name)]
    process = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    assert process.returncode == 1, (command, process.returncode, process.stderr)
    assert all(cause in process.stderr for cause in causes), (command, process.stderr)
    assert Path("out.npy").read_text() == "precious"


def write(name, op, operands, result):
    arguments = ", ".join(f"%x{n}: {kind}" for n, kind in enumerate(operands))
    names = ", ".join(f"%x{n}" for n in range(len(operands)))
    Path(name).write_text(f"""func.func @main({arguments}) -> {result} {{
      %y = graph.{op} {names} : ({", ".join(operands)}) -> {result}
      return %y : {result}
    }}""")


T = "tensor<?x?xf32>"
write("model.mlir", "abs", [T], T)
np.save("x.npy", np.ones((4, 4), np.float32))
np.savez("x.npz", x=np.ones(4))
Path("x.csv").write_text("1,2\n3,4\n")
noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8))
for name in ["x.png", "x.jpg", "x.gif"]:
    noise.save(name)
subprocess.run(["ferrolect-opt", "model.mlir", "--emit-bytecode", "-o", "model.mlirbc"], check=True)
subprocess.run(["ferrolect", "compile", "model.mlir", "--emit", "so", "-o", "model.so"], check=True)
onnx.save(onnx_models.parse("g (float[n, 4] x) => (float[n, 4] y) { y = Abs(x) }"), "model.onnx")
Path("empty").touch()
Path("empty.onnx").touch()
Path("picture.onnx").symlink_to("x.png")
Path("folder").mkdir()


def cut(name):
    contents = Path(name).read_bytes()
    Path(f"cut-{name}").write_bytes(contents[: len(contents) * 3 // 4])
    return f"cut-{name}"


for model, cause in [
    ("empty", "has no function"),
    ("folder", "Is a directory"),
    ("x.npy", "not MLIR text or bytecode"),
    ("x.png", "not MLIR text or bytecode"),
    (cut("model.mlir"), "expected"),
    (cut("model.mlirbc"), "attempting to parse"),
    (cut("model.so"), "cut short"),
    ("empty.onnx", "the file is empty"),
    *[(name, "ONNX") for name in ["picture.onnx", cut("model.onnx")]],
]:
    assert_refused(model, ["x.npy"], model, cause)

for tensor, cause in [
    ("empty", "the file is empty"),
    ("folder", "Is a directory"),
    *[(name, "not a .npy, PNG or JPEG") for name in ["model.mlir", "x.npz", "x.csv", "x.gif"]],
    (cut("x.npy"), "truncated"),
    (cut("x.jpg"), "truncated"),
    (cut("x.png"), "unexpected end of file"),
]:
    assert_refused("model.mlir", [tensor], f"'{tensor}'", cause)

np.save("double.npy", np.ones((4, 4)))
np.save("wide.npy", np.ones((4, 5), np.float32))
assert_refused("model.onnx", ["double.npy"], "astype", "float32")
assert_refused("model.onnx", ["wide.npy"], "?x4xf32", "4x5xf32")

write("take.mlir", "take", [T, "tensor<?xi64>"], T)
for index in [4, -5, 2**63 - 1, -(2**63)]:
    np.save("indices.npy", [0, index, 1])
    for options in [[], ["--no-specialize"]]:
        causes = ["take.mlir:2:", "graph.take", str(index), "out of range"]
        assert_refused("take.mlir", ["x.npy", "indices.npy"], *causes, options=options)


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


CUBE = "tensor<?x?x?xf32>"
write("repeat.mlir", "broadcast_to", [T, "!dims.shape<3>"], CUBE)
for extent, cause, settings in [
    (2**62, "overflows", {}),
    (2**45, "not enough memory", {}),
    (2**25, "not enough memory", {"preexec_fn": cap}),
    (-1, "-1", {}),
]:
    np.save("shape.npy", [extent, 4, 4])
    assert_refused("repeat.mlir", ["x.npy", "shape.npy"], cause, str(extent), **settings)
