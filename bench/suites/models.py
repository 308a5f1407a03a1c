"""Whole networks from ONNX files, with their compile times and peak memory."""

import subprocess
import sys
from functools import partial

import numpy as np
import onnx

from bench import reference
from bench.case import (
    FERROLECT,
    FERROLECT_DYNAMIC,
    FERROLECT_LIBRARY,
    Case,
    Form,
    Setting,
    Workload,
)
from bench.graph import Graph, Value, argument
from bench.models import NETWORKS

TARGET = 1.3
# XLA has no way to read ONNX, and untuned TVM takes seconds for a call.
PEERS = ("onnxruntime", "openvino", "iree")
# The networks whose files leave dimensions open.
DYNAMIC = ("minilm",)


def cases(setting: Setting) -> list[Case]:
    return [Case("Whole models", key, partial(_workload, key, setting)) for key in NETWORKS]


def _workload(key: str, setting: Setting) -> Workload:
    path = setting.networks / f"{key}.onnx"
    counted = path.with_suffix(".multiply_adds")
    if not counted.exists():
        export = [sys.executable, "-m", "bench.models", str(setting.networks), "--only", key]
        subprocess.run(export, stdout=sys.stderr, check=True)
    expected = np.load(path.with_suffix(".out0.npy"))
    inputs = tuple(argument(data, name=name) for name, data in NETWORKS[key].inputs().items())
    [output] = onnx.load(path, load_external_data=False).graph.output
    attributes = {
        "path": path,
        "key": key,
        "name": output.name,
        "multiply_adds": counted.read_text(),
    }
    result = Value("network", expected.shape, expected.dtype, inputs, expected, None, attributes)
    contenders = (
        FERROLECT,
        FERROLECT_LIBRARY,
        *([FERROLECT_DYNAMIC] if key in DYNAMIC else []),
        *PEERS,
        # It takes a minute to compile each.
        *([] if setting.is_sample else ["torch"]),
    )
    return Workload([Form("", Graph(result), contenders)], error=reference.error_of_range)
