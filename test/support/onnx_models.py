"""Makes small ONNX models, and compares `ferrolect run` with other runtimes on them."""

import itertools
import subprocess
import tempfile
from pathlib import Path

import harness
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

FOLDER = tempfile.TemporaryDirectory()
IR_VERSION = 10
_NUMBERS = itertools.count()
onnxruntime.set_default_logger_severity(4)


def parse(text, opset=21):
    """A model from ONNX's text syntax. It may use functions of the domain `local`."""
    header = f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "local": 1]>'
    return onnx.parser.parse_model(header + text)


def save(model):
    """The path of a model, or of its text, in a file that lasts as long as this process."""
    model = parse(model) if isinstance(model, str) else model
    path = Path(FOLDER.name, f"model{next(_NUMBERS)}.onnx")
    path.write_bytes(model.SerializeToString())
    return path


def command(*arguments):
    """What `ferrolect` prints, where it must succeed."""
    return subprocess.check_output(["ferrolect", *arguments], text=True)


def refusal(*arguments):
    """The message with which `ferrolect` refuses."""
    process = subprocess.run(["ferrolect", *arguments], capture_output=True, text=True, check=False)
    assert process.returncode == 1, f"status {process.returncode}: {process.stderr}"
    return process.stderr


def onnx_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def specification(model, feeds):
    """By the NumPy implementation that comes with ONNX."""
    return ReferenceEvaluator(model).run(None, feeds)


def agree(model, inputs, *options, reference=onnx_runtime):
    """Checks each result: integers exactly, and floats to 1e-5 of its largest magnitude."""
    model = parse(model) if isinstance(model, str) else model
    feeds = {value.name: np.asarray(x) for value, x in zip(model.graph.input, inputs, strict=True)}
    expected = reference(model, feeds)
    actual = harness.run(save(model), feeds.values(), *options, results=len(expected))
    problems = []
    for output, got, wanted in zip(model.graph.output, actual, expected, strict=True):
        largest = np.abs(wanted[np.isfinite(wanted)], dtype=float).max(initial=0)
        tolerance = 1e-5 * largest if wanted.dtype.kind == "f" else 0
        try:
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance, strict=True)
        except AssertionError as error:
            problems.append(f"{output.name} {options}: {error}")
    assert not problems, "\n".join(problems)


class Nodes:
    """Unconnected nodes in one model, which compiles faster than a model for each."""

    def __init__(self, opset):
        self.opset, self.nodes, self.inputs, self.constants = opset, [], {}, []

    def add(self, op, *operands, outputs=1, **attributes):
        """An array is an input, None is left out, and anything else is an initializer."""
        names = list(map(self._name, operands))
        described = [getattr(operand, "shape", None) or operand for operand in operands]
        label = f"{len(self.nodes)} {op}-{self.opset}{described}{attributes}"
        results = [f"{label}#{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(op, names, results, **attributes))

    def _name(self, operand):
        name = f"x{len(self.inputs) + len(self.constants)}"
        if operand is None:
            return ""
        if isinstance(operand, np.ndarray):
            self.inputs[name] = operand
            return name
        array = np.array(operand)
        if array.dtype == np.float64 and not isinstance(operand, np.generic):
            array = array.astype(np.float32)
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def model(self):
        """No extent is declared."""
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim
            )
            for name, x in self.inputs.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for node in self.nodes for name in node.output]
        graph = helper.make_graph(self.nodes, "nodes", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def check(self, *options, reference=onnx_runtime):
        agree(self.model(), self.inputs.values(), *options, reference=reference)
