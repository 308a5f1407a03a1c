# RUN: %python %s
"""Every mode of Resize agrees with ONNX's NumPy implementation, or else with ONNX Runtime."""

import itertools

import numpy as np
from onnx_models import Nodes, command, save, specification

random = np.random.default_rng(0)
COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
EXACT = [{"mode": "linear"}, *({"nearest_mode": rounding} for rounding in ROUNDINGS)]
TABULATED = [
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    {"mode": "cubic", "antialias": 1},
    {"mode": "linear", "antialias": 1},
]


def image(*shape):
    return random.standard_normal(shape, np.float32)


def resize(nodes, x, coordinates, *, region=None, scales=None, sizes=None, **attributes):
    attributes["coordinate_transformation_mode"] = coordinates
    nodes.add("Resize", x, region, scales, sizes, **attributes)


# Powers of two keep the reference's coordinates exact, so that it rounds its many ties as defined.
exact, tabulated = Nodes(19), Nodes(19)
for index, (coordinates, mode) in enumerate(itertools.product(COORDINATES, EXACT + TABULATED)):
    nodes = exact if mode in EXACT else tabulated
    if coordinates == "align_corners":
        resize(nodes, image(1, 2, 5, 7), coordinates, sizes=[1, 2, 9, 3], **mode)
    elif index % 2 and mode in TABULATED:
        # The reference takes the wrong neighbours where rounding leaves it just past a pixel.
        resize(nodes, image(1, 2, 3, 6), coordinates, scales=[1, 1, 2, 0.75], **mode)
    elif index % 2:
        resize(nodes, image(1, 2, 3, 7), coordinates, scales=[1, 1, 2, 0.5], **mode)
    else:
        resize(nodes, image(1, 3, 8, 2), coordinates, sizes=[1, 12, 1, 2], **mode)
exact.check()
tabulated.check(reference=specification)
text = command("import", save(exact.model()))
assert text.count("= image.resize") >= len(exact.nodes) and "graph.take" not in text

others = Nodes(19)
LINEAR, CROP = {"mode": "linear"}, "tf_crop_and_resize"
resize(others, image(7), "half_pixel", sizes=[11], **LINEAR)
resize(others, image(2, 3, 4, 5, 3), "half_pixel", sizes=[3, 3, 7, 2, 5], **LINEAR)
resize(others, image(5, 3, 4), "half_pixel_symmetric", scales=[1.3, 0.7], axes=[2, 0], **LINEAR)
resize(others, image(1, 1, 9, 8), "half_pixel", scales=np.float32([1, 1, 0.75, 1.5]), **LINEAR)
resize(others, image(1, 1, 9, 8), "half_pixel", sizes=np.int64([1, 1, 4, 11]), **TABULATED[2])
for policy in ["not_larger", "not_smaller"]:
    options = {"axes": [0, 1], "keep_aspect_ratio_policy": policy, **LINEAR}
    resize(others, image(6, 9, 2), "half_pixel", sizes=[4, 4], **options)
for mode in ["nearest", "linear", "cubic"]:
    options = {"region": [0.13, -0.2, 0.8, 1.1], "extrapolation_value": 7.0, "mode": mode}
    resize(others, image(6, 9), CROP, sizes=[4, 7], **options)
resize(others, random.integers(0, 256, (5, 4), np.uint8), "asymmetric", sizes=[10, 8])
resize(others, image(5, 4).astype(np.float64), "half_pixel", sizes=[7, 3], mode="cubic")
for options in [[], ["--no-specialize"]]:
    others.check(*options, reference=specification)

# Scales that are not exact in f32, and what only the older opsets have.
eleven, ten = Nodes(11), Nodes(10)
EMPTY = np.float32([]).tolist()
for coordinates in ["asymmetric", "tf_half_pixel_for_nn"]:
    options = {"region": EMPTY, "scales": [1, 1, 0.7, 1 / 3], "nearest_mode": "floor"}
    resize(eleven, image(1, 1, 10, 9), coordinates, **options)
resize(eleven, image(1, 1, 3, 4), "half_pixel", region=EMPTY, scales=EMPTY, sizes=[1, 1, 5, 7])
for mode in ["nearest", "linear"]:
    ten.add("Resize", image(1, 1, 7, 4), [1, 1, 0.6, 2.5], mode=mode)
eleven.check()
ten.check()
