"""A graph as an ONNX model."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.graph import Graph, Value
from bench.layers import LAYERS
from bench.operators import OPERATORS

OPSET = 20
RESIZE_ATTRIBUTES = {
    "bilinear": {"mode": "linear", "coordinate_transformation_mode": "half_pixel"},
    "cubic": {"mode": "cubic", "coordinate_transformation_mode": "half_pixel"},
    "nearest": {
        "mode": "nearest",
        "coordinate_transformation_mode": "asymmetric",
        "nearest_mode": "floor",
    },
}


def onnx_source(graph: Graph) -> str | bytes:
    """A path or a serialized model, either of which the runtimes take."""
    return str(graph.network) if graph.network else bytes(to_onnx(graph).SerializeToString())


def to_onnx(graph: Graph, dynamic: bool = False) -> Any:
    """Raises `NotImplementedError` if ONNX lacks one of the ops."""
    if graph.network:
        return _pinned_network(graph)

    def declare(value: Value) -> Any:
        element_type = helper.np_dtype_to_tensor_dtype(value.dtype)
        varying = value.attributes.get("varying", ()) if value.op == "input" else None
        shape = [
            f"n{axis}" if dynamic and axis in (varying or ()) else extent
            for axis, extent in enumerate(value.shape)
        ]
        known = [None] * len(shape) if dynamic and varying is None else shape
        return helper.make_tensor_value_info(graph.name(value), element_type, known)

    nodes, initializers = [], []
    for value in graph.values:
        name, operands = graph.name(value), [graph.name(operand) for operand in value.operands]
        if value.op == "constant":
            initializers.append(numpy_helper.from_array(value.data, name))
        if value.resize:
            sizes = np.array(value.shape, np.int64)
            initializers.append(numpy_helper.from_array(sizes, f"{name}_sizes"))
            operands += ["", "", f"{name}_sizes"]
        if operands:
            op, attributes = _counterpart(value)
            if role := value.op in LAYERS and LAYERS[value.op].operand_attribute:
                numbers = np.array(attributes.pop(role), np.int64)
                initializers.append(numpy_helper.from_array(numbers, f"{name}_{role}"))
                operands.append(f"{name}_{role}")
            nodes.append(helper.make_node(op, operands, [name], **attributes))

    inputs, outputs = [declare(value) for value in graph.inputs], [declare(graph.result)]
    model = helper.make_model_gen_version(
        helper.make_graph(nodes, "main", inputs, outputs, initializers),
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    return onnx.shape_inference.infer_shapes(model, strict_mode=True)


def _pinned_network(graph: Graph) -> Any:
    """The network with the shapes of its inputs, and those that follow from them."""
    model = onnx.load(str(graph.network))
    for declared, value in zip(model.graph.input, graph.inputs, strict=True):
        for dimension, extent in zip(declared.type.tensor_type.shape.dim, value.shape, strict=True):
            dimension.dim_value = extent
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def _counterpart(value: Value) -> tuple[str, dict[str, Any]]:
    if value.op in LAYERS:
        return LAYERS[value.op].onnx, dict(value.attributes)
    if resize := value.resize:
        smoothing = {"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": resize.slope}
        return "Resize", {
            **RESIZE_ATTRIBUTES[resize.mode],
            **(smoothing if resize.antialias else {}),
        }
    if value.op == "astype":
        return "Cast", {"to": helper.np_dtype_to_tensor_dtype(value.dtype)}
    operator = OPERATORS[value.op]
    if operator.onnx is None or (operator.onnx == "BitShift" and value.dtype.kind != "u"):
        raise NotImplementedError(f"ONNX has no {value.op} on {value.dtype}")
    return operator.onnx, operator.onnx_attributes
