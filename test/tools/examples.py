# RUN: %python %s %examples %t.png
"""The examples agree with NumPy, and the demo turns a JPEG into the right PNG."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import run
from PIL import Image

examples, picture = map(Path, sys.argv[1:])
random = np.random.default_rng(0)


def resized(image, height, width):
    """Bilinear, with pixel centres lined up, in float64."""
    for axis, size in [(0, height), (1, width)]:
        old = image.shape[axis]
        position = np.clip((np.arange(size) + 0.5) * old / size - 0.5, 0, old - 1)
        low = position.astype(int)
        weight = (position - low).reshape([-1 if other == axis else 1 for other in range(3)])
        high = np.minimum(low + 1, old - 1)
        image = image.take(low, axis) * (1 - weight) + image.take(high, axis) * weight
    return image


scores = (random.standard_normal((33, 768)) * 8).astype(np.float32)
scores[0, :4] = [np.nan, np.inf, -np.inf, 200]
bias = random.standard_normal(768).astype(np.float32)
with np.errstate(invalid="ignore"):
    x = (scores + bias).astype(np.float64)
    mish = x * np.tanh(np.logaddexp(x, 0))
for options in [[], ["--no-specialize"]]:
    [actual] = run(examples / "elementwise.mlir", [scores, bias], *options)
    np.testing.assert_allclose(actual, np.where(np.isfinite(mish), mish, 0), rtol=1e-6)

frame = random.integers(0, 256, (1, 1080, 1920, 3), np.uint8)
[actual] = run(examples / "preprocess.mlir", [frame])
mean, deviation = np.float32([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]])
np.testing.assert_allclose(actual[0], (resized(frame[0], 224, 224) - mean) / deviation, atol=2e-6)

photograph = examples / "astronaut.jpg"
command = ["ferrolect", "run", examples / "demo.mlir", "-i", photograph, "-o", picture]
subprocess.run(command, check=True)
unit = np.clip((resized(np.asarray(Image.open(photograph), np.float64), 768, 768) - 20) / 210, 0, 1)
error = np.abs(np.asarray(Image.open(picture)) - unit ** np.array([0.8, 1.0, 1.35]) * 255)
# Rounding alone gives a mean of a quarter. JPEG decoders may differ by a few levels here and there.
assert error.mean() < 0.5, error.mean()
