"""Runs ONNX's own node tests, which the onnx package builds, through `ferrolect run`."""

import sys
import tempfile
import warnings
from enum import Enum
from pathlib import Path

import harness
import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

NPY_TYPES = {
    onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    for name, dtype in harness.DTYPES.items()
    if name != "bf16"
}


class Outcome(Enum):
    PASSED = "passed"
    CORRECTED = "right where the test is not"
    REFUSED = "refused"
    WRONG = "wrong"
    CRASHED = "crashed"


def cases():
    """The tests whose inputs and outputs are all tensors of types that .npy holds."""
    with warnings.catch_warnings(action="ignore"):
        loaded = load_model_tests(kind="node")
    ends = [(case, [*case.model.graph.input, *case.model.graph.output]) for case in loaded]
    return [
        case
        for case, values in ends
        if all(value.type.tensor_type.elem_type in NPY_TYPES for value in values)
    ]


def as_array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_proto else np.asarray(value)


def compare(actual, expected, case):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), (
        f"got {harness.type_of(actual)}, expected {harness.type_of(expected)}"
    )
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=case.rtol, atol=case.atol)
    else:
        np.testing.assert_array_equal(actual, expected)


def exact_inverse_dft(x, *_):
    y = np.fft.ifft(np.float64(x) @ [1, 1j], axis=1)
    return [np.stack([y.real, y.imag], -1).astype(np.float32)]


#: These expect the rounding error of a single-precision FFT, 1.9e-7, where the result is 0.
CORRECTIONS = dict.fromkeys(["test_dft_inverse", "test_dft_inverse_opset19"], exact_inverse_dft)


def with_dynamic_inputs(model):
    """The model with none of its inputs' extents declared."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    for value in model.graph.input:
        for dimension in value.type.tensor_type.shape.dim:
            dimension.Clear()
    return model


def judge(case, dynamic=False):
    """The outcome of a test at its own tolerances, and what went wrong."""
    model = with_dynamic_inputs(case.model) if dynamic else case.model
    options = ["--threads=1", *(["--no-specialize"] if dynamic else [])]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder, "model.onnx"))
        for inputs, outputs in case.data_sets:
            try:
                arrays = list(map(as_array, inputs))
                results = harness.run(path, arrays, *options, results=len(outputs))
            except harness.RefusedError as error:
                return Outcome.REFUSED, str(error)
            except AssertionError as error:
                return Outcome.CRASHED, str(error)
            if case.name in CORRECTIONS:
                outputs = CORRECTIONS[case.name](*arrays)
            try:
                for actual, expected in zip(results, outputs, strict=True):
                    compare(actual, as_array(expected), case)
            except AssertionError as error:
                return Outcome.WRONG, str(error)
    return Outcome.CORRECTED if case.name in CORRECTIONS else Outcome.PASSED, ""


def write_seeds(folder):
    """Writes the smaller models for the fuzzer, with short vectors of inputs as constants."""
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases():
        graph, (inputs, _) = case.model.graph, case.data_sets[0]
        for value, array in list(zip(graph.input, map(as_array, inputs), strict=True))[1:]:
            if array.ndim <= 1 and array.size <= 8:
                graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        if len(graph.node) <= 12:
            onnx.save(case.model, folder / f"{case.name}.onnx")


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
