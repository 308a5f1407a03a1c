# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Files as people save them give the values that NumPy and Pillow read from them."""

import os
import subprocess
from pathlib import Path

import harness
import numpy as np
import onnx
import onnx_models
from PIL import Image, ImageOps

Path("Mes modèles (été)").mkdir()
os.chdir("Mes modèles (été)")
MODEL, RESULT = Path("un modèle.mlir").absolute(), Path("le résultat.npy").absolute()
random = np.random.default_rng(0)


def identity(kind):
    return f"// Déjà vu.\nfunc.func @main(%x: {kind}) -> {kind} {{\n\treturn %x : {kind}\n}}"


def run(model, path):
    subprocess.run(["ferrolect", "run", model, "-i", path, "-o", RESULT], check=True)
    return np.load(RESULT)


def read(path, kind, encoding="utf-8", newline="\n"):
    MODEL.write_text(identity(kind), encoding, newline=newline)
    return run(MODEL, path)


def read_with_onnx(path, like):
    element = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(like.dtype))
    kind = element.lower() + (str(list(like.shape)) if like.shape else "")
    model = onnx_models.parse(f"g ({kind} x) => ({kind} y) {{ y = Identity(x) }}")
    onnx.save(model, "un modèle.onnx")
    return run("un modèle.onnx", path)


block = random.random((2, 3, 4), np.float32)
for array in [
    np.asfortranarray(block),
    block.astype(">f8"),
    np.asfortranarray(block * 1000).astype(">i2"),
    np.float32(2.5),
    np.zeros((3, 0), np.int64),
    block < 0.5,
]:
    np.save("entrée 1.npy", array)
    native = np.asarray(array, array.dtype.newbyteorder("="))
    kind = harness.type_of(native)
    for actual in [read("entrée 1.npy", kind), read_with_onnx("entrée 1.npy", native)]:
        np.testing.assert_array_equal(actual, native, strict=True)

for version in [(1, 0), (2, 0), (3, 0)]:
    with Path("a=b.npy").open("wb") as file:
        np.lib.format.write_array(file, block, version)
    for encoding, newline in [("utf-8-sig", "\r\n"), ("cp1252", "\n")]:
        assert (read("a=b.npy", harness.type_of(block), encoding, newline) == block).all()
        subprocess.run(["ferrolect-opt", MODEL, "-o", "à relire.mlir"], check=True)

for output, stage in [("lib modèle-2.so", "so"), ("modèle 2.o", "obj")]:
    subprocess.run(["ferrolect", "compile", MODEL, "--emit", stage, "-o", output], check=True)
subprocess.run(["cc", "-fsyntax-only", "-Werror", "-xc", "lib modèle-2.h"], check=True)
assert (harness.run(Path("lib modèle-2.so"), [block])[0] == block).all()

RGB = "tensor<?x?x3xui8>"
photo = Image.fromarray(random.integers(0, 256, (5, 7, 4), np.uint8))
for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]:
    photo.convert(mode).save("écran 1.PNG")
    expected = Image.open("écran 1.PNG").convert("RGBA").convert("RGB")
    np.testing.assert_array_equal(read("écran 1.PNG", RGB), expected, mode)

deep = random.integers(0, 65536, (5, 7), np.uint16)
Image.fromarray(deep).save("deep.png")
np.testing.assert_array_equal(read("deep.png", "tensor<?x?xui16>"), deep)
np.testing.assert_array_equal(read("deep.png", "tensor<?x?xui8>"), np.round(deep / 257))

# Flat blocks, on which JPEG decoders agree to within their rounding.
tiles = photo.convert("RGB").resize((7 * 8, 5 * 8), Image.Resampling.NEAREST)
ORIENTATION = 0x0112
for orientation, mode in enumerate(["RGB", "L", "CMYK", "RGB"] * 2, start=1):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    options = {"exif": exif, "subsampling": 0, "quality": 100, "progressive": orientation > 4}
    tiles.convert(mode).save("IMG 1.jpeg", **options)
    expected = np.array(ImageOps.exif_transpose(Image.open("IMG 1.jpeg")).convert("RGB"), int)
    np.testing.assert_allclose(read("IMG 1.jpeg", RGB), expected, atol=2, err_msg=mode)
planes = expected.transpose(2, 0, 1)[None].astype(np.float32)
np.testing.assert_allclose(read_with_onnx("IMG 1.jpeg", planes), planes, atol=2)

# The contents decide the format, not the name.
Path("deep.png").rename("deep.jpg")
np.testing.assert_array_equal(read("deep.jpg", "tensor<?x?xui16>"), deep)
