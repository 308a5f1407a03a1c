# RUN: %python %s
"""Ops agree with ONNX Runtime on random attributes that the node tests leave out, from opset 11 on.

Arguments: the seeds to try.
"""

import sys

import numpy as np
from onnx_models import Nodes

INT64 = np.iinfo(np.int64)


def floats(*shape):
    return random.standard_normal(shape, np.float32)


def integers(low, high, count=None):
    return random.integers(low, high + 1, count).tolist()


def pick(*choices):
    return choices[random.integers(len(choices))]


def window(rank, dilates=True):
    kernel = integers(1, 3, rank)
    attributes = {"kernel_shape": kernel, "strides": [integers(1, extent) for extent in kernel]}
    if random.random() < 0.4:
        return attributes | {"auto_pad": pick("VALID", "SAME_UPPER", "SAME_LOWER")}
    dilations = {"dilations": integers(1, 2, rank)} if dilates else {}
    return attributes | dilations | {"pads": [integers(0, extent - 1) for extent in kernel * 2]}


def convolutions(nodes):
    for op in ["Conv", "ConvTranspose"]:
        rank, groups, own, other = integers(1, 3), *integers(1, 3, 3)
        attributes, x = window(rank), floats(2, groups * own, *integers(5, 8, rank))
        channels = (groups * other, own) if op == "Conv" else (groups * own, other)
        if op == "ConvTranspose" and "pads" in attributes:
            attributes["output_padding"] = [integers(0, own - 1) for own in attributes["strides"]]
        weight, bias = floats(*channels, *attributes["kernel_shape"]), floats(groups * other)
        nodes.add(op, x, weight, pick(bias, None), group=groups, **attributes)


def poolings(nodes):
    for op in ["MaxPool", "AveragePool"]:
        rank = integers(1, 3)
        attributes = window(rank, op == "MaxPool" or nodes.opset >= 19)
        if "pads" in attributes:
            attributes["ceil_mode"] = integers(0, 1) if nodes.opset >= 22 else 0
        option = "storage_order" if op == "MaxPool" else "count_include_pad"
        attributes[option] = integers(0, 1)
        outputs = pick(1, 2) if op == "MaxPool" else 1
        nodes.add(op, floats(2, 2, *integers(5, 8, rank)), outputs=outputs, **attributes)


def layouts(nodes):
    x = floats(*integers(3, 5, 3))
    bounds = [*range(-7, 8), INT64.min]
    steps = [pick(-2, -1, 1, 3) for _ in range(2)]
    ends = [pick(*bounds, *[INT64.max] * (step > 0)) for step in steps]
    nodes.add("Slice", x, [pick(*bounds[:-1]), pick(*bounds[:-1])], ends, [-1, 0], steps)
    mode = pick("constant", "reflect", "edge", *["wrap"] * (nodes.opset >= 19))
    nodes.add("Pad", x, integers(-1 if mode == "constant" else 0, 2, 6), mode=mode)
    nodes.add("Reshape", x, pick([0, -1], [-1, 0, 1], [1, 1, -1]))
    nodes.add("Expand", floats(3, 1, 2), pick([1], [2, 1, 4, 1], [5, 2]))
    nodes.add("Gather", x, random.integers(-3, 3, pick((), (2,), (2, 2))), axis=integers(-3, 2))


def reductions(nodes):
    x, axis, keeps = floats(*integers(2, 5, 3)), integers(-3, 2), integers(0, 1)
    op = pick("Sum", "Mean", "Max", "Prod", "L1", "L2", "LogSumExp", "SumSquare")
    if nodes.opset >= (13 if op == "Sum" else 18):
        nodes.add(f"Reduce{op}", x, [axis], keepdims=keeps)
    else:
        nodes.add(f"Reduce{op}", x, axes=[axis], keepdims=keeps)
    nodes.add(pick("Softmax", "LogSoftmax", "Hardmax"), x, axis=axis)
    few = random.integers(0, 3, x.shape).astype(np.float32)
    nodes.add("Unique", few, outputs=4, sorted=integers(0, 1), **pick({}, {"axis": axis}))
    nodes.add("Det", floats(2, 4, 4))


def recurrences(nodes):
    op, gates, defaults = pick(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    direction = pick("forward", "reverse", "bidirectional")
    length, batch, features, hidden, sides = 4, 3, 2, 5, 1 + (direction == "bidirectional")
    attributes = {"direction": direction, "hidden_size": hidden} | pick({}, {"clip": 0.8})
    if op == "GRU":
        attributes["linear_before_reset"] = integers(0, 1)
    if op == "LSTM":
        attributes["input_forget"] = integers(0, 1)
    if random.random() < 0.3:
        attributes["activations"] = ["HardSigmoid", "Softsign", "Tanh"][:defaults] * sides
        attributes |= {"activation_alpha": [0.3] * sides, "activation_beta": [0.4] * sides}
    weights = [floats(sides, gates * hidden, columns) for columns in (features, hidden)]
    optional = [
        floats(sides, 2 * gates * hidden),
        np.int32([4, 1, 3]),
        floats(sides, batch, hidden),
    ]
    if op == "LSTM":
        optional += [floats(sides, batch, hidden), floats(sides, 3 * hidden)]
    operands = [floats(length, batch, features), *weights, *(pick(x, x, None) for x in optional)]
    nodes.add(op, *operands, outputs=2 + (op == "LSTM"), **attributes)


def detections(nodes):
    boxes, centred = random.random((2, 12, 4), np.float32), integers(0, 1)
    limits = [[integers(1, 8)], [0.3], pick([0.2], None)]
    nodes.add("NonMaxSuppression", boxes, floats(2, 3, 12), *limits, center_point_box=centred)
    corners = np.sort(random.uniform(-2, 12, (3, 2, 2)), axis=1).reshape(3, 4).astype(np.float32)
    options = {"output_height": 2, "output_width": 3, "sampling_ratio": pick(0, 2)}
    operands = [floats(2, 2, 6, 7), corners, np.int64([1, 0, 1])]
    if nodes.opset < 22:  # ONNX Runtime has no later one.
        nodes.add("RoiAlign", *operands, spatial_scale=0.6, mode=pick("avg", "max"), **options)


for seed in map(int, sys.argv[1:] or range(4)):
    random = np.random.default_rng(seed)
    nodes = Nodes([11, 13, 18, 22][seed // 2 % 4] if seed % 2 else [22, 11, 19][seed // 2 % 3])
    for family in [convolutions, poolings, layouts, reductions, recurrences, detections]:
        family(nodes)
    nodes.check(*["--no-specialize"] * (seed % 2))
