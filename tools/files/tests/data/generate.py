"""Writes the files in this folder with NumPy and Pillow, as users' files would be written."""

from pathlib import Path

import ml_dtypes
import numpy as np
from PIL import ExifTags, Image

HERE = Path(__file__).parent

counting = np.arange(24).reshape(2, 3, 4)
for name, array in {
    "f32": counting.astype("<f4"),
    "fortran-big-endian": np.asfortranarray(counting.astype(">i2")),
    "scalar": np.float64(2.5),
    "empty": np.zeros((3, 0), np.uint64),
    "bool": np.uint8([0, 1, 7]).view(np.bool_),
    "f16": np.float16([1, -2]),
    "bf16": np.array([1, -2], ml_dtypes.bfloat16),
    "complex": np.complex64([1j]),
    "records": np.zeros(1, [("x", "f4")]),
}.items():
    np.save(HERE / f"{name}.npy", array)

Image.fromarray(np.arange(18, dtype=np.uint8).reshape(2, 3, 3)).save(HERE / "rgb.png")
Image.fromarray(np.uint8([[10, 200]])).save(HERE / "grey.png")
Image.fromarray(np.uint16([[0, 25828, 25829, 65535]])).save(HERE / "grey16.png")

palette = Image.fromarray(np.uint8([[1, 0]]))
palette.putpalette([1, 2, 3, 40, 50, 60])
palette.save(HERE / "palette.png", transparency=0)

# Stored with black on the left; shown a quarter turn clockwise, with black on top.
exif = Image.Exif()
exif[ExifTags.Base.Orientation] = 6
halves = np.uint8([[0] * 8 + [255] * 8] * 8)
Image.fromarray(halves).save(HERE / "rotated.jpg", exif=exif, quality=100)
